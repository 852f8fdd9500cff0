// The page with the editor and its results.

import * as api from './api.js';
import { relationsQuery, selectAll } from './catalog.js';
import { axisControls, chart, defaultAxes } from './chart.js';
import { empty, h, message, render } from './dom.js';
import { Editor } from './editor.js';
import { count, duration, label } from './format.js';
import { Result } from './result.js';

const drawInterval = 200;
const maxMessages = 50;

const demoQueries = [
  ['Hot items', 'table', '-- Bids of the last 20 seconds\nSELECT item, category, bids, best_bid, reserve_met\nFROM demo.hot_items\nORDER BY bids DESC;'],
  ['Bids per second', 'chart', '-- One-second windows, each drawn as it closes\nSELECT ts, category, bids\nFROM demo.bids_per_second\nWHERE ts > now() - INTERVAL \'1 minute\';'],
  ['Top bidders', 'chart', 'SELECT \'Bidder \' || bidder AS bidder, offered\nFROM demo.top_bidders\nORDER BY offered DESC;'],
];

const groups = { table: 'Tables', source: 'Sources', 'materialized view': 'Materialized views', view: 'Views', sink: 'Sinks' };

export function queryPage() {
  const editor = new Editor(start);
  const live = h('input', { type: 'checkbox', checked: true });
  const stop = h('button', { id: 'stop', onclick: () => interrupt(current) }, 'Stop');
  const [sidebar, transaction, bar, notes] = [h('aside'), h('span'), h('div', { class: 'toolbar' }), h('div', { class: 'messages' })];
  const output = h('div', { class: 'output', id: 'output' });
  let view = 'table', drawing;
  // current is the latest run.
  let current = { messages: [] };

  function start() {
    const chosen = editor.chosen();
    const run = current = { messages: [], running: true, began: performance.now() };
    const fail = (error) => {
      const line = error.position && run === current && editor.point(chosen, error.position);
      run.messages.push(['error', { ...error, message: line ? `line ${line}: ${error.message}` : error.message }]);
    };
    api.run(chosen.sql, live.checked, (event) => {
      if (event.begin) Object.assign(run, { result: new Result(event.begin), tag: null });
      if (event.rows) run.result.add(event.rows);
      if (event.notice) run.messages = [...run.messages.slice(1 - maxMessages), ['notice', event.notice]];
      if (event.end) Object.assign(run, event.end);
      if (event.error && !(run.stopped && event.error.code === '57014')) fail(event.error);
      if (event.transaction) render(transaction, { T: h('span', { class: 'badge paused' }, 'in a transaction'), E: h('span', { class: 'badge failed' }, 'failed transaction') }[event.transaction]);
      drawing ??= setTimeout(draw, drawInterval);
    }).catch(fail).finally(() => {
      Object.assign(run, { running: false, took: (performance.now() - run.began) / 1000 });
      draw();
    });
    draw();
  }

  function interrupt(run) {
    run.stopped = true;
    api.cancel().catch((error) => run.messages.push(['error', error])).finally(draw);
  }

  function status({ result, running, stopped, tag, took, truncated }) {
    const rows = result && `${truncated ? 'first ' : result.partial ? 'latest ' : ''}${count(result.size)} ${result.size === 1 ? 'row' : 'rows'}`;
    const parts = [rows || tag, result?.followed && `${count(result.changes)} changes`, took && (stopped ? 'stopped' : duration(took))];
    return [running && h('span', { class: 'badge running pulse' }, result?.live ? 'live' : 'running'), h('span', { class: 'muted', id: 'status' }, parts.filter(Boolean).join(' · '))];
  }

  function draw() {
    clearTimeout(drawing);
    const { result, running, messages, tag, began } = current;
    drawing = running ? setTimeout(draw, drawInterval) : null;
    stop.disabled = !running;
    if (element.hidden) return;
    const tab = (name, title) => h('button', { id: `as-${name}`, 'aria-pressed': String(view === name), onclick: () => { view = name; draw(); } }, title);
    const axes = result && view === 'chart' && (result.axes ??= defaultAxes(result.columns));
    render(bar, h('div', { class: 'tabs' }, tab('table', 'Table'), tab('chart', 'Chart')),
      h('div', { class: 'axes' }, axes ? axisControls(result.columns, axes, draw) : null), status(current));
    render(notes, messages.map(([kind, fields]) => message(kind, fields)), result?.partlySorted && message('notice', {
      message: 'a live result is sorted only by its own columns', hint: 'Select each expression of ORDER BY, and sort by its name or position.',
    }), result?.partial && result.order.length > 0 && message('notice', {
      message: 'only the latest rows of this result are kept and sorted', hint: 'Add ORDER BY with a LIMIT, or turn Live off.',
    }));
    if (axes) render(output, chart(result, axes, output.clientWidth, output.clientHeight));
    else if (result) render(output, result.table(draw));
    else render(output, empty(began ? tag ?? '' : 'Run a query, and its result stays up to date here.'));
  }

  function open(sql, as = 'table') {
    [editor.text, view, location.hash, element.hidden] = [sql, as, '#query', false];
    start();
  }

  async function refresh() {
    draw();
    const [relations] = await api.inspect(relationsQuery);
    const section = (title, items) => items.length > 0 && [h('h2', {}, title), items];
    const hasDemo = relations.some((r) => label(r) === 'demo.hot_items');
    if (hasDemo && !editor.text && !current.began && document.activeElement !== editor.input) editor.text = demoQueries[0][2];
    render(sidebar,
      hasDemo && section('Try the auction', demoQueries.map(([title, as, sql]) => h('button', { onclick: () => open(sql, as) }, title))),
      [...Map.groupBy(relations, (r) => r.kind)].map(([kind, list]) => section(groups[kind] ?? kind, list.map((r) =>
        h('button', { class: `kind ${kind}`, title: label(r), onclick: () => selectAll(r).then(open) }, label(r))))),
      relations.length === 0 && empty('No tables yet.'));
  }

  const element = h('main', { class: 'query' }, sidebar, h('div', {},
    h('section', { class: 'card' }, editor.element, h('div', { class: 'toolbar' },
      h('button', { class: 'primary', id: 'run', onclick: start }, 'Run'), stop,
      h('label', { title: 'Follow the last query, and keep its result up to date' }, live, 'Live'), transaction,
      h('span', { class: 'muted push' }, 'Ctrl+Enter runs the selection, or everything'))),
    h('section', { class: 'card result' }, bar, notes, output)));
  return { title: 'Query', element, refresh, open };
}
