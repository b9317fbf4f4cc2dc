// SPDX-License-Identifier: GPL-2.0-or-later
// Drawing through time: charts, their axes, and choosing a range on them.

const MIN_COLUMN_WIDTH = 2;
const MIN_TICK_GAP = 84;
const TICKS_MS = [50, 100, 200, 500, ...[1, 2, 5, 10, 15, 30].map(s => s * 1e3),
  ...[1, 2, 5, 10, 15, 30].map(m => m * 6e4), ...[1, 2, 3, 6, 12, 24, 48, 168, 720].map(h => h * 36e5)];

// A step that was barely recorded has so few samples that it would show a false peak.
const ENOUGH_TICKS = 20;
const enoughUs = Math.min(ENOUGH_TICKS * 1e6 / data.rate, Math.max(...data.coveredUs) / 4) || 1;
const isWellCovered = step => data.coveredUs[step] >= enoughUs;

function highestStep([from, to], valueAt) {
  let best = from, most = -1;
  for (let step = from; step < to; step++) {
    const value = isWellCovered(step) ? valueAt(step) : -1;
    if (value > most)
      [best, most] = [step, value];
  }
  return {step: best, value: Math.max(most, 0)};
}

class Chart {
  // onRange gets a range that was dragged over.  describe gives a step's tooltip.
  constructor(canvas, {valueAt, describe, onRange}) {
    Object.assign(this, {canvas, valueAt});
    let start = null;
    const across = event => clamp(event.clientX - canvas.getBoundingClientRect().x, 0, canvas.clientWidth);
    const isDrag = event => start !== null && Math.abs(across(event) - start) > 3;

    canvas.addEventListener("pointerdown", event => {
      start = event.button ? null : across(event);
      this.wasDragged = false;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", event => {
      if (isDrag(event)) {
        this.showBrush(start, across(event));
        showTip(event, rangeText(this.rangeBetween(start, across(event)) ?? [0, data.steps]));
        return;
      }
      const column = Math.min(Math.floor(across(event) / canvas.clientWidth * this.columns), this.columns - 1);
      const {step} = highestStep(this.stepsOf(column), valueAt), [title, ...lines] = describe(step);
      showTip(event, title, rangeText([step, step + 1]), ...(data.coveredUs[step] ? lines : ["Nothing was recorded"]));
    });
    const end = event => {
      const range = (this.wasDragged = event.type === "pointerup" && isDrag(event)) && this.rangeBetween(start, across(event));
      start = null;
      byId("brush").hidden = true;
      if (this.wasDragged)
        onRange(range);
    };
    canvas.addEventListener("pointerup", end);
    canvas.addEventListener("pointercancel", end);
    canvas.addEventListener("pointerleave", hideTip);
    canvas.addEventListener("click", event => this.wasDragged && event.stopPropagation());
  }

  rangeBetween(...places) {
    const [from, to] = this.range;
    return snapRange(...places.sort((a, b) => a - b).map(x => from + (to - from) * x / this.canvas.clientWidth));
  }

  showBrush(a, b) {
    const box = this.canvas.getBoundingClientRect(), brush = byId("brush");
    Object.assign(brush.style, {
      left: box.x + Math.min(a, b) + "px", width: Math.abs(a - b) + "px", top: box.y + "px", height: box.height + "px",
    });
    brush.hidden = false;
  }

  stepsOf(column) {
    const [from, to] = this.range;
    return [column, column + 1].map(edge => from + Math.floor((to - from) * edge / this.columns));
  }

  // The caller gives the size, since reading it from each of many canvases would force a layout each time.
  begin(range, width, height) {
    this.range = range;
    this.width = width;
    this.columns = clamp(Math.floor(width / MIN_COLUMN_WIDTH), 1, range[1] - range[0]);
    return this.context = prepareCanvas(this.canvas, width, height);
  }

  // A column shows its highest step and not an average, so that no peak is lost.
  forEachColumn(valueAt, draw) {
    for (let column = 0; column < this.columns; column++) {
      const {step, value} = highestStep(this.stepsOf(column), valueAt);
      const [left, right] = [column, column + 1].map(edge => Math.round(this.width * edge / this.columns));
      if (isWellCovered(step))
        draw(step, value, left, right - left);
    }
  }

  drawLayers(layersOf, peak, floor, colours) {
    this.forEachColumn(this.valueAt, (step, _, x, width) => {
      let y = floor;
      layersOf(step).forEach((value, layer) => {
        const height = Math.min(y, floor * value / (peak || 1));
        this.context.fillStyle = colours[LAYERS[layer]];
        this.context.fillRect(x, y -= height, width, height);
      });
    });
  }

