// SPDX-License-Identifier: GPL-2.0-or-later
// A lane for each domain: its share, its layers, and its work through time.

const sum = numbers => numbers.reduce((a, b) => a + b, 0);

class DomainList {
  constructor(data, profile, onChoice) {
    this.data = data;
    this.peak = 0; // All lanes have one scale, so that they can be compared.
    for (const domain of data.domains)
      for (let step = 0; step < data.steps; step++)
        this.peak = Math.max(this.peak, sum(this.at(domain, step)));

    const nodes = new Map(profile.children(0).map(node => [profile.frame[node], node]));
    this.lanes = data.domains.map(domain => {
      const node = nodes.get(domain.frame);
      const button = this.lane(domain, profile.frameOf(node).name, profile.samples[node]);
      button.addEventListener("click", () => onChoice(node));
      byId("domains").append(button);
      return {node, button};
    });

    byId("use-title").textContent = data.knowsCpus ? "CPUs" : "Share";
    const axis = data.steps ?
      ["0 s", `Through time; a full lane is ${this.amount(this.peak)}`, `${+data.window.toPrecision(3)} s`] :
      ["The samples have no times"];
    byId("axis").append(...axis.map(text => element("span", "", text)));
  }

  select(node) {
    for (const lane of this.lanes)
      lane.button.setAttribute("aria-pressed", lane.node === node);
  }

  at(domain, step) {
    return domain.timeline.slice(step * LAYERS.length, (step + 1) * LAYERS.length);
  }

  amount(value) {
    return this.data.knowsCpus ? `${value.toFixed(2)} CPUs` : `${percent(value, 1, 1)} of the samples`;
  }

  lane(domain, name, samples) {
    const use = sum(domain.use), whole = sum(domain.split);
    const facts = [
      domain.domid !== null && `ID ${domain.domid}`, domain.type?.toUpperCase(),
      `${grouped(samples)} samples`, domain.lost && `${grouped(domain.lost)} lost`,
      domain.filtered && `${grouped(domain.filtered)} filtered`,
      this.data.knowsCpus && domain.cpus - use >= 0.005 && `${domain.cpus.toFixed(2)} CPUs in all`,
    ];
    const label = element("span", "", element("b", "", name), element("small", "", facts.filter(Boolean).join(" \u00b7 ")));
    label.title = [name, domain.release, domain.vcpus && `${domain.vcpus} vCPUs`].filter(Boolean).join("\n");

    const split = element("span", "split"), shares = [];
    for (let layer = LAYERS.length - 1; layer >= 0; layer--) {
      if (!(domain.split[layer] > whole * 1e-6))
        continue;
      split.appendChild(element("i", LAYERS[layer])).style.flexGrow = 100 * domain.split[layer] / whole;
      shares.push(`${percent(domain.split[layer], whole, 0)} ${layer ? LAYERS[layer] : "Xen"}`);
    }
    return element("button", "lane", label,
      element("span", "number", this.data.knowsCpus ? use.toFixed(2) : percent(use, 1, 1)),
      element("span", "", split, element("small", "", shares.join(" \u00b7 "))),
      domain.timeline.length ? this.chart(domain, name) : "");
  }

  chart(domain, name) {
    const {steps, window: seconds} = this.data;
    const shape = tag => document.createElementNS("http://www.w3.org/2000/svg", tag);
    const svg = shape("svg");
    svg.setAttribute("viewBox", `0 0 ${steps} 100`);
    svg.setAttribute("preserveAspectRatio", "none");

    // Each layer is drawn from the floor, and the lower ones over it.
    for (let layer = LAYERS.length - 1; layer >= 0; layer--) {
      let outline = "M0 100";
      for (let step = 0; step < steps; step++) {
        const height = 100 * sum(this.at(domain, step).slice(0, layer + 1)) / (this.peak || 1);
        outline += `V${(100 - height).toFixed(1)}h1`;
      }
      const path = svg.appendChild(shape("path"));
      path.setAttribute("class", LAYERS[layer]);
      path.setAttribute("d", outline + "V100z");
    }

    svg.addEventListener("mousemove", event => {
      const box = svg.getBoundingClientRect();
      const step = Math.max(0, Math.min(steps - 1, Math.floor(steps * (event.clientX - box.left) / box.width)));
      const values = this.at(domain, step), time = at => +(seconds * at / steps).toPrecision(3);
      showTip(event, `${name}: ${this.amount(sum(values))}`, `${time(step)} s to ${time(step + 1)} s`,
        ...values.map((value, layer) => value && `${KIND_NAMES[LAYERS[layer]]}: ${this.amount(value)}`).filter(Boolean).reverse());
    });
    svg.addEventListener("mouseleave", hideTip);
    return svg;
  }
}
