// Talks to the server. The token lasts as long as the tab.

export class ServerError extends Error {
  constructor(fields) {
    super(fields.message);
    Object.assign(this, fields);
  }
}

// signedOut has an event "signedout" when the server no longer knows the token.
export const signedOut = new EventTarget();

export const currentUser = () => (sessionStorage.token ? sessionStorage.user : null);

async function request(path, body) {
  const token = sessionStorage.token;
  const response = await fetch(`api/${path}`, body && {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new ServerError({ message: 'cannot reach the server' });
  });
  if (response.ok) return response;
  if (response.status === 401 && token) forget(token);
  const isJSON = response.headers.get('Content-Type') === 'application/json';
  throw new ServerError(isJSON ? (await response.json()).error : { message: await response.text() });
}

function forget(token) {
  if (sessionStorage.token !== token) return;
  sessionStorage.removeItem('token');
  signedOut.dispatchEvent(new Event('signedout'));
}

export const describeServer = async () => (await request('server')).json();

export async function signIn(user, password) {
  Object.assign(sessionStorage, await (await request('sign-in', { user, password })).json());
}

export async function signOut() {
  await request('sign-out', {}).catch(() => {}); // A login that the server keeps expires by itself.
  sessionStorage.clear();
  location.reload();
}

export const cancel = () => request('cancel', {});

// events calls take with each line of a response.
async function events(path, body, take) {
  const reader = (await request(path, body)).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let ended = false; !ended;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) throw new ServerError({ message: 'the connection to the server was lost' });
    const lines = value.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      ended = 'transaction' in event;
      take(event);
    }
  }
}

export const run = (sql, live, take) => events('query', { sql, live }, take);

// inspect runs the page's own statements, and returns the rows of each as objects.
export async function inspect(...statements) {
  const results = [];
  let columns, failure;
  const typed = (text, { category }) => (text === null ? null : category === 'N' ? Number(text) : category === 'B' ? text === 't' : text);
  await events('inspect', { sql: statements.join(';\n') }, ({ begin, rows, error }) => {
    if (begin) {
      columns = begin.columns;
      results.push([]);
    }
    for (const row of rows ?? []) results.at(-1).push(Object.fromEntries(columns.map((c, i) => [c.name, typed(row[i], c)])));
    failure ??= error;
  });
  if (failure) throw new ServerError(failure);
  return results;
}
