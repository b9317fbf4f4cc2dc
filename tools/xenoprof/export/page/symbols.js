// SPDX-License-Identifier: GPL-2.0-or-later
// The table of symbols.  Only its first rows are in the document.

const FIRST_ROWS = 25;
const COLUMNS = [
  {key: "self", title: "Self", isNumber: true, value: row => row.self},
  {key: "total", title: "Total", isNumber: true, value: row => row.total},
  {key: "samples", title: "Self samples", isNumber: true, value: row => row.samples},
  {key: "name", title: "Symbol", value: row => row.frame.name},
  {key: "layer", title: "Layer", value: row => KIND_NAMES[row.frame.kind]},
  {key: "image", title: "Image", value: row => row.frame.image},
  {key: "domain", title: "Domain", value: row => row.domain},
];

class SymbolTable {
  constructor(profile, onChoice) {
    this.onChoice = onChoice;
    this.rowsByTop = new Map(profile.children(0).map(top => [top, profile.functions(top)]));
    this.column = COLUMNS[0];
    this.sign = -1;
    this.found = null;

    this.headings = COLUMNS.map(column => {
      const heading = element("th", column.isNumber ? "number" : "", element("button", "", column.title));
      heading.dataset.key = column.key;
      heading.addEventListener("click", () => {
        this.sign = column === this.column ? -this.sign : column.isNumber ? -1 : 1;
        this.column = column;
        this.sort();
      });
      return heading;
    });
    byId("symbols").tHead.rows[0].append(...this.headings);
    byId("more").addEventListener("click", () => this.draw(this.limit * 4));
  }

  show(tops, weight, samples) {
    this.rows = tops.flatMap(top => this.rowsByTop.get(top));
    this.weight = weight;
    this.samples = samples;
    this.highestSelf = this.rows.reduce((most, row) => Math.max(most, row.self), 0);
    this.highestTotal = this.rows.reduce((most, row) => Math.max(most, row.total), 0);
    this.sort();
  }

  highlight(found) {
    this.found = found;
    this.draw(FIRST_ROWS);
  }

  sort() {
    const value = this.column.value;
    this.rows.sort((a, b) => this.sign * compare(value(a), value(b)) || b.total - a.total || a.id - b.id);
    this.headings.forEach((heading, i) => {
      heading.ariaSort = COLUMNS[i] !== this.column ? null : this.sign > 0 ? "ascending" : "descending";
    });
    this.draw(FIRST_ROWS);
  }

  draw(limit) {
    const rows = this.found ? this.rows.filter(row => this.found.frames[row.id]) : this.rows;
    const body = element("tbody", "");
    for (const row of rows.slice(0, limit))
      body.append(this.line(row));
    byId("symbols").tBodies[0].replaceWith(body);

    this.limit = limit;
    byId("more").hidden = rows.length <= limit;
    byId("more").textContent = `Show more of the ${grouped(rows.length)}`;
    byId("symbols-note").textContent =
      `100% is the ${grouped(this.samples)} samples shown. Total includes callees. Click a row to find it in the graph.`;
  }

  // Its bar is full at the column's highest value.
  share(weight, highest) {
    const cell = element("td", "number share", percent(weight, this.weight));
    cell.style.setProperty("--share", percent(weight, highest));
    return cell;
  }

  line(row) {
    const {name, kind, image} = row.frame;
    const text = (className, content) => Object.assign(element("td", className, content), {title: content});
    const line = element("tr", "", this.share(row.self, this.highestSelf), this.share(row.total, this.highestTotal),
      element("td", "number", grouped(row.samples)), text("name", name),
      element("td", "key", element("i", kind), KIND_NAMES[kind]), text("muted", image), text("", row.domain));
    line.style.setProperty("--tint", `var(--${kind})`);
    line.addEventListener("click", () => this.onChoice(name));
    return line;
  }
}
