// Builds and updates elements. A string is always a text node: nothing here parses markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name === 'style') element.style.cssText = value;
    else if (name.startsWith('on')) element[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value === true ? '' : value);
  }
  for (const child of present(children)) element.append(child);
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

export const h = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

// render gives a parent new children, changing the old ones in place so that focus, scrolling and selections last.
export function render(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const old = [...parent.childNodes];
  wanted.forEach((node, i) => {
    if (!old[i]) parent.append(node);
    else if (old[i].nodeName !== node.nodeName) old[i].replaceWith(node);
    else if (node instanceof Element) patch(old[i], node);
    else if (old[i].data !== node.data) old[i].data = node.data;
  });
  for (const node of old.slice(wanted.length)) node.remove();
}

function patch(element, model) {
  for (const name of element.getAttributeNames()) {
    if (!model.hasAttribute(name)) element.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (name === 'style') element.style.cssText = value;
    else if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
  element.onclick = model.onclick;
  element.onchange = model.onchange;
  const { value } = model;
  render(element, [...model.childNodes]);
  if (element instanceof HTMLSelectElement && element.value !== value) element.value = value;
}

export const card = (title, ...body) => h('section', { class: 'card' }, h('h2', {}, title), body);

export const empty = (text) => h('p', { class: 'empty' }, text);

export const badge = (state) => h('span', { class: `badge ${state}` }, state);

// table shows items under columns, each of which is [heading, cell of an item, class].
export const table = (columns, items) =>
  h('div', { class: 'scroll' }, h('table', {},
    h('thead', {}, h('tr', {}, columns.map(([heading, , kind]) => h('th', { class: kind }, heading)))),
    h('tbody', {}, items.map((item) => h('tr', {}, columns.map(([, cell, kind]) => h('td', { class: kind }, cell(item))))))));

// message shows a server's error or notice.
export const message = (kind, { code, message: text, detail, hint }) =>
  h('div', { class: `message ${kind}`, role: kind === 'error' ? 'alert' : 'status' },
    h('div', {}, kind === 'error' && code ? h('code', {}, code) : null, text),
    [detail, hint].map((line) => (line ? h('div', { class: 'muted' }, line) : null)));
