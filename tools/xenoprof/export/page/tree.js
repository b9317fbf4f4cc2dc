// SPDX-License-Identifier: GPL-2.0-or-later
// Stacks as a tree in flat arrays.  Node 0 is the root, and a node comes after its parent, so a
// plain loop visits parents first.  Self and total are weights, which all shares go by.  Samples
// are only counted.

Object.assign(KIND_NAMES, data.hypervisor && {xen: data.hypervisor}, !data.isLinux && {kernel: "Guest kernel"});

const frames = data.frames.map(([name, kind, image], id) => ({
  id, name, kind, image, isFunction: kind === "idle" || LAYERS.includes(kind),
}));
const ROOT_FRAME = frames.push({id: frames.length, name: "all", kind: "root"}) - 1;

class Tree {
  constructor(parent, frame) {
    this.size = parent.length;
    this.parent = parent;
    this.frame = frame;
    this.firstChild = new Uint32Array(this.size);
    this.nextSibling = new Uint32Array(this.size);
    for (let node = this.size - 1; node > 0; node--) {
      this.nextSibling[node] = this.firstChild[parent[node]];
      this.firstChild[parent[node]] = node;
    }
  }

  // Builds the tree from data.nodes, which has stride numbers for each node.
  static fromData(stride) {
    const parent = Uint32Array.from(Tree.column(stride, 0), (back, node) => node - back);
    const frame = Uint32Array.from(Tree.column(stride, 1));
    frame[0] = ROOT_FRAME;
    return new Tree(parent, frame);
  }

  static column(stride, offset) {
    const values = new Float64Array(data.nodes.length / stride + 1);
    for (let node = 1; node < values.length; node++)
      values[node] = data.nodes[(node - 1) * stride + offset];
    return values;
  }

  // Each node's value plus those of its descendants.
  accumulate(values) {
    const totals = Float64Array.from(values);
    for (let node = this.size - 1; node > 0; node--)
      totals[this.parent[node]] += totals[node];
    return totals;
  }

  setAmounts(self, selfSamples) {
    this.self = self;
    this.selfSamples = selfSamples;
    this.total = this.accumulate(self);
    this.samples = this.accumulate(selfSamples);
    return this;
  }

  frameOf(node) {
    return frames[this.frame[node]];
  }

  // The children that have any weight.
  children(node) {
    const list = [];
    for (let child = this.firstChild[node]; child; child = this.nextSibling[child])
      if (this.total[child])
        list.push(child);
    return list;
  }

  // The ancestor that is a child of the root: a domain, or idle time.
  top(node) {
    while (this.parent[node])
      node = this.parent[node];
    return node;
  }

  // For each node, the samples and weight that pass through a matching frame, at or below the node.
  search(matches) {
    const samples = new Float64Array(this.size), weight = new Float64Array(this.size);
    for (let node = this.size - 1; node > 0; node--) {
      if (matches[this.frame[node]]) {
        samples[node] = this.samples[node];
        weight[node] = this.total[node];
      }
      weight[this.parent[node]] += weight[node];
      samples[this.parent[node]] += samples[node];
    }
    return {matches, samples, weight};
  }

  // A row for each function at or below start.  Recursion counts once.
  functions(start) {
    const rows = new Map(), top = this.top(start);
    const visit = node => {
      const id = this.frame[node];
      let row = rows.get(id);
      if (!row)
        rows.set(id, row = {frame: frames[id], top, self: 0, samples: 0, total: 0, open: 0});
      row.self += this.self[node];
      row.samples += this.selfSamples[node];
      if (!row.open++)
        row.total += this.total[node];
      for (let child = this.firstChild[node]; child; child = this.nextSibling[child])
        if (this.total[child])
          visit(child);
      row.open--;
    };
    visit(start);
    return [...rows.values()].filter(row => row.frame.isFunction);
  }

  // The outermost nodes of frame id, at or below start.
  occurrences(start, id) {
    const found = [];
    for (const pending = [start]; pending.length;) {
      const node = pending.pop();
      if (this.frame[node] === id)
        found.push(node);
      else
        this.children(node).forEach(child => pending.push(child));
    }
    return found;
  }
}

// Merges paths that begin with one frame into a new tree.
class TreeBuilder {
  constructor(rootFrame) {
    this.parent = [0];
    this.frame = [rootFrame];
    this.self = [0];
    this.selfSamples = [0];
    this.nodes = new Map();
  }

  child(parent, frame) {
    const key = parent * frames.length + frame;
    if (!this.nodes.has(key)) {
      this.nodes.set(key, this.parent.push(parent) - 1);
      this.frame.push(frame);
      this.self.push(0);
      this.selfSamples.push(0);
    }
    return this.nodes.get(key);
  }

  add(node, weight, samples) {
    this.self[node] += weight;
    this.selfSamples[node] += samples;
  }

  finish() {
    return new Tree(this.parent, this.frame).setAmounts(this.self, this.selfSamples);
  }
}

// What a view shows of a tree: some children of the root, or one node below them.
class Scope {
  constructor(tree, tops, zoom) {
    this.tree = tree;
    this.tops = tops;
    this.zoom = tree.total[zoom] && tops.includes(tree.top(zoom)) ? zoom : 0;
    this.starts = this.zoom ? [this.zoom] : tops;
    this.weight = this.sum(tree.total);
    this.samples = this.sum(tree.samples);
  }

  sum(byNode) {
    return sum(this.starts.map(node => byNode[node]));
  }

  // A match among the callers of the zoomed node is in all of its stacks.
  matched(found) {
    for (let node = this.zoom; node; node = this.tree.parent[node])
      if (found.matches[this.tree.frame[node]])
        return this;
    return {weight: this.sum(found.weight), samples: this.sum(found.samples)};
  }
}
