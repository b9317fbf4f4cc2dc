// SPDX-License-Identifier: GPL-2.0-or-later
// Replaces a page with an SVG, in base64, of what it shows down to its flame graph's first rows.
"use strict";

const FLAME_HEIGHT = 380;

const drawn = new Map();
const round = value => Math.round(value * 10) / 10;
const escaped = text => text.replace(/[&<"]/g, c => `&#${c.charCodeAt(0)};`);
const box = (x, y, width, height, fill, alpha = 1) => `<rect x="${round(x)}" y="${round(y)}" ` +
  `width="${round(width)}" height="${round(height)}" fill="${fill}"${alpha < 1 ? ` opacity="${alpha.toFixed(2)}"` : ""}/>`;
const label = (text, x, y, font, fill) => `<text x="${round(x)}" y="${round(y)}" ` +
  `style="font:${escaped(font)}" fill="${fill}">${escaped(text)}</text>`;

function watch(method, note) {
  const original = CanvasRenderingContext2D.prototype[method];
  CanvasRenderingContext2D.prototype[method] = function (...values) {
    drawn.set(this.canvas, note(this, drawn.get(this.canvas) ?? [], ...values));
    return original.apply(this, values);
  };
}

watch("scale", () => []);
for (const method of ["fillRect", "roundRect"]) {
  watch(method, (pen, shapes, x, y, width, height) =>
    width < 1 || pen.globalAlpha < 0.05 || y >= FLAME_HEIGHT ? shapes :
      [...shapes, box(x, y, width, height, pen.fillStyle, pen.globalAlpha)]);
}
watch("fillText", (pen, shapes, text, x, y) =>
  [...shapes, label(text, x, y, pen.font, pen.fillStyle)]);

function* shapesOf(element, bottom) {
  const style = getComputedStyle(element), { x, y, width, height } = element.getBoundingClientRect();
  if (!width || y >= bottom || style.visibility === "hidden")
    return;
  if (style.backgroundColor !== "rgba(0, 0, 0, 0)")
    yield box(x, y, width, height, style.backgroundColor);
  if (drawn.has(element))
    yield* [`<g transform="translate(${round(x)} ${round(y)})">`, ...drawn.get(element), "</g>"];
  if (element instanceof SVGElement) {
    for (const path of element.children)
      path.style.fill = getComputedStyle(path).fill;
    const place = `<svg x="${x}" y="${y}" width="${width}" height="${height}"`;
    yield element.outerHTML.replace("<svg", place);
    return;
  }
  for (const child of element.childNodes) {
    if (child instanceof Element) {
      yield* shapesOf(child, bottom);
    } else if (child instanceof Text && child.data.trim()) {
      const range = new Range();
      range.selectNode(child);
      const line = range.getClientRects()[0];
      const font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
      if (line)
        yield label(child.data, line.x, line.y + line.height / 2, font, style.color);
    }
  }
}

setTimeout(() => {
  const bottom = Math.ceil(document.getElementById("flame").getBoundingClientRect().top) + FLAME_HEIGHT;
  const svg = [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${innerWidth} ${bottom}" ` +
      `dominant-baseline="central" xml:space="preserve">`,
    box(0, 0, innerWidth, bottom, "white"), ...shapesOf(document.body, bottom), "</svg>\n"];
  const bytes = new TextEncoder().encode(svg.join("\n"));
  document.body.textContent = btoa(Array.from(bytes, byte => String.fromCharCode(byte)).join(""));
}, 2000);
