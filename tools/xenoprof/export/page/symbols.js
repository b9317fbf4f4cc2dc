// SPDX-License-Identifier: GPL-2.0-or-later
// The table of functions, with the figures of what the flame graph shows.

class SymbolTable {
  constructor(view, onChoice) {
    const share = (key, title) => ({
      key, title, isNumber: true, value: row => row[key],
      cell: (row, cell) => barCell(cell, percent(row[key], this.scope.weight), row[key], this.highest[key], row.frame.kind),
    });
    const text = (key, title, value) => ({key, title, value, cell: row => shortenable(value(row))});
    this.view = view;
    this.table = new Table("symbols", [
      share("self", "Self"), share("total", "Total"),
      {key: "samples", title: "Self samples", isNumber: true, value: row => row.samples, cell: row => grouped(row.samples)},
      {...text("name", "Symbol", row => row.frame.name), isButton: true},
      {key: "layer", title: "Layer", value: row => KIND_NAMES[row.frame.kind],
        cell: row => element("span", "key", element("i", row.frame.kind), KIND_NAMES[row.frame.kind])},
      text("image", "Image", row => row.frame.image), text("domain", "Domain", row => row.domain),
    ], {firstRows: 25, onSort: sort => view.change({sort}), onChoice: row => onChoice(row.top, row.frame.id)});
  }

  setScope(scope) {
    this.scope = scope;
    this.rows = scope.starts.flatMap(start => scope.tree.functions(start));
    this.rows.sort((a, b) => b.total - a.total || a.frame.id - b.frame.id);
    for (const row of this.rows)
      row.domain = row.frame.kind === "idle" ? "" : scope.tree.frameOf(row.top).name;
    this.highest = {self: this.rows.reduce((most, row) => Math.max(most, row.self), 0), total: this.rows[0]?.total};
    byId("symbols-note").textContent =
      `100% is the ${grouped(scope.samples)} samples in the graph. Total includes callees. Choose a row to see its callers.`;
  }

  // matches has a flag for each frame, or is null.
  show(matches) {
    this.table.show(matches ? this.rows.filter(row => matches[row.frame.id]) : this.rows, this.view.state.sort);
  }

  markChosen(chosen) {
    this.table.markChosen(row => row.top === chosen?.top && row.frame.id === chosen.id);
  }
}
