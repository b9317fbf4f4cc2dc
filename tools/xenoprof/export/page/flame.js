// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph.  It lays out only boxes that are wide enough to see, so the cost of
// drawing follows the window's size and not the profile's.

const ROW_HEIGHT = 20;
const MIN_BOX_WIDTH = 0.75;
const MIN_LABEL_WIDTH = 28;
const MAX_CANVAS_HEIGHT = 32000;

// Hue, saturation and lightness.
const BOX_COLOURS = {
  user: [156, 54, 66], kernel: [214, 86, 76], xen: [25, 94, 69], idle: [220, 12, 85],
  serves: [222, 20, 76],
  cut: [220, 12, 85], process: [222, 20, 76], image: [222, 20, 76], domain: [223, 24, 32],
  unsampled: [220, 12, 85], root: [223, 26, 22],
};
const MATCH_COLOUR = "#ee7fe0";

// A name keeps its shade wherever it appears, and neighbours differ.
function boxColour(frame) {
  const [hue, saturation, lightness] = BOX_COLOURS[frame.kind];
  let hash = 0;
  if (LAYERS.includes(frame.kind))
    for (let i = 0; i < frame.name.length; i++)
      hash = (hash * 131 + frame.name.charCodeAt(i)) % 9973;
  return `hsl(${hue + hash % 11 - 5} ${saturation}% ${lightness + hash % 9 - 4}%)`;
}

class FlameGraph {
  constructor(profile, allWeight) {
    this.profile = profile;
    this.allWeight = allWeight;
    this.canvas = byId("flame");
    this.tops = [];
    this.focus = 0;
    this.found = null;
    this.boxes = [];

    this.canvas.addEventListener("mousemove", event => this.describe(event));
    this.canvas.addEventListener("mouseleave", hideTip);
    this.canvas.addEventListener("click", event => {
      const box = this.boxAt(event);
      if (box)
        this.zoom(box.node);
    });
    addEventListener("resize", () => this.draw());
  }

  // Only these children of the root.
  show(tops) {
    this.tops = tops;
    this.shown = sum(tops.map(node => this.profile.total[node]));
    this.shownSamples = sum(tops.map(node => this.profile.samples[node]));
    this.zoom(0);
  }

  zoom(node) {
    this.focus = node;
    byId("reset").hidden = !node;
    hideTip();
    this.draw();
  }

  highlight(found) {
    this.found = found;
    this.draw();
  }

  total(node) {
    return node ? this.profile.total[node] : this.shown;
  }

  layOut(width) {
    const profile = this.profile, scale = width / this.total(this.focus);
    const boxes = [];
    for (let node = this.focus; node;) {
      node = profile.parent[node];
      boxes.unshift({node, x: 0, width, isAbove: true});
    }
    boxes.forEach((box, row) => box.row = row);

    const place = (node, x, row) => {
      boxes.push({node, x, row, width: this.total(node) * scale});
      const children = (node ? profile.children(node) : this.tops)
        .filter(child => profile.total[child] * scale >= MIN_BOX_WIDTH)
        .sort((a, b) => profile.total[b] - profile.total[a] || a - b);
      for (const child of children) {
        place(child, x, row + 1);
        x += profile.total[child] * scale;
      }
    };
    if (this.shown)
      place(this.focus, 0, boxes.length);
    return boxes;
  }

  draw() {
    const canvas = this.canvas, context = canvas.getContext("2d");
    const width = canvas.clientWidth;
    this.boxes = this.layOut(width);
    const height = ROW_HEIGHT * (1 + this.boxes.reduce((rows, box) => Math.max(rows, box.row), 0));
    const ratio = Math.min(devicePixelRatio, MAX_CANVAS_HEIGHT / height);

    canvas.style.height = height + "px";
    canvas.width = Math.round(width * ratio);
    canvas.height = Math.round(height * ratio);
    context.scale(ratio, ratio);
    context.font = "11.5px " + getComputedStyle(canvas).getPropertyValue("--mono");
    context.textBaseline = "middle";
    const letter = context.measureText("m").width;
    for (const box of this.boxes)
      this.drawBox(context, box, letter);
  }

  drawBox(context, box, letter) {
    const frame = this.profile.frameOf(box.node), y = box.row * ROW_HEIGHT;
    const matches = this.found?.frames[this.profile.frame[box.node]];
    const width = box.width - Math.min(1, box.width / 4);
    const isDark = !matches && (frame.kind === "root" || frame.kind === "domain");

    // What leads to a match stays bright, since the match itself may be too thin to draw.
    const isFaint = box.isAbove || (this.found && !this.found.weight[box.node]);
    context.globalAlpha = isFaint ? (isDark ? 0.7 : 0.45) : 1;
    context.fillStyle = matches ? MATCH_COLOUR : (frame.colour ??= boxColour(frame));
    if (width < MIN_LABEL_WIDTH) {
      context.fillRect(box.x, y, width, ROW_HEIGHT - 1);
      return;
    }
    context.beginPath();
    context.roundRect(box.x, y, width, ROW_HEIGHT - 1, 2.5);
    context.fill();

    const room = Math.floor((width - 9) / letter);
    const label = frame.name.length > room ? frame.name.slice(0, room - 1) + "\u2026" : frame.name;
    context.globalAlpha = isFaint && !isDark ? 0.75 : 1;
    context.fillStyle = isDark ? "#fff" : "#10151f";
    context.fillText(label, box.x + 5, y + ROW_HEIGHT / 2, width - 8);
  }

  boxAt(event) {
    const row = Math.floor(event.offsetY / ROW_HEIGHT), x = event.offsetX;
    return this.boxes.find(box => box.row === row && x >= box.x && x < box.x + box.width);
  }

  describe(event) {
    const box = this.boxAt(event);
    if (!box) {
      hideTip();
      return;
    }
    const frame = this.profile.frameOf(box.node), total = this.total(box.node);
    const samples = box.node ? this.profile.samples[box.node] : this.shownSamples;
    const isNamedByImage = !frame.image || frame.image === frame.name;
    showTip(event, frame.name, KIND_NAMES[frame.kind] + (isNamedByImage ? "" : ` \u00b7 ${frame.image}`),
      `${grouped(samples)} samples, ${grouped(this.profile.selfSamples[box.node])} of them its own`,
      `${percent(total, this.shown)} of those shown, ${percent(total, this.allWeight)} of the session`);
  }
}
