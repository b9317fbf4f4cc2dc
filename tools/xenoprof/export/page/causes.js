// SPDX-License-Identifier: GPL-2.0-or-later
// Why a guest is slow: the findings, the waits, and the work of back ends for each guest.

const MIN_WAIT_VCPUS = 0.005;

function showFindings() {
  byId("findings").hidden = !data.findings.length;
  byId("findings").querySelector("ul").append(...data.findings.map(({text, command}) =>
    element("li", "", element("span", "", text), element("code", "", command))));
}

class Causes {
  constructor(tree, view) {
    const name = (key, title, text) => ({key, title, cell: row => shortenable(text(row))});
    const bar = (key, title, tint) => ({
      key, title, isNumber: true, cell: (row, cell) => barCell(cell, row.value.toFixed(2), row.value, row.highest, tint),
    });
    this.tree = tree;
    this.waits = new Table("waits", [
      name("name", "Domain", row => data.names[row.domain]), name("cause", "Waited for", row => row.cause),
      bar("vcpus", "vCPUs", "waiting"),
      {key: "seconds", title: "Seconds", isNumber: true, cell: row => row.seconds.toFixed(2)},
      name("running", "Which was running", row => row.symbol ?
        `${row.percent.toFixed(0)}% ${row.symbol}` + (row.process ? ` (${row.process})` : "") : ""),
    ], {firstRows: 6});
    this.backends = new Table("backends", [
      {...name("name", "For", row => row.guest), isButton: true}, name("service", "Service", row => row.service),
      name("worker", "Done by", row => data.names[row.domain.key]),
      data.timesSamples ? bar("cpus", "CPUs", "serves") :
        {key: "cpus", title: "Samples", isNumber: true, cell: row => grouped(tree.samples[row.node])},
    ], {firstRows: 6, onChoice: row => view.change({domain: 0, zoom: row.node})});
  }

  static showLargestFirst(table, rows) {
    rows.sort((a, b) => b.value - a.value).forEach(row => row.highest = rows[0].value);
    table.table.closest("section").hidden = !rows.length;
    table.show(rows);
  }

  // If a domain is chosen, only rows that involve it, on either side, are shown.
  show(figures, range, chosen) {
    byId("waits").classList.toggle("of-range", Boolean(range));
    Causes.showLargestFirst(this.waits, this.listWaits(figures, range).filter(
      row => row.value >= MIN_WAIT_VCPUS && (!chosen || [row.domain, row.holder].includes(chosen.key))));
    Causes.showLargestFirst(this.backends, this.listBackendWork(figures).filter(
      row => !chosen || row.domain === chosen || row.guest === data.names[chosen.key]));
  }

  listWaits(figures, range) {
    const seconds = range ? rangeSeconds(range, data.knownUs) : data.knownSeconds;
    const rows = waitsIn(range, figures).map(wait => ({
      ...wait, value: wait.seconds / seconds,
      cause: wait.isCap ? "a CPU, held by its cap" : `a CPU, behind ${data.names[wait.holder] ?? "(unknown)"}`,
    }));
    for (const [{key: domain}, {times}] of figures)
      for (const [device, cause] of [["disk", "its disk"], ["network", "the network"]])
        if (times?.[device])
          rows.push({domain, cause, value: times[device], seconds: times[device] * seconds});
    return rows;
  }

  // A frame such as "[for web]" has the service in the place of an image.
  listBackendWork(figures) {
    const {tree} = this;
    return data.domains.flatMap(domain => {
      const children = tree.children(domain.node), {layers} = figures.get(domain);
      const served = children.filter(node => tree.frameOf(node).kind === "serves");
      const unseen = served.length && sum(tree.functions(domain.node).map(row => row.frame.kind === "unsampled" ? row.self : 0));
      return served.map(node => ({
        domain, node, guest: tree.frameOf(node).name.slice("[for ".length, -1), service: tree.frameOf(node).image,
        value: data.timesSamples ? sum(layers.slice(0, -1)) * tree.total[node] / (tree.total[domain.node] - unseen) : tree.total[node],
      }));
    });
  }
}
