// SPDX-License-Identifier: GPL-2.0-or-later
// The page of a session: its header, and what follows from each choice.

data.domains.forEach((domain, index) => domain.index = index);

const tree = setTreeRange(Tree.fromData(4), null);
const idleNode = tree.children(0).find(node => tree.frameOf(node).kind === "idle");
const view = new View({
  range: "", domain: 0, idle: data.domains.length ? 0 : 1, zoom: 0, search: "", function: "", sort: "-self",
  find: "", order: "-cpus", scale: "",
}, update);

const chooseRange = range => view.change({range: rangeToText(range)});
const overview = data.steps && new Overview(chooseRange);
const domains = new DomainList(tree, view, chooseRange);
const causes = new Causes(tree, view);
const symbols = new SymbolTable(view, chooseFunction);
const calls = new CallView(chooseFunction);
const search = new Search(frames.map(frame => frame.name), takeMatches);
const flame = new FlameGraph(byId("flame"), {
  onChoice: zoom => view.change({zoom}),
  onInspect: node => tree.frameOf(node).isFunction && chooseFunction(tree.top(node), tree.frame[node]),
  describe: describeNode,
});

// What is derived from the current choices.
const shown = {range: null, figures: null, domain: null, scope: null, chosen: null, matches: null, mistake: undefined};

function describeNode(node) {
  const {scope} = shown, total = byNode => node ? byNode[node] : sum(scope.tops.map(top => byNode[top]));
  const all = `${percent(total(tree.total), tree.total[0])} of all${idleNode ? ", idle included" : ""}`;
  return [`${grouped(total(tree.samples))} samples, ${grouped(tree.selfSamples[node])} of them its own`,
    total(tree.total) > scope.weight ? all : `${percent(total(tree.total), scope.weight)} of the graph, ${all}`];
}

function chooseFunction(top, id) {
  const text = `${top}.${id}`;
  view.change({function: view.state.function === text ? "" : text});
  byId("calls").scrollIntoView({block: "nearest"});
}

function drawTitle() {
  byId("kernel-key").textContent = KIND_NAMES.kernel;
  byId("hypervisor-key").textContent = KIND_NAMES.xen;
  if (!data.hypervisor)
    byId("hypervisor-key").parentNode.remove();
  byId("title").textContent = `${data.hypervisor ?? "Linux"} host profile`;
  if (data.host) {
    byId("title").textContent = data.host;
    document.title = `${data.host} \u00b7 xenoprof`;
  }
  const zone = () => new Date(data.sinceMs).toLocaleTimeString("en-US", {timeZoneName: "short"}).split(" ").pop();
  byId("subtitle").textContent = dotted([
    data.isDated && `${clockText(data.sinceMs, 60000, true)} ${zone()}`,
    data.source && data.source + (data.rate ? ` at ${grouped(data.rate)} Hz` : ""),
    data.achievedRate !== null && `it reached only ${grouped(Math.round(data.achievedRate))} Hz`, data.event,
    data.isFiltered && `filtered to ${grouped(tree.samples[0])} samples`, !data.steps && "the samples have no times",
  ]);
}

// For a range, the page has no figures of the work that its filter left out.
function drawFacts() {
  const {range, figures} = shown, all = [...figures.values()];
  const selected = sum(all.map(({layers}) => sum(layers)));
  const sampled = sum(all.map(({layers}) => sum(layers.slice(0, -1))));
  const cpus = figure => data.knowsCpus && (figure === null ? "unknown" : figure.toFixed(2));
  const isWhole = !range, knowsAll = isWhole || !data.isFiltered;
  const seconds = range ? rangeSeconds(range, data.coveredUs) : data.seconds;
  const inXen = data.inXen === null ? "unknown" :
    isWhole ? percent(data.inXen, 100, 1) : percent(sum(all.map(({layers}) => layers[0])), sampled, 1);
  showFacts([
    ["Duration", seconds && lengthText(seconds)],
    ["Busy CPUs", data.knowsCpus && knowsAll && cpus(isWhole ? data.busy : selected) + (data.cpus ? ` of ${data.cpus}` : "")],
    [isWhole ? "Of these, selected" : "Selected CPUs", data.isFiltered && cpus(selected)],
    ["Idle CPUs", cpus(isWhole || data.idle === null ? data.idle :
      idleCpus(range, selected))],
    ["Unaccounted CPUs", isWhole && data.unaccounted >= 0.005 && cpus(data.unaccounted)],
    [`Work in ${KIND_NAMES.xen}`, data.hypervisor && data.busy && knowsAll && inXen],
    ["Samples", grouped(isWhole ? data.samples : tree.samples[0])],
    ["Lost", isWhole && data.lost && grouped(data.lost)],
    ["Complete stacks", isWhole && data.completeStacks !== null && percent(data.completeStacks, 100, 1)],
  ]);
}

