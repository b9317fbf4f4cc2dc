// SPDX-License-Identifier: GPL-2.0-or-later
// A flame graph.  It lays out only boxes that are wide enough to see, so the cost of
// drawing follows the window's size and not the profile's.

const ROW_HEIGHT = 20;
const MIN_BOX_WIDTH = 0.75;
const MIN_LABEL_WIDTH = 28;
const MARK_WIDTH = 3; // The width of a match's marker, however thin the box is.

// Hue, saturation and lightness.
const BOX_COLOURS = {
  user: [156, 54, 66], kernel: [214, 86, 76], xen: [25, 94, 69], idle: [220, 12, 85],
  serves: [265, 45, 80], cut: [220, 12, 85], process: [222, 20, 76], image: [222, 20, 76],
  domain: [223, 24, 32], unsampled: [220, 12, 85], root: [223, 26, 26],
};
const MATCH_COLOUR = "#ee7fe0";
const DARK_INK = "#10151f";

// A name keeps its shade wherever it appears, and neighbours differ.
function colourByKind(frame) {
  const [hue, saturation, lightness] = BOX_COLOURS[frame.kind];
  let hash = 0;
  if (!frame.colours && LAYERS.includes(frame.kind))
    for (let i = 0; i < frame.name.length; i++)
      hash = (hash * 131 + frame.name.charCodeAt(i)) % 9973;
  return frame.colours ??= {
    fill: `hsl(${hue + hash % 11 - 5} ${saturation}% ${lightness + hash % 9 - 4}%)`,
    ink: lightness < 50 ? "#fff" : DARK_INK,
  };
}

class FlameGraph {
  // describe gives the lines of a node's tooltip.  colours may give a node's fill and ink.
  constructor(canvas, {onChoice, onInspect, describe, colours}) {
    Object.assign(this, {canvas, onChoice, onInspect, describe, colours, found: null, boxes: []});
    canvas.addEventListener("mousemove", event => this.showTip(this.boxAt(event), event));
    canvas.addEventListener("mouseleave", hideTip);
    canvas.addEventListener("click", event => {
      const box = this.boxAt(event);
      if (box)
        (event.shiftKey && onInspect ? onInspect : onChoice)(this.cursor = box.node);
    });
    canvas.addEventListener("keydown", event => this.takeKey(event));
    canvas.addEventListener("focus", () => canvas.matches(":focus-visible") && this.moveTo(this.cursorBox()));
    canvas.addEventListener("blur", () => {
      hideTip();
      this.draw();
    });
    onRedraw(() => this.draw());
  }

  show(scope, found = null) {
    this.scope = scope;
    this.tree = scope.tree;
    this.found = found;
    this.draw();
  }

  layOut(width) {
    const {tree, scope, found} = this, scale = width / scope.weight;
    const boxes = [], marks = new Map();
    for (let node = scope.zoom; node;) {
      node = tree.parent[node];
      boxes.unshift({node, x: 0, width, isAbove: true});
    }
    boxes.forEach((box, row) => box.row = row);

    const place = (node, x, row, weight) => {
      const children = node ? tree.children(node) : scope.tops, isWide = child => tree.total[child] * scale >= MIN_BOX_WIDTH;
      boxes.push({node, x, row, width: weight * scale});
      for (const child of children.filter(isWide).sort((a, b) => tree.total[b] - tree.total[a] || a - b)) {
        place(child, x, row + 1, tree.total[child]);
        x += tree.total[child] * scale;
      }
      for (const child of found ? children.filter(child => !isWide(child)) : []) {
        if (found.weight[child])
          marks.set(`${row} ${Math.round(x)}`, {x, row: row + 1});
        x += tree.total[child] * scale;
      }
    };
    if (scope.weight)
      place(scope.zoom, 0, boxes.length, scope.weight);
    this.boxes = boxes;
    this.marks = [...marks.values(),
      ...boxes.filter(box => box.width < MARK_WIDTH && found?.matches[tree.frame[box.node]])];
  }

