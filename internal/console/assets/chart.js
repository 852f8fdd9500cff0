// Draws a result as lines over a time or number, or as bars by a label.

import { empty, h, svg } from './dom.js';
import { compact, count } from './format.js';

const maxSeries = 8;
const maxBars = 40;
const none = -1;

// defaultAxes guesses which columns to draw.
export function defaultAxes(columns) {
  const find = (test) => columns.findIndex(test);
  const time = find((c) => c.category === 'D');
  const text = find((c) => c.category === 'S');
  const x = [time, text, 0].find((i) => i !== none);
  return { x, y: find((c, i) => c.category === 'N' && (i !== x || columns.length === 1)), series: time === none ? none : text };
}

export function axisControls(columns, axes, redraw) {
  const select = (name, title, fits) => h('label', {}, title, h('select', {
    onchange: (event) => {
      axes[name] = Number(event.target.value);
      redraw();
    },
  }, name === 'series' && h('option', { value: none }, 'none'),
  columns.map((c, i) => fits(c) && h('option', { value: i, selected: i === axes[name] }, c.name))));
  return [select('x', 'X', () => true), select('y', 'Y', (c) => c.category === 'N'), drawsLines(columns, axes) && select('series', 'Series', () => true)];
}

const drawsLines = (columns, { x, y }) => x !== y && 'DN'.includes(columns[x]?.category);

export function chart(result, axes, width, height) {
  if (axes.y === none) return empty('A chart needs a numeric column.');
  const entries = result.sorted().filter((e) => Number.isFinite(e.values[axes.y]));
  if (entries.length === 0) return empty('No values yet.');
  return drawsLines(result.columns, axes) ? lines(entries, axes, result.columns[axes.x].category === 'D', width, height) : bars(entries, axes);
}

function extent(values) {
  const [low, high] = values.reduce(([a, b], v) => [Math.min(a, v), Math.max(b, v)], [Infinity, -Infinity]);
  return low < high ? [low, high] : [low, low + Math.max(1, Math.abs(low) / 1e6)];
}

function bars(entries, { x, y }) {
  const shown = entries.slice(0, maxBars);
  const [low, high] = extent([0, ...shown.map((e) => e.values[y])]);
  const share = (v) => `${(100 * v) / (high - low)}%`;
  return h('div', { class: 'bars' }, shown.map(({ row, values }) => [
    h('span', { title: row[x] }, row[x] ?? 'NULL'),
    h('div', {}, h('i', { style: `margin-left: ${share(Math.min(values[y], 0) - low)}; width: ${share(Math.abs(values[y]))}` })),
    h('span', { class: 'num' }, row[y]),
  ]), entries.length > maxBars && h('span', { class: 'muted' }, `and ${count(entries.length - maxBars)} more`));
}

const timeSteps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10800, 21600, 43200, 86400].map((s) => 1000 * s);

function tickStep(span, ticks, timed) {
  const unit = timed && span / ticks > timeSteps.at(-1) ? timeSteps.at(-1) : 1;
  const rough = span / ticks / unit;
  if (timed && unit === 1 && rough > 500) return timeSteps.find((step) => step >= rough);
  return unit * [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(rough))).find((step) => step >= rough);
}

const multiples = (step, low, high) =>
  Array.from({ length: Math.floor(high / step) - Math.ceil(low / step) + 1 }, (_, i) => (Math.ceil(low / step) + i) * step);

function timeLabel(ms, step) {
  const [from, to] = step >= 86_400_000 ? [0, 10] : step >= 3_600_000 ? [5, 16] : step >= 1000 ? [11, 19] : [14, 23];
  return new Date(ms).toISOString().slice(from, to).replace('T', ' ');
}

function lines(all, { x, y, series }, timed, width, fullHeight) {
  const entries = all.filter((e) => Number.isFinite(e.values[x])).sort((a, b) => a.values[x] - b.values[x]);
  if (entries.length === 0) return empty('No values yet.');
  const groups = Map.groupBy(entries, (e) => (series === none ? '' : e.row[series] ?? 'NULL'));
  const names = [...groups.keys()].sort().slice(0, maxSeries);
  const [left, right, top, height] = [56, width - 40, 16, Math.max(fullHeight - 48, 160)];
  const [x0, x1] = extent(entries.map((e) => e.values[x]));
  const [low, high] = extent([0, ...entries.map((e) => e.values[y])]);
  const [xStep, yStep] = [tickStep(x1 - x0, Math.max(width / 130, 2), timed), tickStep(high - low, height / 60, false)];
  const [y0, y1] = [Math.floor(low / yStep) * yStep, Math.ceil(high / yStep) * yStep];
  const across = (v) => left + ((v - x0) / (x1 - x0)) * (right - left);
  const up = (v) => top + (1 - (v - y0) / (y1 - y0)) * (height - 28 - top);
  const line = (name, i) => {
    const points = groups.get(name).map((e) => [across(e.values[x]), up(e.values[y])]);
    const [cx, cy] = points.at(-1);
    return svg('g', { class: `series-${i}` }, svg('polyline', { points: points.join(' ') }), svg('circle', { cx, cy, r: 3.5 }));
  };
  return [
    svg('svg', { class: 'lines', width, height, role: 'img', 'aria-label': 'Line chart' },
      svg('g', {}, multiples(yStep, y0, y1).map((v) => [
        svg('line', { x1: left, x2: right, y1: up(v), y2: up(v) }),
        svg('text', { x: left - 10, y: up(v) + 4, 'text-anchor': 'end' }, compact(v)),
      ])),
      svg('g', {}, multiples(xStep, x0, x1).map((v) =>
        svg('text', { x: across(v), y: height - 8, 'text-anchor': 'middle' }, timed ? timeLabel(v, xStep) : count(v)))),
      names.map(line)),
    series !== none && h('div', { class: 'legend' }, names.map((name, i) => h('span', {}, h('i', { class: `series-${i}` }), name)),
      groups.size > maxSeries && h('span', { class: 'muted' }, `and ${count(groups.size - maxSeries)} more`)),
  ];
}

// sparkline draws recent values, the newest at the right. Its top is at least 1.
export function sparkline(values) {
  const high = Math.max(...values, 1);
  const points = values.map((v, i) => [(100 * i) / (values.length - 1), 22 - (18 * v) / high]);
  return svg('svg', { class: 'spark', viewBox: '0 0 100 24', preserveAspectRatio: 'none' }, points.length > 1 && [
    svg('polygon', { points: [[0, 24], ...points, [100, 24]].join(' ') }), svg('polyline', { points: points.join(' ') }),
  ]);
}