function showRange() {
  const range = shown.range = rangeFromText(view.state.range);
  setTreeRange(tree, range);
  shown.figures = figuresByDomain(range);
  drawFacts();
  domains.setFigures(shown.figures, range);
  byId("all-time").hidden = byId("command").hidden = !range;
  byId("findings-note").hidden = !range;
  if (range) {
    const [since, until] = rangeTimes(range);
    byId("all-time").textContent = `\u00d7 ${rangeText(range)}`;
    byId("command").textContent = `${data.command} --since @${since / 1000} --until @${until / 1000}`;
  }
  if (overview)
    overview.show(range);
}

function showScope() {
  const {domain} = shown, {idle, zoom} = view.state;
  const tops = domain ? [domain.node] : tree.children(0).filter(top => top !== idleNode || idle);
  shown.scope = new Scope(tree, tops, zoom);
  symbols.setScope(shown.scope);
  byId("all-domains").hidden = !domain;
  byId("all-domains").textContent = `\u00d7 ${data.names[domain?.key]}`;
  byId("idle-choice").hidden = Boolean(domain) || !idleNode;
  byId("idle").checked = Boolean(idle);
  byId("reset").hidden = !shown.scope.zoom;
}

function readChosenFunction() {
  const [top, id] = view.state.function.split(".").map(Number);
  return frames[id]?.isFunction && top && tree.parent[top] === 0 ? {top, id} : null;
}

// The graph marks the chosen function, or else the search's matches.
function showGraph() {
  const {scope, chosen, matches, mistake} = shown;
  const found = matches && tree.search(matches), matched = found && scope.matched(found);
  flame.show(scope, chosen ? tree.search({[chosen.id]: true}) : found);
  showMatched(matched ? `${grouped(matched.samples)} samples match, ${percent(matched.weight, scope.weight, 1)}` : "", mistake);
}

function takeMatches(matches, mistake) {
  Object.assign(shown, {matches, mistake});
  symbols.show(matches);
  showGraph();
}

function update(changed) {
  const hasNewScope = changed("range", "domain", "idle", "zoom");
  shown.domain = data.domains.find(domain => domain.key === view.state.domain);
  shown.chosen = readChosenFunction();
  if (changed("range"))
    showRange();
  if (changed("range", "find", "order", "scale"))
    domains.show();
  if (changed("range", "domain"))
    causes.show(shown.figures, shown.range, shown.domain);
  if (hasNewScope)
    showScope();
  if (hasNewScope || changed("sort"))
    symbols.show(shown.matches);
  if (hasNewScope || changed("function")) {
    calls.show(shown.scope, shown.chosen);
    showGraph();
  }
  if (changed("search")) {
    view.showText("search", "search");
    search.run(view.state.search);
  }
  domains.markChosen();
  symbols.markChosen(shown.chosen);
}

byId("search").addEventListener("input", () => view.change({search: byId("search").value, function: ""}));
byId("idle").addEventListener("change", () => view.change({idle: Number(byId("idle").checked), zoom: 0}));
for (const [id, name] of [["all-time", "range"], ["all-domains", "domain"], ["reset", "zoom"], ["no-calls", "function"]])
  byId(id).addEventListener("click", () => view.undoFirst(name));
addShortcuts(() => view.undoFirst("function", "search", "zoom", "domain", "find", "range"));

byId("time").hidden = !data.steps;
for (const key of document.querySelectorAll(".of-times"))
  key.hidden = !data.knownSeconds || !data.steps;
drawTitle();
showFindings();
showWarnings();
view.read();
