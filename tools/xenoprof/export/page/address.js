// SPDX-License-Identifier: GPL-2.0-or-later
// The choices that make a view, kept after the "#" of the address.  So a reload, Back and a link
// that is sent on all show the same.

class View {
  // A choice has the type of its default.  onChange gets a function that tells whether any of the named choices
  // changed.
  constructor(defaults, onChange) {
    this.defaults = defaults;
    this.onChange = onChange;
    this.state = {};
    addEventListener("popstate", () => this.read());
  }

  read() {
    const given = new URLSearchParams(location.hash.slice(1)), next = {};
    for (const [name, usual] of Object.entries(this.defaults)) {
      const text = given.get(name);
      next[name] = text === null ? usual : typeof usual === "string" ? text : Math.trunc(Number(text)) || 0;
    }
    this.show(next);
  }

  show(next) {
    const before = this.state;
    this.state = next;
    hideTip();
    this.onChange((...names) => names.some(name => before[name] !== next[name]));
  }

  // Typing makes one entry in the history, and not one for each key.
  change(changes) {
    const next = {...this.state, ...changes}, typed = Object.keys(changes).find(name => /search|find/.test(name));
    const text = new URLSearchParams(Object.entries(next).filter(([name, value]) => value !== this.defaults[name]));
    if (Object.keys(changes).every(name => next[name] === this.state[name]))
      return;
    history[typed && this.state[typed] && next[typed] ? "replaceState" : "pushState"](null, "", "#" + text);
    this.show(next);
  }

  // Undoes the first of these choices that has been made.
  undoFirst(...names) {
    const name = names.find(name => this.state[name] !== this.defaults[name]);
    if (name)
      this.change({[name]: this.defaults[name]});
  }

  // Makes typing in a text field change a choice.
  bind(id, name) {
    byId(id).addEventListener("input", () => this.change({[name]: byId(id).value}));
  }

  showText(id, name) {
    if (byId(id).value !== this.state[name])
      byId(id).value = this.state[name];
  }
}

function addShortcuts(onEscape) {
  addEventListener("keydown", event => {
    if (event.key === "Escape")
      onEscape();
    else if (event.key === "/" && event.target.type !== "search")
      byId("search").focus();
    else
      return;
    event.preventDefault();
  });
}
