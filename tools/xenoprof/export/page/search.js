// SPDX-License-Identifier: GPL-2.0-or-later
// Which frames a search matches.  A regular expression can take for ever, so a worker runs it.

const SEARCH_LIMIT_MS = 2000;

function searchInWorker() {
  let names;
  onmessage = ({data: request}) => {
    names = request.names ?? names;
    postMessage(Uint8Array.from(names, name => request.expression.test(name)));
  };
}

class Search {
  // onResult gets a flag for each name, or null for no search; and an error message, if any.
  constructor(names, onResult) {
    this.names = names;
    this.onResult = onResult;
  }

  run(query) {
    const [, pattern, flags] = query.match(/^\/(.+)\/(i?)$/) ?? [];
    if (this.timer)
      this.stopWorker();
    if (!pattern) {
      const text = query.toLowerCase();
      this.lowerNames ??= this.names.map(name => name.toLowerCase());
      this.onResult(query ? Uint8Array.from(this.lowerNames, name => name.includes(text)) : null);
      return;
    }
    try {
      this.ask(new RegExp(pattern, flags));
    } catch (error) {
      this.onResult(null, `Not a regular expression: ${error.message.split(": ").pop().toLowerCase()}`);
    }
  }

  ask(expression) {
    const isNew = !this.worker;
    this.source ??= URL.createObjectURL(new Blob([`(${searchInWorker})()`], {type: "text/javascript"}));
    this.worker ??= new Worker(this.source);
    this.worker.onmessage = ({data: matches}) => {
      this.timer = clearTimeout(this.timer);
      this.onResult(matches);
    };
    this.worker.postMessage({expression, names: isNew ? this.names : null});
    this.timer = setTimeout(() => {
      this.stopWorker();
      this.onResult(null, "That expression takes too long. Avoid a repeat inside a repeat, as in (a+)+");
    }, SEARCH_LIMIT_MS);
    byId("matched").textContent = "Searching\u2026";
  }

  stopWorker() {
    this.timer = clearTimeout(this.timer);
    this.worker.onmessage = null;
    this.worker.terminate();
    this.worker = null;
  }
}

function showMatched(text, mistake) {
  byId("matched").textContent = mistake ?? text;
  byId("matched").classList.toggle("mistake", Boolean(mistake));
  byId("search").ariaInvalid = Boolean(mistake);
}
