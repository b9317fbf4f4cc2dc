// SPDX-License-Identifier: GPL-2.0-or-later
// The page's header, and the choices that all views follow: domain, idle time and search.

const data = JSON.parse(byId("data").textContent);
const profile = new Profile(data);
const idleNode = profile.children(0).find(node => profile.frameOf(node).kind === "idle");
const domains = new DomainList(data, profile, node => chooseDomain(node === chosenDomain ? 0 : node));
const flame = new FlameGraph(profile, data.weight);
const symbols = new SymbolTable(profile, findExactly);
let chosenDomain = 0;

function drawHeader() {
  if (data.host) {
    byId("title").textContent = data.host;
    document.title = `${data.host} \u00b7 xenoprof`;
  }
  const started = new Date(data.started * 1000);
  byId("subtitle").textContent = [
    data.started && !isNaN(started) && started.toISOString().replace(/T(.{5}).*/, " $1 UTC"),
    data.source && data.source + (data.rate ? ` at ${grouped(data.rate)} Hz` : ""),
    data.achievedRate !== null && `it reached only ${grouped(Math.round(data.achievedRate))} Hz`, data.event,
    data.isFiltered && `filtered to ${grouped(profile.samples[0])} samples`,
  ].filter(Boolean).join(" \u00b7 ");

  const cpus = figure => data.knowsCpus && (figure === null ? "unknown" : figure.toFixed(2));
  const selected = sum(data.domains.map(domain => sum(domain.use)));
  const facts = [
    ["Duration", data.seconds && `${+data.seconds.toPrecision(3)} s`],
    ["Busy CPUs", data.knowsCpus && cpus(data.busy) + (data.cpus ? ` of ${data.cpus}` : "")],
    ["Of these, selected", data.isFiltered && cpus(selected)],
    ["Idle CPUs", cpus(data.idle)],
    ["Unaccounted CPUs", data.unaccounted >= 0.005 && cpus(data.unaccounted)],
    ["Work in Xen", data.busy && (data.inXen === null ? "unknown" : percent(data.inXen, 100, 1))],
    ["Samples", grouped(data.samples)],
    ["Lost", data.lost && grouped(data.lost)],
    ["Complete stacks", data.completeStacks !== null && percent(data.completeStacks, 100, 1)],
  ];
  for (const [title, value] of facts.filter(fact => fact[1]))
    byId("facts").append(element("div", "", element("dt", "", title), element("dd", "", value)));

  byId("warnings").hidden = !data.warnings.length;
  for (const warning of data.warnings)
    byId("warnings").append(element("li", "", warning));
}

function chooseDomain(node) {
  const tops = node ? [node] : profile.children(0).filter(top => top !== idleNode || byId("idle").checked);
  chosenDomain = node;
  byId("all-domains").hidden = !node;
  byId("all-domains").textContent = `\u00d7 ${profile.frameOf(node).name}`;
  byId("idle-choice").hidden = Boolean(node) || !idleNode;
  domains.select(node);
  flame.show(tops);
  symbols.show(tops, flame.shown, flame.shownSamples);
  countMatches();
}

// A regular expression that is still being typed counts as plain text.
function nameTest(query) {
  const [, pattern, flags] = query.match(/^\/(.+)\/(i?)$/) ?? [];
  const lower = query.toLowerCase(), plain = name => name.toLowerCase().includes(lower);
  try {
    const expression = pattern && new RegExp(pattern, flags);
    return expression ? name => expression.test(name) : plain;
  } catch {
    return plain;
  }
}

function search() {
  const query = byId("search").value;
  const found = query ? profile.search(nameTest(query)) : null;
  flame.highlight(found);
  symbols.highlight(found);
  countMatches();
}

function countMatches() {
  const matched = amounts => sum(flame.tops.map(top => amounts[top]));
  byId("matched").textContent = flame.found ?
    `${grouped(matched(flame.found.samples))} samples match, ${percent(matched(flame.found.weight), flame.shown, 1)}` : "";
}

function findExactly(name) {
  byId("search").value = `/^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$/`;
  search();
  byId("search").scrollIntoView({block: "nearest"});
}

function goBack() {
  if (byId("search").value) {
    byId("search").value = "";
    search();
  } else if (flame.focus) {
    flame.zoom(0);
  } else {
    chooseDomain(0);
  }
}

byId("search").addEventListener("input", search);
byId("idle").addEventListener("change", () => chooseDomain(0));
byId("all-domains").addEventListener("click", () => chooseDomain(0));
byId("reset").addEventListener("click", () => flame.zoom(0));
addEventListener("keydown", event => {
  if (event.key === "Escape")
    goBack();
  else if (event.key === "/" && event.target !== byId("search"))
    byId("search").focus();
  else
    return;
  event.preventDefault();
});

drawHeader();
byId("idle").checked = !data.domains.length;
chooseDomain(0);
