// The pages with all jobs, and with one job's operators.

import * as api from './api.js';
import { definitionCard } from './catalog.js';
import { sparkline } from './chart.js';
import { badge, card, empty, h, message, render, table } from './dom.js';
import { bytes, compact, count, duration, label, missing, percent, quoted, rate } from './format.js';
import { graph } from './graph.js';

const historyLength = 40;
// A rate is taken over this many readings, to even out steps.
const rateSpan = 3;
// A job that is this busy does not keep up, and holds its sources back.
const backpressure = 0.9;

const seconds = (value, name) => `extract(epoch FROM ${value}) AS ${name}`;

const jobsQuery = `SELECT id, schema, name, kind, state, error, error_code, error_hint, rows_in, rows_out, late_rows, bad_rows, state_bytes, backlog_bytes, definition,
  ${seconds('now()', 'at')}, ${seconds('busy_time', 'busy')}, ${seconds('output_time', 'output')}, ${seconds('source_lag', 'source_lag')},
  ${seconds('now() - last_checkpoint', 'checkpoint_age')}, ${seconds('now() - watermark', 'watermark_lag')}
  FROM streamsql.jobs LEFT JOIN (SELECT job_id, min(watermark) AS watermark FROM streamsql.watermarks
    WHERE holding AND isfinite(watermark) GROUP BY job_id) w ON job_id = id ORDER BY schema, name`;

const detailQueries = (id) => [
  `SELECT node, operator, inputs, rows_out, state_bytes, state_entries, ${seconds('busy_time', 'busy')}, ${seconds('now()', 'at')}
    FROM streamsql.operators WHERE job_id = ${id} ORDER BY node`,
  `SELECT *, CASE WHEN isfinite(watermark) THEN extract(epoch FROM now() - watermark) END AS lag
    FROM streamsql.watermarks WHERE job_id = ${id} ORDER BY holding DESC, relation, "partition" LIMIT 50`,
  `SELECT sequence, bytes, ${seconds('duration', 'took')}, ${seconds('now() - completed_at', 'age')}
    FROM streamsql.checkpoints WHERE job_id = ${id} ORDER BY sequence`,
  `SELECT data, watermark FROM streamsql.late_rows WHERE job_id = ${id} ORDER BY seen_at DESC LIMIT 10`,
  `SELECT target FROM streamsql.lineage JOIN streamsql.jobs ON id = source_id WHERE id = ${id} AND kind = 'job'`,
];

const badRowsQuery = (id) => `SELECT "position", error, left(encode(raw, 'escape'), 300) AS raw
  FROM streamsql.bad_rows WHERE job_id = ${id} ORDER BY sequence DESC LIMIT 10`;

// Rates turns readings of counters into rates.
class Rates {
  readings = new Map();

  // add takes the present items, and gives each a method that returns the recent rates of a field, or none if it is NULL.
  add(items, keyOf) {
    this.readings = new Map(items.map((item) => {
      const last = this.readings.get(keyOf(item)) ?? [];
      const readings = [...last.filter((r) => r.at < item.at - 0.5 && r.at > item.at - 2 * historyLength).slice(-historyLength), { ...item }];
      item.rates = (field) => (item[field] === null ? [] : readings.slice(1)).map((to, i) => {
        const from = readings[Math.max(i + 1 - rateSpan, 0)];
        return Math.max(to[field] - from[field], 0) / (to.at - from.at);
      });
      item.rate = (field) => item.rates(field).at(-1);
      return [keyOf(item), readings];
    }));
  }
}

const meter = (share) => h('span', { class: `meter ${share >= backpressure ? 'high' : ''}` }, h('i', { style: `width: ${100 * Math.min(share ?? 0, 1)}%` }));

const alarming = (n) => h('span', { class: n > 0 && 'warning' }, count(n));

const states = (job) => [badge(job.state), job.state === 'running' && job.rate('busy') >= backpressure && badge('backpressure'),
  Boolean(job.error) && job.state === 'running' && badge('error')];

