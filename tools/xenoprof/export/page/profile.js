// SPDX-License-Identifier: GPL-2.0-or-later
// The profile as a tree in flat arrays, and what the views share.  Names reach the
// document only as text nodes.
"use strict";

const LAYERS = ["xen", "kernel", "user", "unsampled"]; // In the order of the data.
const KIND_NAMES = {
  xen: "Xen", kernel: "Guest kernel", user: "User", unsampled: "No samples", idle: "Idle",
  domain: "Domain", process: "Process", image: "Image", serves: "Back-end work for a guest",
  cut: "The callers are not known", root: "Everything shown",
};

const byId = id => document.getElementById(id);
const grouped = number => number.toLocaleString("en-US");
const percent = (part, whole, digits = 2) => (whole ? 100 * part / whole : 0).toFixed(digits) + "%";
const compare = (a, b) => (a > b) - (a < b);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className)
    made.className = className;
  made.append(...children);
  return made;
}

// Next to the pointer, with the first line in bold.
function showTip(event, title, ...lines) {
  const tip = byId("tip");
  tip.replaceChildren(element("b", "", title), ...lines.map(line => element("div", "", line)));
  tip.hidden = false;
  tip.style.left = "0";
  const below = event.clientY + 18;
  tip.style.left = Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24)) + "px";
  tip.style.top = (below + tip.offsetHeight < innerHeight ? below : event.clientY - tip.offsetHeight - 10) + "px";
}

function hideTip() {
  byId("tip").hidden = true;
}

// Node 0 is the root.  A node comes after its parent, so a plain loop visits parents first.
// Self and total are weights, which all shares go by.  Samples are only counted.
class Profile {
  constructor(data) {
    this.frames = data.frames.map(([name, kind, image]) => ({
      name, kind, image, isFunction: kind === "idle" || LAYERS.includes(kind),
    }));
    this.size = data.nodes.length / 4 + 1;
    this.parent = new Uint32Array(this.size);
    this.frame = new Uint32Array(this.size);
    this.self = new Float64Array(this.size);
    this.selfSamples = new Float64Array(this.size);
    this.top = new Uint32Array(this.size); // The root's child above it: a domain, or idle time.
    this.frame[0] = this.frames.push({name: "all", kind: "root"}) - 1;
    for (let node = 1, at = 0; node < this.size; node++) {
      this.parent[node] = node - data.nodes[at++];
      this.frame[node] = data.nodes[at++];
      this.selfSamples[node] = data.nodes[at++];
      this.self[node] = data.nodes[at++];
      this.top[node] = this.top[this.parent[node]] || node;
    }

    this.total = this.self.slice();
    this.samples = this.selfSamples.slice();
    this.firstChild = new Uint32Array(this.size);
    this.nextSibling = new Uint32Array(this.size);
    for (let node = this.size - 1; node > 0; node--) {
      this.total[this.parent[node]] += this.total[node];
      this.samples[this.parent[node]] += this.samples[node];
      this.nextSibling[node] = this.firstChild[this.parent[node]];
      this.firstChild[this.parent[node]] = node;
    }
  }

  frameOf(node) {
    return this.frames[this.frame[node]];
  }

  children(node) {
    const list = [];
    for (let child = this.firstChild[node]; child; child = this.nextSibling[child])
      list.push(child);
    return list;
  }

  // For each node, its samples and their weight that have a frame that passes the test, there or below.
  search(test) {
    const frames = this.frames.map(frame => frame.kind !== "root" && test(frame.name));
    const samples = new Float64Array(this.size), weight = new Float64Array(this.size);
    for (let node = this.size - 1; node > 0; node--) {
      if (frames[this.frame[node]]) {
        samples[node] = this.samples[node];
        weight[node] = this.total[node];
      }
      weight[this.parent[node]] += weight[node];
      samples[this.parent[node]] += samples[node];
    }
    return {frames, samples, weight};
  }

  // A row for each function under a child of the root.  Recursion counts once.
  functions(top) {
    const rows = new Map();
    const domain = this.frameOf(top).kind === "domain" ? this.frameOf(top).name : "";
    const visit = node => {
      const id = this.frame[node], frame = this.frames[id];
      let row = rows.get(id);
      if (!row)
        rows.set(id, row = {id, frame, domain, self: 0, samples: 0, total: 0, open: 0});
      row.self += this.self[node];
      row.samples += this.selfSamples[node];
      if (!row.open++)
        row.total += this.total[node];
      for (let child = this.firstChild[node]; child; child = this.nextSibling[child])
        visit(child);
      row.open--;
    };
    visit(top);
    return [...rows.values()].filter(row => row.frame.isFunction);
  }
}