  // The stronger its colour, the larger the share.
  drawStrip(shareAt, y, height, colour) {
    this.context.fillStyle = colour;
    this.forEachColumn(shareAt, (_, share, x, width) => {
      this.context.globalAlpha = Math.min(share, 1);
      this.context.fillRect(x, y, width, height);
    });
    this.context.globalAlpha = 1;
  }
}

function chartColours() {
  return Object.fromEntries([...LAYERS, "waiting", "blocked"].map(name => [name, styleValue(name)]));
}

function drawAxis(axis, range) {
  const [since, until] = range.map(timeOfStep), width = axis.clientWidth;
  const gap = TICKS_MS.find(ms => ms / (until - since) * width >= MIN_TICK_GAP) ?? (until - since) / 2;
  const zone = data.isDated ? new Date(since).getTimezoneOffset() * 60000 : 0, ticks = [];
  for (let time = Math.ceil((since - zone) / gap) * gap + zone; time < until; time += gap) {
    const x = (time - since) / (until - since) * width, text = clockText(time, gap);
    const tick = element("span", "", text === "00:00" || gap >= 864e5 ? clockText(time, gap, true).slice(5, 10) : text);
    tick.style.left = x + "px";
    if (x < width - MIN_TICK_GAP / 2)
      ticks.push(tick);
  }
  axis.replaceChildren(...ticks);
}

const amountText = value => data.knowsCpus ? `${value.toFixed(2)} CPUs` : `${percent(value, 1, 1)} of the samples`;

function describeLayers(name, layers) {
  return [`${name}: ${amountText(sum(layers))}`,
    ...layers.map((value, layer) => value && `${KIND_NAMES[LAYERS[layer]]}: ${amountText(value)}`).reverse()];
}

// All of the window, with the chosen range marked.
class Overview {
  constructor(onRange) {
    this.layers = Array.from({length: data.steps}, () => LAYERS.map(() => 0));
    for (const domain of data.domains)
      this.layers.forEach((layers, step) => layers.forEach((_, layer) => layers[layer] += seriesAt(domain, step, layer)));
    this.totals = this.layers.map(layers => Math.min(sum(layers), data.knowsCpus && data.cpus || Infinity));
    this.peak = highestStep([0, data.steps], step => this.totals[step]);
    this.chart = new Chart(byId("overview"), {
      valueAt: step => this.totals[step], describe: step => describeLayers("All domains", this.layers[step]), onRange,
    });

    const busiest = this.busiestRange();
    byId("peak").textContent = `Peak: ${amountText(this.peak.value)} at ${clockText(rangeTimes([this.peak.step, 0])[0], data.stepMs)}`;
    byId("peak").addEventListener("click", () => onRange(snapRange(...busiest)));
    byId("overview").addEventListener("keydown", event => this.takeKey(event, onRange));
    onRedraw(() => this.show(this.range));
  }

  // The steps around the peak in which the load is nearer to the peak than to the median.
  busiestRange() {
    const usual = Float64Array.from(this.totals).sort()[data.steps >> 1], level = (usual + this.peak.value) / 2;
    let from = this.peak.step, to = from + 1;
    while (this.totals[from - 1] > level)
      from--;
    while (this.totals[to] > level)
      to++;
    return [from, to];
  }

  takeKey(event, onRange) {
    const [from, to] = this.range ?? [0, data.steps], cell = data.stepsPerCell;
    const quarter = Math.ceil((to - from) / 4 / cell) * cell;
    const shift = steps => [from, to].map(edge => edge + clamp(steps, -from, data.steps - to));
    const next = {
      ArrowLeft: shift(-quarter), ArrowRight: shift(quarter),
      ArrowUp: [from + (to - from > 2 * quarter ? quarter : 0), to - quarter], ArrowDown: [from - 2 * quarter, to + 2 * quarter],
    }[event.key];
    if (next && !event.altKey) {
      event.preventDefault();
      onRange(snapRange(...next));
    }
  }

  show(range) {
    const {clientWidth: width, clientHeight: height} = byId("overview");
    const context = this.chart.begin([0, data.steps], width, height);
    this.range = range;
    this.chart.drawLayers(step => this.layers[step], this.peak.value, height, chartColours());
    drawAxis(byId("overview-axis"), [0, data.steps]);
    if (!range)
      return;
    const [left, right] = range.map(step => step / data.steps * width);
    context.fillStyle = styleValue("card");
    context.globalAlpha = 0.65;
    context.fillRect(0, 0, left - 1, height);
    context.fillRect(right + 1, 0, width, height);
    context.globalAlpha = 1;
    context.strokeStyle = styleValue("accent");
    context.strokeRect(left - 1.5, 0.5, right - left + 3, height - 1);
  }
}
