// A result: the rows of a query or, for a subscription, the sum of its changes.

import { h } from './dom.js';
import { instant } from './format.js';

const maxRows = 10_000;
const rowsPerPage = 200;
const maxCellLength = 2000;

// measure returns a number for a value of a numeric or time column, and otherwise the text.
export function measure(text, { category }) {
  if (text === null) return null;
  const n = category === 'D' ? instant(text) : category === 'N' ? Number(text) : category === 'T' ? intervalSeconds(text) : NaN;
  return Number.isNaN(n) ? text : n;
}

function intervalSeconds(text) {
  const days = [...text.matchAll(/(-?\d+) (y|m|d)/g)].reduce((sum, [, n, unit]) => sum + n * { y: 360, m: 30, d: 1 }[unit], 0);
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /(-?)(\d+):(\d+):([\d.]+)/.exec(text) ?? [];
  return days * 86400 + (sign ? -1 : 1) * (hours * 3600 + minutes * 60 + Number(seconds));
}

export class Result {
  // entries has each row with its number of copies, oldest first.
  entries = new Map();
  size = 0;
  changes = 0;
  shown = rowsPerPage;

  // The changes of a followed query are applied. Those of a SUBSCRIBE that the user wrote are rows themselves.
  constructor({ columns, endless, followed, order = [] }) {
    Object.assign(this, { live: endless, followed, columns: followed ? columns.slice(1) : columns });
    const keys = order.map((key) => ({ ...key, index: key.position ? key.position - 1 : this.columns.findIndex((c) => c.name === key.name) }));
    const unknown = keys.findIndex((key) => key.index < 0);
    this.partlySorted = unknown >= 0;
    this.order = this.partlySorted ? keys.slice(0, unknown) : keys;
  }

  add(rows) {
    for (const row of rows) {
      if (this.followed) this.change(row[0], row.slice(1));
      else this.insert(this.changes, row);
      this.changes++;
    }
    for (const [key, entry] of this.entries) {
      if (this.entries.size <= maxRows) break;
      this.entries.delete(key);
      this.size -= entry.copies;
      this.partial = true;
    }
  }

  insert(key, row) {
    if (!this.entries.has(key)) this.entries.set(key, { row, copies: 0, values: row.map((text, i) => measure(text, this.columns[i])) });
    this.size++;
    this.entries.get(key).copies++;
  }

  change(op, row) {
    const key = JSON.stringify(row);
    if (op.startsWith('+')) {
      this.insert(key, row);
      return;
    }
    this.updating = true;
    const entry = this.entries.get(key);
    if (!entry) return;
    this.size--;
    if (--entry.copies === 0) this.entries.delete(key);
  }

  // sorted returns the entries in the chosen order. Without one, an updating result
  // is sorted by all its columns, and a growing one has its newest row first.
  sorted() {
    const entries = [...this.entries.values()];
    const keys = [...this.order, ...(this.updating ? this.columns.map((_, index) => ({ index })) : [])];
    return (this.live ? entries.reverse() : entries).sort((a, b) => {
      for (const { index, descending, nullsFirst } of keys) {
        const [x, y] = [a.values[index], b.values[index]];
        if (x === y) continue;
        if (x === null || y === null) return (x === null) === Boolean(nullsFirst) ? -1 : 1;
        return (x < y) === Boolean(descending) ? 1 : -1;
      }
      return 0;
    });
  }

  table(redraw) {
    const [first] = this.order;
    const heading = (column, index) => h('th', { class: column.category === 'N' && 'num', 'aria-sort': first?.index === index && (first.descending ? 'descending' : 'ascending') },
      h('button', {
        onclick: () => {
          this.order = [{ index, descending: first?.index === index && !first.descending }];
          redraw();
        },
      }, column.name), h('small', {}, column.type));
    const rows = [];
    for (const entry of this.sorted()) {
      for (let n = 0; n < entry.copies && rows.length < this.shown; n++) rows.push(entry.row);
    }
    // A value is marked as fresh if its column did not have it when the table was last drawn.
    const before = this.drawn;
    this.drawn = this.columns.map((_, i) => new Set(rows.map((row) => row[i])));
    const line = (row) => h('tr', {}, row.map((text, i) => this.cell(text, i, this.updating && before?.[i].has(text) === false)));
    const more = () => {
      this.shown += 5 * rowsPerPage;
      redraw();
    };
    return [
      h('table', { class: 'data' }, h('thead', {}, h('tr', {}, this.columns.map(heading))), h('tbody', {}, rows.map(line))),
      rows.length < this.size && h('button', { class: 'more', onclick: more }, 'Show more rows'),
    ];
  }

  cell(text, i, fresh) {
    const classes = [this.columns[i].category === 'N' && 'num', text === null && 'null', fresh && 'fresh'];
    return h('td', { class: classes.filter(Boolean).join(' ') }, text?.length > maxCellLength ? `${text.slice(0, maxCellLength)}…` : text ?? 'NULL');
  }
}
