// Lays a directed graph without cycles out in layers, and draws it.

import { h, svg } from './dom.js';

// layersOf puts each node after its inputs, and then as near to its readers as it can be.
function layersOf(nodes, edges) {
  const [inputs, outputs] = [Map.groupBy(edges, (e) => e.to), Map.groupBy(edges, (e) => e.from)];
  const depth = new Map();
  const visit = (id) => {
    if (!depth.has(id)) {
      depth.set(id, 0); // This ends a cycle, should there be one.
      depth.set(id, Math.max(-1, ...(inputs.get(id) ?? []).map((e) => visit(e.from))) + 1);
    }
    return depth.get(id);
  };
  nodes.forEach((n) => visit(n.id));
  const layers = [];
  for (const node of nodes.toSorted((a, b) => depth.get(b.id) - depth.get(a.id))) {
    if (outputs.has(node.id)) depth.set(node.id, Math.max(0, Math.min(...outputs.get(node.id).map((e) => depth.get(e.to))) - 1));
    (layers[depth.get(node.id)] ??= []).push(node);
  }
  return { layers: layers.filter(Boolean), inputs, outputs };
}

// place returns each node's layer, and its slot across the layers: near its neighbours', and apart from the others'.
function place(nodes, edges) {
  const { layers, inputs, outputs } = layersOf(nodes, edges);
  const places = new Map();
  const sweep = (layer, neighbours) => {
    const wanted = layers[layer].map(({ id }) => {
      const slots = neighbours(id).map((other) => places.get(other)?.slot).filter((slot) => slot !== undefined);
      return { id, slot: slots.length ? slots.reduce((a, b) => a + b) / slots.length : places.get(id)?.slot ?? 0 };
    }).sort((a, b) => a.slot - b.slot);
    let last = -Infinity;
    const spread = wanted.map(({ slot }) => (last = Math.max(slot, last + 1)));
    const drift = spread.reduce((sum, slot, i) => sum + slot - wanted[i].slot, 0) / spread.length;
    wanted.forEach(({ id }, i) => places.set(id, { layer, slot: spread[i] - drift }));
  };
  for (let pass = 0; pass < 2; pass++) {
    layers.forEach((_, layer) => sweep(layer, (id) => (inputs.get(id) ?? []).map((e) => e.from)));
    layers.forEach((_, i) => sweep(layers.length - 1 - i, (id) => (outputs.get(id) ?? []).map((e) => e.to)));
  }
  const least = Math.min(...[...places.values()].map((p) => p.slot));
  for (const p of places.values()) p.slot -= least;
  return places;
}

// components divides the nodes into the sets that edges connect.
function components(nodes, edges) {
  const parent = new Map();
  const root = (id) => (parent.has(id) ? root(parent.get(id)) : id);
  for (const { from, to } of edges) {
    if (root(from) !== root(to)) parent.set(root(to), root(from));
  }
  const edgesOf = Map.groupBy(edges, (e) => root(e.from));
  return [...Map.groupBy(nodes, (n) => root(n.id))].map(([id, members]) => [members, edgesOf.get(id) ?? []]);
}

// graph draws nodes, each { id, element }, in boxes of one size. An edge is { from, to, label, active }.
export function graph(nodes, allEdges, { width, height, downward }) {
  const ids = new Set(nodes.map((n) => n.id));
  const edges = allEdges.filter((e) => ids.has(e.from) && ids.has(e.to));
  const [layerGap, slotGap] = downward ? [28, 24] : [64, 16];
  const corners = new Map();
  let offset = 0;
  for (const component of components(nodes, edges)) {
    const places = [...place(...component)];
    for (const [id, { layer, slot }] of places) {
      corners.set(id, downward
        ? [(offset + slot) * (width + slotGap), layer * (height + layerGap)]
        : [layer * (width + layerGap), (offset + slot) * (height + slotGap)]);
    }
    offset += Math.max(...places.map(([, p]) => p.slot)) + 1;
  }
  const curve = ({ from, to, label, active }) => {
    const [[ax, ay], [bx, by]] = [corners.get(from), corners.get(to)];
    const [x1, y1, x2, y2] = downward ? [ax + width / 2, ay + height, bx + width / 2, by] : [ax + width, ay + height / 2, bx, by + height / 2];
    const [mx, my] = [(x1 + x2) / 2, (y1 + y2) / 2];
    return svg('g', { class: active && 'active' },
      svg('path', { d: `M${x1},${y1} C${downward ? `${x1},${my} ${x2},${my}` : `${mx},${y1} ${mx},${y2}`} ${x2},${y2}` }),
      svg('polygon', { points: downward ? `${x2 - 4},${y2 - 6} ${x2 + 4},${y2 - 6} ${x2},${y2}` : `${x2 - 6},${y2 - 4} ${x2 - 6},${y2 + 4} ${x2},${y2}` }),
      label ? svg('text', { x: mx + 8, y: my + 3 }, label) : null);
  };
  const [right, bottom] = [width, height].map((size, axis) => size + Math.max(0, ...[...corners.values()].map((corner) => corner[axis])));
  return h('div', { class: 'canvas' }, h('div', { class: 'graph', style: `width: ${right}px; height: ${bottom}px` },
    svg('svg', { width: right, height: bottom }, edges.map(curve)),
    nodes.map(({ id, element }) => h('div', { style: `left: ${corners.get(id)[0]}px; top: ${corners.get(id)[1]}px; width: ${width}px; height: ${height}px` }, element))));
}