const tile = (title, value, note, extra) =>
  h('div', { class: 'card tile' }, h('span', { class: 'muted' }, title), h('strong', {}, value), h('small', { class: 'muted' }, note), extra);

function overview(jobs) {
  if (jobs.length === 0) return card('Jobs', empty('No jobs yet. CREATE MATERIALIZED VIEW starts one.'));
  const sum = (value) => jobs.reduce((total, job) => total + (value(job) ?? 0), 0);
  return [
    h('div', { class: 'tiles' },
      tile('Running', count(sum((j) => j.state === 'running')), `of ${count(jobs.length)} jobs and views`),
      tile('With an error', alarming(sum((j) => Boolean(j.error))), `${count(sum((j) => j.state === 'paused'))} paused`),
      tile('Rows in', rate(sum((j) => j.rate('rows_in'))), `${compact(sum((j) => j.rows_in))} in all`),
      tile('State', bytes(sum((j) => j.state_bytes)), 'in all operators')),
    card('Jobs', table([
      ['Name', (j) => h('a', { href: `#jobs/${j.id}` }, label(j))], ['State', states],
      ['', (j) => sparkline(j.rates('rows_in'))], ['In', (j) => rate(j.rate('rows_in')), 'num'], ['Out', (j) => rate(j.rate('rows_out')), 'num'],
      ['Busy', (j) => [percent(j.rate('busy')), meter(j.rate('busy'))], 'num'], ['State size', (j) => bytes(j.state_bytes), 'num'],
      ['Watermark lag', (j) => duration(j.watermark_lag), 'num'], ['Late', (j) => alarming(j.late_rows), 'num'], ['Bad', (j) => alarming(j.bad_rows), 'num'],
      ['Checkpoint', (j) => (j.checkpoint_age === null ? missing : `${duration(Math.max(j.checkpoint_age, 0))} ago`), 'num'],
    ], jobs)),
  ];
}

function operatorGraph(job, operators, targets) {
  const box = (title, text, figures, busy) => h('div', { class: 'node', title: text },
    h('div', { class: 'figures' }, h('strong', {}, title), h('span', {}, figures), h('span', {}, percent(busy), meter(busy))), h('code', {}, text));
  const edge = (from, to) => ({ from: from.node, to, label: rate(from.rate('rows_out')), active: from.rate('rows_out') > 0 });
  const nodes = operators.map((o) => {
    const [, title, text] = /^([^\s:]*):? ?([^]*)/.exec(o.operator);
    return { id: o.node, element: box(title, text, o.state_entries > 0 && `${bytes(o.state_bytes)} · ${compact(o.state_entries)} entries`, o.rate('busy')) };
  });
  const edges = operators.flatMap((o) => (o.inputs.match(/\d+/g) ?? []).map((input) => edge(operators[input], o.node)));
  const last = operators.filter((o) => !edges.some((e) => e.from === o.node));
  const output = box('Output', targets.map((t) => t.target).join(', ') || job.name, `${compact(job.rows_out)} rows`, job.rate('output'));
  return graph([...nodes, { id: -1, element: output }], [...edges, ...last.map((o) => edge(o, -1))], { width: 330, height: 48, downward: true });
}

function checkpointCard(checkpoints) {
  if (checkpoints.length === 0) return card('Checkpoints', empty('None since the server started.'));
  const longest = Math.max(...checkpoints.map((c) => c.took)) || 1;
  return card('Checkpoints',
    h('div', { class: 'columns' }, checkpoints.map((c) => h('i', { style: `height: ${(100 * c.took) / longest}%`, title: `#${c.sequence}: ${bytes(c.bytes)} in ${duration(c.took)}` }))),
    h('div', { class: 'short' }, table([
      ['Number', (c) => count(c.sequence)], ['Completed', (c) => `${duration(Math.max(c.age, 0))} ago`, 'num'],
      ['Took', (c) => duration(c.took), 'num'], ['Written', (c) => bytes(c.bytes), 'num'],
    ], checkpoints.toReversed())));
}

