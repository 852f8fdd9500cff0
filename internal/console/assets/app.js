// Signs in, and shows one of the pages. A page has an element, and a refresh that is called while it shows.

import * as api from './api.js';
import { catalogPage } from './catalog.js';
import { h, message, render } from './dom.js';
import { jobsPage } from './jobs.js';
import { queryPage } from './query.js';

const refreshInterval = 1000;
// A hidden tab asks only often enough to stay signed in.
const keepAliveInterval = 30_000;

const brand = () => h('div', { class: 'brand' }, h('img', { src: 'icon.svg', alt: '' }), 'streamsql');

const showAlone = (...body) => document.body.replaceChildren(h('div', { class: 'card sign-in' }, brand(), body));

// signIn returns once there is a login.
function signIn(server) {
  if (server.trust) return api.signIn(server.user, '');
  return new Promise((resolve) => {
    const user = h('input', { name: 'user', value: server.user, autocomplete: 'username', required: true });
    const password = h('input', { name: 'password', type: 'password', autocomplete: 'current-password', required: true });
    const problem = h('div');
    const onsubmit = (event) => {
      event.preventDefault();
      api.signIn(user.value, password.value).then(resolve, (error) => render(problem, message('error', error)));
    };
    showAlone(h('form', { onsubmit },
      h('label', {}, 'User', user), h('label', {}, 'Password', password), problem, h('button', { class: 'primary' }, 'Sign in'),
      h('p', { class: 'muted' }, 'The first user’s password is in the file ', h('code', {}, 'password'), ' of the data directory.')));
    password.focus();
  });
}

function showConsole(server) {
  const editor = queryPage();
  const pages = { query: editor, catalog: catalogPage(editor.open), jobs: jobsPage() };
  const [nav, problem] = [h('nav'), h('div', { class: 'banner' })];
  document.body.replaceChildren(
    h('header', {}, brand(), nav, h('span', { class: 'version muted' }, server.version), h('span', {}, api.currentUser()),
      server.trust ? null : h('button', { onclick: api.signOut }, 'Sign out')),
    problem, ...Object.values(pages).map((page) => page.element));

  let timer, turn = 0;
  async function refresh() {
    const mine = ++turn;
    clearTimeout(timer);
    const [wanted, id] = location.hash.slice(1).split('/');
    const name = Object.hasOwn(pages, wanted) ? wanted : 'query';
    render(nav, Object.entries(pages).map(([key, page]) => h('a', { href: `#${key}`, 'aria-current': key === name && 'page' }, page.title)));
    for (const page of Object.values(pages)) page.element.hidden = page !== pages[name];
    try {
      await pages[name].refresh(/^\d{1,10}$/.test(id) ? Number(id) : null);
      render(problem);
    } catch (error) {
      render(problem, message('error', error));
    }
    if (mine === turn) timer = setTimeout(refresh, document.hidden ? keepAliveInterval : refreshInterval);
  }
  addEventListener('hashchange', refresh);
  document.addEventListener('visibilitychange', refresh);
  refresh();
}

api.signedOut.addEventListener('signedout', () => location.reload());
try {
  const server = await api.describeServer();
  if (!api.currentUser()) await signIn(server);
  showConsole(server);
} catch (error) {
  showAlone(message('error', error));
}
