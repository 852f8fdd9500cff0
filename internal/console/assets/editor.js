// The SQL editor: a text area with clear text, over a coloured copy of it.

import { h, render } from './dom.js';

const keywords = new Set(`all allow alter analyze and as asc begin between by case cast changes checkpoint commit conflict create
  cross cumulate default define delete desc describe descriptor distinct do drop else emit end every except execute exists explain
  false filter for from full group having hop if in index inner insert intersect interval into is job join key lateness lateral left
  like limit match_recognize materialized measures not null of offset on or order outer over partition pattern pause primary
  replace resume returning right rollback schema select session set show sink source subscribe system_time table temporary then to
  true tumble union update using values view watermark when where window with within`.split(/\s+/));

const token = /(--.*|\/\*[^]*?(?:\*\/|$))|('[^']*'?)|("[^"]*"?|`[^`]*`?)|(\d[\d.]*)|([\p{L}_][\p{L}\d_$]*)/gu;
const tokenClasses = ['comment', 'string', null, 'number', 'keyword'];
// Longer text is left plain, so that typing stays quick.
const maxColoured = 50_000;

export function coloured(sql) {
  if (sql.length > maxColoured) return [sql];
  const parts = [];
  let end = 0;
  for (const match of sql.matchAll(token)) {
    const kind = tokenClasses[match.slice(1).findIndex(Boolean)];
    if (kind && (kind !== 'keyword' || keywords.has(match[0].toLowerCase()))) {
      parts.push(sql.slice(end, match.index), h('span', { class: kind }, match[0]));
      end = match.index + match[0].length;
    }
  }
  return [...parts, sql.slice(end)];
}

export class Editor {
  constructor(onrun) {
    this.copy = h('pre', { 'aria-hidden': 'true' });
    this.input = h('textarea', {
      'aria-label': 'SQL', spellcheck: 'false', autocapitalize: 'off', placeholder: 'SELECT …',
      oninput: () => this.changed(),
      onkeydown: (event) => {
        if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        onrun();
      },
    });
    this.element = h('div', { class: 'editor' }, h('div', {}, this.copy, this.input));
    this.text = sessionStorage.sql ?? '';
  }

  get text() { return this.input.value; }

  set text(sql) {
    this.input.value = sql;
    this.changed();
  }

  changed() {
    render(this.copy, coloured(`${this.text}\n`));
    // The browser may keep its storage on disk.
    sessionStorage.sql = /password|secret|token|:\/\/\S*@/i.test(this.text) || this.text.length > maxColoured ? '' : this.text;
  }

  // chosen returns the selection, or else all of the text, and where it starts.
  chosen() {
    const { selectionStart: start, selectionEnd: end } = this.input;
    return start < end ? { sql: this.text.slice(start, end), start } : { sql: this.text, start: 0 };
  }

  // point puts the caret at a byte position, from 1, of what was chosen, and returns that line's number.
  point({ sql, start }, position) {
    const at = start + new TextDecoder().decode(new TextEncoder().encode(sql).subarray(0, position - 1)).length;
    this.input.setSelectionRange(at, at);
    return this.text.slice(0, at).split('\n').length;
  }
}