export function jobsPage() {
  const element = h('main', { class: 'page' });
  const [jobRates, operatorRates] = [new Rates(), new Rates()];
  let refusal;

  async function detail(job) {
    const [operators, watermarks, checkpoints, late, targets, bad = []] = await api.inspect(...detailQueries(job.id), job.bad_rows > 0 ? badRowsQuery(job.id) : '');
    operatorRates.add(operators, (o) => `${job.id}/${o.node}`);
    const action = ['paused', 'failed'].includes(job.state) ? 'Resume' : 'Pause';
    const control = () => api.inspect(`ALTER JOB ${quoted(job.schema)}.${quoted(job.name)} ${action}`).then(() => null, (error) => ({ id: job.id, error })).then((r) => { refusal = r; });
    const onFlink = job.busy === null;
    const trend = (field) => sparkline(job.rates(field));
    return [
      h('div', { class: 'title' }, h('h1', {}, label(job)), states(job), h('span', { class: 'muted' }, job.kind), h('span', { class: 'push' }),
        job.state !== 'finished' && h('button', { id: 'control', onclick: control }, action)),
      h('div', { class: 'problems' }, refusal?.id === job.id && message('error', refusal.error),
        job.error ? message('error', { code: job.error_code, message: job.error, hint: job.error_hint }) : null),
      h('div', { class: 'tiles' },
        tile('Rows in', rate(job.rate('rows_in')), `${count(job.rows_in)} in all`, trend('rows_in')),
        tile('Rows out', rate(job.rate('rows_out')), `${count(job.rows_out)} in all`, trend('rows_out')),
        tile('Busy', percent(job.rate('busy')), onFlink ? 'see Flink' : job.rate('busy') >= backpressure ? 'holds its sources back' : 'no backpressure', trend('busy')),
        tile('State', bytes(job.state_bytes), onFlink ? 'see Flink' : `${count(operators.reduce((n, o) => n + o.state_entries, 0))} entries`),
        tile('Watermark lag', duration(job.watermark_lag), job.backlog_bytes >= 1 << 20 ? `backlog ${bytes(job.backlog_bytes)}` : `source lag ${duration(job.source_lag)}`),
        tile('Late rows', alarming(job.late_rows), ['bad rows: ', alarming(job.bad_rows)])),
      h('div', { class: 'halves wide' },
        card('Operators', operators.length ? operatorGraph(job, operators, targets)
          : empty(onFlink ? 'The job runs on the Flink cluster, whose own pages show its operators.' : 'The job replicates a table, or has not run since the server started.')),
        h('div', { class: 'stack' }, checkpointCard(checkpoints), watermarks.length > 0 && card('Watermarks', table([
          ['Input', (w) => [w.relation, ' ', h('span', { class: 'muted' }, w.partition === w.relation ? '' : w.partition)], 'wrap'],
          ['Lag', (w) => (w.watermark === 'infinity' ? 'ended' : duration(w.lag)), 'num'], ['', (w) => [w.holding && badge('holding'), w.idle && badge('idle')]],
        ], watermarks)), definitionCard(job.definition))),
      late.length > 0 && card('Recent late rows', table([['Row', (r) => r.data, 'mono wrap'], ['Watermark', (r) => r.watermark]], late)),
      bad.length > 0 && card('Recent bad rows', table([['Place', (r) => r.position, 'wrap'], ['Error', (r) => r.error, 'wrap'], ['Record', (r) => r.raw, 'mono wrap']], bad)),
    ];
  }

  async function refresh(id) {
    const [jobs] = await api.inspect(jobsQuery);
    jobRates.add(jobs, (job) => job.id);
    const job = jobs.find((j) => j.id === id);
    render(element, job ? await detail(job) : overview(jobs));
  }

  return { title: 'Jobs', element, refresh };
}
