// SPDX-License-Identifier: GPL-2.0-or-later
// A lane for each domain: its figures, and its work, waiting and sleep through time.

const FEW_DOMAINS = 8; // With more domains, lanes are thin and each has its own scale.

class DomainList {
  constructor(tree, view, onRange) {
    Object.assign(this, {tree, view, onRange, isDense: data.domains.length > FEW_DOMAINS});
    const figure = (key, title, value) => ({
      key, title, isNumber: true, value: row => value(row) ?? -1, cell: row => value(row)?.toFixed(2) ?? "\u2013",
    });
    const columns = [
      {key: "name", title: "Domain", isButton: true, value: row => row.name, cell: row => this.label(row)},
      {...figure("cpus", data.knowsCpus ? "CPUs" : "Share", row => row.cpus),
        cell: row => data.knowsCpus ? row.cpus.toFixed(2) : percent(row.cpus, 1, 1)},
      data.knownSeconds && figure("waiting", "Waiting", row => row.times?.waiting),
      data.knownSeconds && figure("blocked", "Blocked", row => row.times?.blocked),
      {key: "layers", title: "Layers", cell: row => this.split(row)},
      data.steps && {...figure("peak", "Peak", row => row.peak)},
      data.steps && {key: "chart", title: "", cell: row => this.chart(row)},
    ].filter(Boolean);
    this.table = new Table("domains", columns, {
      firstRows: 50, onSort: order => view.change({order}), onDrawn: () => this.drawCharts(),
      onChoice: ({domain}) => view.change({domain: view.state.domain === domain.key ? 0 : domain.key, zoom: 0}),
    });
    this.axis = this.table.headings.at(-1).appendChild(element("div", data.steps ? "axis" : ""));
    byId("domains").classList.toggle("dense", this.isDense);
    byId("find").hidden = !this.isDense;
    byId("scale-choice").hidden = !data.steps || data.domains.length < 2;
    byId("scale").addEventListener("change", () => view.change({scale: byId("scale").checked ? "same" : "own"}));
    view.bind("find", "find");
    onRedraw(() => this.drawCharts());
  }

  // The figures are by domain.
  setFigures(figures, range) {
    this.isWhole = !range;
    this.range = range ?? [0, data.steps];
    this.rows = data.domains.map(domain => {
      const {layers, times} = figures.get(domain), valueAt = step => sum(layersAt(domain, step));
      const peak = Math.min(highestStep(this.range, valueAt).value, domain.vcpus || Infinity);
      return {domain, name: data.names[domain.key], layers, times, cpus: sum(layers), peak, valueAt};
    });
  }

  show() {
    const {find, order, scale} = this.view.state, text = find.toLowerCase();
    this.view.showText("find", "find");
    this.hasOneScale = byId("scale").checked = scale ? scale === "same" : !this.isDense;
    this.table.show(this.rows.filter(row => row.name.toLowerCase().includes(text) || `${row.domain.domid}` === text), order);
  }

  markChosen() {
    this.table.markChosen(row => row.domain.key === this.view.state.domain);
  }

  label({domain, name, cpus}) {
    const facts = dotted([
      domain.domid !== null && `ID ${domain.domid}`, domain.type?.toUpperCase(),
      `${grouped(this.tree.samples[domain.node])} samples`,
      ...this.isWhole ? [domain.lost && `${grouped(domain.lost)} lost`, domain.filtered && `${grouped(domain.filtered)} filtered`,
        data.knowsCpus && domain.cpus - cpus >= 0.005 && `${domain.cpus.toFixed(2)} CPUs in all`] : [],
    ]);
    const title = shortenable(name);
    title.title = [name, facts, domain.release, domain.vcpus && `${domain.vcpus} vCPUs`].filter(Boolean).join("\n");
    return element("span", "", element("b", "", title), element("small", "", facts));
  }

  // The bar of layers.  If the page's event does not measure time, it shows shares of the samples.
  split({domain, layers}) {
    const bar = element("span", "split"), shares = [];
    if (!data.timesSamples) {
      layers = LAYERS.map(() => 0);
      for (const row of this.tree.functions(domain.node))
        layers[LAYERS.indexOf(row.frame.kind)] += row.self;
    }
    for (let layer = LAYERS.length - 1, whole = sum(layers); layer >= 0; layer--) {
      if (!(layers[layer] > whole * 1e-6))
        continue;
      bar.appendChild(element("i", LAYERS[layer])).style.flexGrow = 100 * layers[layer] / whole;
      shares.push(`${percent(layers[layer], whole, 0)} ${layer ? LAYERS[layer] : KIND_NAMES.xen}`);
    }
    bar.title = dotted(shares);
    return element("span", "", bar, element("small", "", bar.title));
  }

  chart(row) {
    const time = (step, name) => seriesAt(row.domain, step, SERIES.indexOf(name));
    row.waitingAt = step => time(step, "runnable") + time(step, "capped");
    row.blockedAt = step => time(step, "blocked");
    const describe = step => [...describeLayers(row.name, layersAt(row.domain, step)), ...row.domain.times && data.knownUs[step] ? [
      `Waiting for a CPU: ${row.waitingAt(step).toFixed(2)} vCPUs`,
      `Blocked: ${row.blockedAt(step).toFixed(2)} vCPUs` + (time(step, "disk") ? `, ${time(step, "disk").toFixed(2)} on its disk` : ""),
    ] : []];
    row.chart = new Chart(element("canvas", "chart"), {valueAt: row.valueAt, describe, onRange: this.onRange});
    return row.chart.canvas;
  }

  drawCharts() {
    const first = byId("domains").querySelector("canvas");
    if (!data.steps || !this.range)
      return;
    drawAxis(this.axis, this.range);
    if (!first)
      return;
    const {clientWidth: width, clientHeight: height} = first, colours = chartColours();
    const strip = data.knownSeconds ? (this.isDense ? 4 : 7) : 0, floor = height - 2 * strip;
    const highest = this.table.rows.reduce((most, row) => Math.max(most, row.peak), 0);
    this.table.forEachLine((_, {chart, domain, peak, waitingAt, blockedAt}) => {
      chart.begin(this.range, width, height);
      chart.drawLayers(step => layersAt(domain, step), this.hasOneScale ? highest : peak, floor, colours);
      if (!domain.times)
        return;
      chart.drawStrip(step => waitingAt(step) / (domain.vcpus || 1), floor + 1, strip - 1, colours.waiting);
      chart.drawStrip(step => blockedAt(step) / (domain.vcpus || 1), floor + strip + 1, strip - 1, colours.blocked);
    });
  }
}
