// SPDX-License-Identifier: GPL-2.0-or-later
// The figures of any range of time, computed from its steps.  A range is [from, to), in steps.  null stands for the
// whole window, for which the data has the report's exact figures.

// The numbers for one domain in one step.
const SERIES = [...LAYERS, "runnable", "capped", "blocked", "disk", "network"];
const UNITS_PER_CPU = 10000;

const timeOfStep = step => data.originMs + step * data.stepMs;
const seriesAt = (domain, step, index) =>
  data.series[(domain.index * data.steps + step) * SERIES.length + index] / UNITS_PER_CPU;
const layersAt = (domain, step) => LAYERS.map((_, layer) => seriesAt(domain, step, layer));

// Widens a range to the edges of the cells in which stacks are counted.
function snapRange(from, to) {
  const cell = data.stepsPerCell, last = Math.floor((data.steps - 1) / cell) * cell;
  from = clamp(Math.floor(from / cell) * cell, 0, last);
  to = clamp(Math.ceil(to / cell) * cell, Math.min(from + cell, data.steps), data.steps);
  return from || to < data.steps ? [from, to] : null;
}

// In the address, a range is two times in seconds, as --since and --until take them after "@".
function rangeToText(range) {
  return range ? range.map(step => timeOfStep(step) / 1000).join("-") : "";
}

function rangeFromText(text) {
  const steps = text.split("-").map(seconds => (Math.round(seconds * 1000) - data.originMs) / data.stepMs);
  return data.steps && steps.length === 2 && steps[0] < steps[1] ? snapRange(...steps) : null;
}

// The first and the last step can reach beyond the window.
function rangeTimes([from, to]) {
  return [Math.max(timeOfStep(from), data.sinceMs), Math.min(timeOfStep(to), data.untilMs + 1)];
}

function average([from, to], lengths, valueAt) {
  let total = 0, length = 0;
  for (let step = from; step < to; step++) {
    total += lengths[step] * valueAt(step);
    length += lengths[step];
  }
  return length ? total / length : 0;
}

const rangeSeconds = (range, lengths) => sum(lengths.slice(...range)) / 1e6;

// A domain's CPUs by layer, and its vCPUs' times, which are null if unknown.
function domainFigures(domain, range) {
  if (!range)
    return domain;
  const layers = LAYERS.map((_, layer) => average(range, data.coveredUs, step => seriesAt(domain, step, layer)));
  const kept = domain.vcpus && data.knowsCpus ? Math.min(1, domain.vcpus / sum(layers)) : 1;
  const time = name => average(range, data.knownUs, step => seriesAt(domain, step, SERIES.indexOf(name)));
  const knowsCause = domain.times?.disk !== null;
  return {
    layers: layers.map(cpus => cpus * kept),
    times: domain.times && rangeSeconds(range, data.knownUs) ? {
      waiting: time("runnable") + time("capped"), runnable: time("runnable"), capped: time("capped"),
      blocked: time("blocked"), disk: knowsCause ? time("disk") : null, network: knowsCause ? time("network") : null,
    } : null,
  };
}

// As in the report, the domains together use no more than the host's CPUs, and idle time gets at most the rest.
function figuresByDomain(range) {
  const figures = new Map(data.domains.map(domain => [domain, domainFigures(domain, range)]));
  const busy = sum([...figures.values()].map(({layers}) => sum(layers)));
  if (range && data.knowsCpus && data.cpus && busy > data.cpus)
    figures.forEach(own => own.layers = own.layers.map(cpus => cpus * data.cpus / busy));
  return figures;
}

function idleCpus(range, busy) {
  const idle = average(range, data.coveredUs, step => data.idleSeries[step] / UNITS_PER_CPU);
  return data.cpus ? clamp(data.cpus - busy, 0, idle) : idle;
}

// The time for which a domain was runnable is exact, and the holders' weights share it out.
function waitsIn(range, figures) {
  if (!range)
    return data.waits;
  const seconds = rangeSeconds(range, data.knownUs), weights = new Map(), waits = [];
  for (let at = 0; at + 4 < data.holders.length; at += 4) {
    const [step, domain, holder, weight] = data.holders.slice(at, at + 4);
    if (step < range[0] || step >= range[1] || !weight)
      continue;
    const own = weights.get(domain) ?? weights.set(domain, new Map()).get(domain);
    own.set(holder, (own.get(holder) ?? 0) + weight);
  }
  for (const [{key: domain}, {times}] of figures) {
    const own = weights.get(domain) ?? new Map([[0, 1]]), whole = sum([...own.values()]);
    for (const [holder, weight] of times ? own : [])
      waits.push({domain, holder, seconds: seconds * times.runnable * weight / whole});
    if (times)
      waits.push({domain, isCap: true, seconds: seconds * times.capped});
  }
  return waits;
}

function setTreeRange(tree, range) {
  if (!range)
    return tree.setAmounts(Tree.column(4, 3), Tree.column(4, 2));
  const self = new Float64Array(tree.size), samples = new Float64Array(tree.size), {cells} = data;
  for (let at = 0; at + 4 < cells.length; at += 4) {
    if (cells[at] >= range[0] && cells[at] < range[1]) {
      samples[cells[at + 1]] += cells[at + 2];
      self[cells[at + 1]] += cells[at + 3];
    }
  }
  return tree.setAmounts(self, samples);
}

// In the reader's time zone, as exactly as a step of that length needs.
function clockText(ms, stepMs, withDay = false) {
  if (!data.isDated)
    return `${+(ms / 1000).toFixed(2)} s`;
  const local = new Date(ms - new Date(ms).getTimezoneOffset() * 60000).toISOString();
  const length = stepMs % 100 ? 11 : stepMs % 1000 ? 10 : stepMs % 60000 ? 8 : 5;
  return (withDay ? local.slice(0, 10) + " " : "") + local.substr(11, length);
}

function lengthText(seconds) {
  const [unit, size] = [["days", 86400], ["h", 3600], ["min", 60]].find(([, size]) => seconds >= 3 * size) ?? ["s", 1];
  return `${+(seconds / size).toPrecision(3)} ${unit}`;
}

function rangeText(range) {
  const [since, until] = rangeTimes(range), withDay = data.untilMs - data.sinceMs > 86400000;
  return `${clockText(since, data.stepMs, withDay)} to ${clockText(until, data.stepMs)}`;
}
