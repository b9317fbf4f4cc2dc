// SPDX-License-Identifier: GPL-2.0-or-later
// The page of a comparison.  A box is as wide as its two figures together, so that what has gone
// shows as well as what is new.

const NODE_NUMBERS = 6;
const tree = Tree.fromData(NODE_NUMBERS);
const own = {old: Tree.column(NODE_NUMBERS, 3), new: Tree.column(NODE_NUMBERS, 4)};
const totals = {old: tree.accumulate(own.old), new: tree.accumulate(own.new)};
const isSignificant = Tree.column(NODE_NUMBERS, 5);
tree.setAmounts(own.old.map((figure, node) => figure + own.new[node]), Tree.column(NODE_NUMBERS, 2));

const figureText = figure => ({
  share: `${figure.toFixed(2)}%`, cpus: figure.toFixed(3), rate: grouped(Math.round(figure)),
})[data.basis];
const changeText = change => (change < 0 ? "\u2212" : "+") + figureText(Math.abs(change)).replace("%", "");
const unit = {share: "", cpus: " CPUs", rate: " a second"}[data.basis];

const tops = tree.children(0).filter(node => tree.frameOf(node).kind !== "idle");
const view = new View({zoom: 0, search: "", sort: ""}, update);
const flame = new FlameGraph(byId("flame"), {onChoice: zoom => view.change({zoom}), describe: describeNode, colours});
const table = new Table("changes", listColumns(), {
  firstRows: 25, onSort: sort => view.change({sort}),
  onChoice: row => view.change({search: `/^${nameOf(row).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$/`}),
});

// The frames' names come first, and then the rows'.
const search = new Search([...frames.map(frame => frame.name), ...data.rows.map(nameOf)], (...result) => {
  [matches, mistake] = result;
  show();
});
let matches = null, mistake;

function nameOf(row) {
  return row.cells[data.keys.indexOf("symbol")] ?? row.cells.at(-1);
}

function figuresOf(node) {
  return [totals.old, totals.new].map(byNode => node ? byNode[node] : sum(tops.map(top => byNode[top])));
}

function describeNode(node) {
  const [before, after] = figuresOf(node);
  return [`From ${figureText(before)} to ${figureText(after)}${unit}: ${changeText(after - before)}`,
    node && !isSignificant[node] && "That is within the noise of sampling"];
}

// The larger the change for its size, the stronger the colour.
function colours(node) {
  const [before, after] = figuresOf(node), strength = Math.sqrt(Math.abs(after - before) / (after + before));
  if (!isSignificant[node])
    return {fill: styleValue("faint"), ink: styleValue("ink")};
  return {fill: `hsl(${after > before ? 6 : 212} 88% ${90 - 22 * strength}%)`, ink: DARK_INK};
}

function listColumns() {
  const change = row => row.new - row.old, largest = data.rows.reduce((most, row) => Math.max(most, Math.abs(change(row))), 0);
  const figure = (key, title) => ({key, title, isNumber: true, value: row => row[key], cell: row => figureText(row[key] ?? 0)});
  const named = data.keys.includes("symbol") ? "symbol" : data.keys.at(-1);
  return [
    figure("old", "Old"), figure("new", "New"),
    {key: "change", title: "Change", isNumber: true, value: change, cell: (row, cell) => barCell(cell, changeText(change(row)),
      Math.abs(change(row)), largest, row.verdict === "noise" ? "unsampled" : change(row) > 0 ? "more" : "less")},
    {key: "verdict", title: "Verdict", value: row => row.verdict, cell: row => row.verdict},
    ...data.keys.map((key, i) => ({
      key: key === named ? "name" : key, title: key[0].toUpperCase() + key.slice(1).replace("_", " "), isButton: key === named,
      value: row => row.cells[i], cell: row => shortenable(row.cells[i]),
    })),
  ];
}

function show() {
  const scope = new Scope(tree, tops, view.state.zoom);
  const rows = data.rows.filter((_, i) => !matches || matches[frames.length + i]);
  flame.show(scope, matches && tree.search(matches));
  table.show(rows, view.state.sort);
  byId("reset").hidden = !scope.zoom;
  showMatched(matches ? `${grouped(rows.length)} of the rows match` : "", mistake);
}

function update(changed) {
  show();
  if (changed("search")) {
    view.showText("search", "search");
    search.run(view.state.search);
  }
}

view.bind("search", "search");
byId("reset").addEventListener("click", () => view.undoFirst("zoom"));
addShortcuts(() => view.undoFirst("search", "zoom"));

document.title = "Comparison \u00b7 xenoprof";
byId("sides").append(...data.sides.map((text, side) => element("div", "", element("b", "", side ? "New " : "Old "), text)));
showFacts([...figuresOf(0).map((figure, side) => [side ? "New work" : "Old work", figureText(figure) + unit]),
  ["Rows that changed", `${grouped(data.significant)} of ${grouped(data.compared)}`]]);
byId("changes-note").textContent = `Of both sessions whole, whatever the zoom. ${data.explanation}`;
showWarnings();
view.read();
