// SPDX-License-Identifier: GPL-2.0-or-later
// One function's callers and callees, each merged into a tree that grows from it.

const LISTED_CALLS = 5;

function mergeCallers(tree, occurrences, id) {
  const builder = new TreeBuilder(id);
  for (const occurrence of occurrences) {
    let merged = 0;
    for (let node = tree.parent[occurrence]; node; node = tree.parent[node])
      merged = builder.child(merged, tree.frame[node]);
    builder.add(merged, tree.total[occurrence], tree.samples[occurrence]);
  }
  return builder.finish();
}

function mergeCallees(tree, occurrences, id) {
  const builder = new TreeBuilder(id);
  const visit = (node, merged) => {
    builder.add(merged, tree.self[node], tree.selfSamples[node]);
    for (const child of tree.children(node))
      visit(child, builder.child(merged, tree.frame[child]));
  };
  occurrences.forEach(node => visit(node, 0));
  return builder.finish();
}

// A tree that is shown whole, with its root's own weight.
function wholeScope(tree) {
  return Object.assign(new Scope(tree, tree.children(0), 0), {weight: tree.total[0]});
}

class CallView {
  // onChoice is called when the user chooses another frame of the same domain.
  constructor(onChoice) {
    this.choose = frame => frame.isFunction && onChoice(this.top, frame.id);
    this.graphs = ["callers", "callees"].map(id => {
      const graph = new FlameGraph(byId(id).querySelector("canvas"), {
        onChoice: node => this.choose(graph.tree.frameOf(node)),
        describe: node => [`${grouped(graph.tree.samples[node])} samples, ` +
          `${percent(graph.tree.total[node], graph.tree.total[0], 1)} of ${graph.tree.frameOf(0).name}`],
      });
      return graph;
    });
  }

  // chosen is a child of the root and a frame under it, or null.
  show(scope, chosen) {
    byId("calls").hidden = !chosen;
    if (!chosen) {
      byId("calls").querySelectorAll("ol").forEach(list => list.replaceChildren());
      return;
    }
    const {tree} = scope, frame = frames[chosen.id];
    const occurrences = scope.starts.filter(start => tree.top(start) === chosen.top)
      .flatMap(start => tree.occurrences(start, chosen.id));
    const trees = [mergeCallers, mergeCallees].map(merge => merge(tree, occurrences, chosen.id));
    this.top = chosen.top;
    byId("calls-name").textContent = frame.name;
    byId("calls-note").textContent = dotted([tree.frameOf(chosen.top).name, frame.image,
      `in ${grouped(trees[0].samples[0])} samples, ${percent(trees[0].total[0], scope.weight)} of the graph`]);
    ["callers", "callees"].forEach((id, i) => {
      this.list(byId(id).querySelector("ol"), trees[i]);
      this.graphs[i].show(wholeScope(trees[i]));
    });
  }

  list(list, tree) {
    const nearest = tree.children(0).sort((a, b) => tree.total[b] - tree.total[a]);
    const line = (weight, name) => element("li", "", element("span", "number", percent(weight, tree.total[0], 1)), name);
    list.replaceChildren(...nearest.slice(0, LISTED_CALLS).map(node => {
      const frame = tree.frameOf(node), name = shortenable(frame.name);
      return line(tree.total[node], frame.isFunction ? button("", () => {
        this.choose(frame);
        byId("calls-name").focus();
      }, name) : name);
    }));
    if (nearest.length > LISTED_CALLS)
      list.append(line(sum(nearest.slice(LISTED_CALLS).map(node => tree.total[node])), `${nearest.length - LISTED_CALLS} more`));
    if (tree.self[0])
      list.append(line(tree.self[0], "its own code"));
  }
}
