// The page with the tables, views and jobs, and how rows flow among them.

import * as api from './api.js';
import { badge, card, empty, h, render, table } from './dom.js';
import { coloured } from './editor.js';
import { label, quoted } from './format.js';
import { graph } from './graph.js';

export const relationsQuery = `SELECT id, schema, name, kind, connector, comment FROM streamsql.relations
  WHERE schema NOT IN ('pg_catalog', 'information_schema', 'streamsql') ORDER BY kind DESC, schema, name`;

// selectAll returns a query for a relation's rows.
export async function selectAll({ id }) {
  const [[{ name }]] = await api.inspect(`SELECT CASE schema WHEN 'public' THEN '' ELSE quote_ident(schema) || '.' END || quote_ident(name) AS name
    FROM streamsql.relations WHERE id = ${id}`);
  return `SELECT * FROM ${name};`;
}

export const definitionCard = (sql) => card('Definition', h('pre', { class: 'sql' }, coloured(sql)));

// lineageOf returns an object's ID, with those of all that it feeds and all that feeds it.
function lineageOf(id, edges) {
  const reach = (near, far) => {
    const [found, next] = [new Set([id]), Map.groupBy(edges, (e) => e[near])];
    for (const at of found) next.get(at)?.forEach((e) => found.add(e[far]));
    return [...found];
  };
  return new Set([...reach('from', 'to'), ...reach('to', 'from')]);
}

export function catalogPage(open) {
  const element = h('main', { class: 'page' });
  let shown;

  async function details(relation, job) {
    const [columns, [{ statement }]] = await api.inspect(
      `SELECT * FROM streamsql.columns WHERE relation_id = ${relation.id} ORDER BY "position"`,
      `SHOW CREATE ${quoted(relation.schema)}.${quoted(relation.name)}`);
    const notes = (c) => [c.key && 'key', !c.nullable && 'not null', c.extras, c.watermark && `watermark ${c.watermark}`, c.comment].filter(Boolean).join(' · ');
    return [
      h('div', { class: 'title' }, h('h1', {}, label(relation)), h('span', { class: 'muted' }, relation.comment ?? relation.kind),
        h('span', { class: 'push' }), job ? h('a', { class: 'button', href: `#jobs/${job.id}` }, 'Show its job') : null,
        h('button', { class: 'primary', onclick: () => selectAll(relation).then(open) }, 'Query')),
      h('div', { class: 'halves' },
        card('Columns', table([['Name', (c) => c.name], ['Type', (c) => c.type, 'mono'], ['', notes, 'muted']], columns)), definitionCard(statement)),
    ];
  }

  async function refresh(id) {
    const [relations, jobs, edges] = await api.inspect(relationsQuery,
      'SELECT id, schema, name, kind, state FROM streamsql.jobs', 'SELECT source_id AS "from", target_id AS "to" FROM streamsql.lineage');
    const jobOf = new Map(jobs.map((job) => [job.id, job]));
    const chosen = relations.find((r) => r.id === id);
    const related = chosen && lineageOf(id, edges);
    const node = (object) => ({
      id: object.id,
      element: h('a', {
        class: `node ${related && !related.has(object.id) ? 'faint' : ''}`, title: label(object),
        href: object.kind === 'job' ? `#jobs/${object.id}` : `#catalog/${object.id}`, 'aria-current': object === chosen && 'true',
      }, h('strong', { class: `kind ${object.kind}` }, label(object)),
      h('div', { class: 'figures' }, h('span', {}, object.connector ? `${object.kind} · ${object.connector}` : object.kind),
        jobOf.has(object.id) && badge(jobOf.get(object.id).state))),
    });
    const objects = [...relations, ...jobs.filter((job) => job.kind === 'job')].sort((a, b) => a.id - b.id);
    const flows = edges.map((e) => ({ ...e, active: [e.from, e.to].some((end) => jobOf.get(end)?.state === 'running') }));
    render(element,
      h('div', { class: 'lineage' }, card('Lineage', objects.length ? graph(objects.map(node), flows, { width: 236, height: 62 }) : empty('No tables yet.'))),
      chosen ? await details(chosen, jobOf.get(id)) : objects.length > 0 && empty('Choose a table or view to see its columns and definition.'));
    if (shown !== id) element.querySelector('.node[aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    shown = id;
  }

  return { title: 'Catalog', element, refresh };
}
