// SPDX-License-Identifier: GPL-2.0-or-later
// A table that can be sorted.  Only its first rows are in the document.

class Table {
  // A column has a key, a title, and functions for a row's value and cell.  A column without a value cannot be sorted.
  // An order is a column's key, with a "-" in front for descending.
  constructor(id, columns, {firstRows, onSort, onChoice, onDrawn}) {
    Object.assign(this, {columns, firstRows, onChoice, onDrawn, table: byId(id), order: ""});
    this.more = button("chip more", () => this.draw(this.limit * 4));
    this.table.after(this.more);
    this.headings = columns.map(column => {
      const sort = () => onSort((this.order === "-" + column.key || (this.order !== column.key && !column.isNumber) ?
        "" : "-") + column.key);
      const heading = element("th", column.isNumber ? "number" : "",
        onSort && column.value ? button("", sort, column.title) : column.title);
      heading.dataset.key = column.key;
      return heading;
    });
    this.table.append(element("thead", "", element("tr", "", ...this.headings)), element("tbody", ""));
    this.table.addEventListener("keydown", event => this.moveFocus(event));
  }

  // Rows that tie keep their order.
  show(rows, order = "") {
    const column = this.columns.find(column => column.value && order.replace(/^-/, "") === column.key);
    const sign = order.startsWith("-") ? -1 : 1;
    this.order = order;
    this.rows = column ? rows.slice().sort((a, b) => sign * compare(column.value(a), column.value(b))) : rows;
    this.headings.forEach((heading, i) => {
      heading.ariaSort = this.columns[i] !== column ? null : sign > 0 ? "ascending" : "descending";
    });
    this.draw(this.firstRows);
  }

  draw(limit) {
    this.limit = limit;
    this.table.tBodies[0].replaceChildren(...this.rows.slice(0, limit).map(row => this.line(row)));
    this.more.hidden = this.rows.length <= limit;
    this.more.textContent = `Show more of the ${grouped(this.rows.length)}`;
    this.markChosen(this.isChosen);
    this.onDrawn?.();
  }

  // A row is chosen by a click anywhere, and by the keyboard through its button.
  line(row) {
    const line = element("tr", "", ...this.columns.map(column => {
      const cell = element("td", column.isNumber ? "number" : "");
      const content = column.cell(row, cell);
      cell.dataset.key = column.key;
      cell.append(column.isButton ? element("button", "", content) : content);
      return cell;
    }));
    if (this.onChoice)
      line.addEventListener("click", () => this.onChoice(row));
    return line;
  }

  markChosen(isChosen) {
    this.isChosen = isChosen;
    if (isChosen)
      this.forEachLine((line, row) => line.querySelector("button").ariaPressed = isChosen(row));
  }

  forEachLine(visit) {
    [...this.table.tBodies[0].rows].forEach((line, i) => visit(line, this.rows[i]));
  }

  moveFocus(event) {
    const line = event.target.closest("tbody tr");
    const next = {ArrowDown: line?.nextElementSibling, ArrowUp: line?.previousElementSibling}[event.key];
    if (next) {
      next.querySelector("button").focus();
      event.preventDefault();
    }
  }
}

// Its bar is full at the column's highest value.
function barCell(cell, text, value, highest, tint) {
  cell.classList.add("share");
  cell.style.setProperty("--share", percent(value, highest));
  cell.style.setProperty("--tint", `var(--${tint})`);
  return text;
}
