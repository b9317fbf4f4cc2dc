// SPDX-License-Identifier: GPL-2.0-or-later
// What all views share: numbers as text, elements and the tooltip.  Names reach the
// document only as text nodes.
"use strict";

const LAYERS = ["xen", "kernel", "user", "unsampled"]; // In the order of the data.
const KIND_NAMES = {
  xen: "Hypervisor", kernel: "Kernel", user: "User", unsampled: "No samples", idle: "Idle",
  domain: "Domain", process: "Process", image: "Image", serves: "Back-end work for a guest",
  cut: "The callers are not known", root: "Everything shown",
};

const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

const sum = numbers => numbers.reduce((a, b) => a + b, 0);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const compare = (a, b) => (a > b) - (a < b);
const grouped = number => number.toLocaleString("en-US");
const percent = (part, whole, digits = 2) => (whole ? 100 * part / whole : 0).toFixed(digits) + "%";
const dotted = parts => parts.filter(Boolean).join(" \u00b7 ");
const styleValue = name => getComputedStyle(document.documentElement).getPropertyValue("--" + name);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className)
    made.className = className;
  made.append(...children);
  return made;
}

function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", onClick);
  return made;
}

// Names often differ only at their ends, so a name that is too long loses its middle.
function shortenable(name) {
  const letters = [...name], cut = letters.length > 16 ? letters.length - 10 : letters.length;
  const made = element("span", "shortenable", element("span", "", letters.slice(0, cut).join("")),
    element("span", "", letters.slice(cut).join("")));
  made.title = name;
  return made;
}

// Next to the pointer, with the first line in bold.
function showTip({clientX, clientY}, title, ...lines) {
  const tip = byId("tip");
  tip.replaceChildren(element("b", "", title), ...lines.filter(Boolean).map(line => element("div", "", line)));
  tip.hidden = false;
  tip.style.left = "0";
  const below = clientY + 18;
  tip.style.left = Math.max(0, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 24)) + "px";
  tip.style.top = (below + tip.offsetHeight < innerHeight ? below : clientY - tip.offsetHeight - 10) + "px";
}

function hideTip() {
  byId("tip").hidden = true;
}

// Takes pairs of a title and a value, and leaves out those without a value.
function showFacts(facts) {
  byId("facts").replaceChildren(...facts.filter(fact => fact[1]).map(
    ([title, value]) => element("div", "", element("dt", "", title), element("dd", "", value))));
}

function showWarnings() {
  byId("warnings").hidden = !data.warnings.length;
  byId("warnings").append(...data.warnings.map(warning => element("li", "", warning)));
}

// Sizes a canvas for the screen's pixels, and returns its cleared context.
function prepareCanvas(canvas, width, height) {
  const MAX_PIXELS = 32000;
  const ratio = Math.min(devicePixelRatio, MAX_PIXELS / height), context = canvas.getContext("2d");
  canvas.width = Math.round(width * ratio);
  canvas.height = Math.round(height * ratio);
  context.scale(ratio, ratio);
  return context;
}

// A canvas must be redrawn when its size or the colour scheme changes.
function onRedraw(draw) {
  addEventListener("resize", draw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}