  draw() {
    const width = this.canvas.clientWidth;
    if (!this.scope || !width)
      return;
    this.layOut(width);
    const height = ROW_HEIGHT * (1 + [...this.boxes, ...this.marks].reduce((rows, box) => Math.max(rows, box.row), 0));
    this.canvas.style.height = height + "px";

    const context = prepareCanvas(this.canvas, width, height);
    this.faint = {fill: styleValue("faint"), ink: styleValue("ink")};
    context.font = "11.5px " + styleValue("mono");
    context.textBaseline = "middle";
    const letter = context.measureText("m").width;
    for (const box of this.boxes)
      this.drawBox(context, box, letter);
    context.fillStyle = MATCH_COLOUR;
    for (const mark of this.marks)
      context.fillRect(Math.min(mark.x, width - MARK_WIDTH), mark.row * ROW_HEIGHT, MARK_WIDTH, ROW_HEIGHT - 1);

    const cursor = this.canvas.matches(":focus-visible") && this.cursorBox();
    if (cursor) {
      context.lineWidth = 2;
      context.strokeStyle = styleValue("ink");
      context.strokeRect(cursor.x + 1, cursor.row * ROW_HEIGHT + 1, Math.max(cursor.width - 3, 1), ROW_HEIGHT - 3);
    }
    if (!this.boxes.length) {
      context.fillStyle = styleValue("muted");
      context.fillText("No samples here.", 0, ROW_HEIGHT / 2);
    }
  }

  // During a search, only the callers of a match keep their colour.
  coloursOf(box) {
    if (this.found?.matches[this.tree.frame[box.node]])
      return {fill: MATCH_COLOUR, ink: DARK_INK};
    if (box.isAbove || (this.found && !this.found.weight[box.node]))
      return this.faint;
    return this.colours?.(box.node) ?? colourByKind(this.tree.frameOf(box.node));
  }

  drawBox(context, box, letter) {
    const {name} = this.tree.frameOf(box.node), {fill, ink} = this.coloursOf(box);
    const width = box.width - Math.min(1, box.width / 4), y = box.row * ROW_HEIGHT;
    context.fillStyle = fill;
    if (width < MIN_LABEL_WIDTH) {
      context.fillRect(box.x, y, width, ROW_HEIGHT - 1);
      return;
    }
    context.beginPath();
    context.roundRect(box.x, y, width, ROW_HEIGHT - 1, 2.5);
    context.fill();

    const room = Math.floor((width - 9) / letter);
    context.fillStyle = ink;
    context.fillText(name.length > room ? name.slice(0, room - 1) + "\u2026" : name, box.x + 5, y + ROW_HEIGHT / 2, width - 8);
  }

  boxAt({offsetX: x, offsetY: y}) {
    return this.boxes.find(box => box.row === Math.floor(y / ROW_HEIGHT) && x >= box.x && x < box.x + box.width);
  }

  showTip(box, place) {
    if (!box) {
      hideTip();
      return;
    }
    const frame = this.tree.frameOf(box.node);
    showTip(place, frame.name, dotted([KIND_NAMES[frame.kind], frame.image !== frame.name && frame.image]),
      ...this.describe(box.node));
  }

  cursorBox() {
    return this.boxes.find(box => box.node === this.cursor) ?? this.boxes.find(box => box.node === this.scope.zoom);
  }

  // The tooltip is a live region, so a screen reader announces the box.
  moveTo(box) {
    if (!box)
      return;
    this.cursor = box.node;
    this.draw();
    const top = () => this.canvas.getBoundingClientRect().y + box.row * ROW_HEIGHT;
    const pane = this.canvas.closest(".pane");
    if (pane)
      pane.scrollTop = clamp(pane.scrollTop, (box.row + 1) * ROW_HEIGHT - pane.clientHeight, box.row * ROW_HEIGHT);
    scrollBy(0, top() - clamp(top(), 0, innerHeight - 6 * ROW_HEIGHT));
    this.showTip(box, {clientX: this.canvas.getBoundingClientRect().x + box.x, clientY: top() + 6});
  }

  takeKey(event) {
    const box = this.cursorBox();
    if (!box || event.ctrlKey || event.altKey || event.metaKey)
      return;
    const inRow = this.boxes.filter(other => other.row === box.row), at = inRow.indexOf(box);
    const act = action => () => {
      action?.(box.node);
      return document.activeElement === this.canvas && this.cursorBox();
    };
    const move = {
      ArrowUp: () => this.boxes.find(other => other.node === this.tree.parent[box.node]),
      ArrowDown: () => this.boxes.find(other => other.node && this.tree.parent[other.node] === box.node),
      ArrowLeft: () => inRow[at - 1],
      ArrowRight: () => inRow[at + 1],
      Enter: act(this.onChoice),
      c: act(this.onInspect),
    }[event.key];
    if (move) {
      event.preventDefault();
      this.moveTo(move());
    }
  }
}
