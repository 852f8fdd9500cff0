// node-postgres: values, parameters, named statements, cursors and errors.
const { isDeepStrictEqual } = require('node:util');

async function check(name, want, run) {
  try {
    const got = await run();
    console.log(isDeepStrictEqual(got, want) ? `ok ${name}` : `FAIL ${name}: got ${JSON.stringify(got)}, want ${JSON.stringify(want)}`);
  } catch (error) {
    console.log(`FAIL ${name}: ${String(error).replace(/\s+/g, ' ')}`);
  }
}

async function main() {
  let pg, Cursor;
  try {
    [pg, Cursor] = [require('pg'), require('pg-cursor')];
  } catch {
    return console.log('absent pg and pg-cursor (npm)');
  }
  const client = new pg.Client();
  await client.connect();
  const rows = async (...query) => (await client.query(...query)).rows;
  const zoe = {
    id: 1, name: 'Zoë', active: true, balance: '1234.50', score: 0.25, born: new Date('1990-02-03'),
    seen: new Date('2024-05-06T07:08:09.123Z'), photo: Buffer.from([0, 255]), tags: ['a', 'b c'], profile: { k: [1, 2] },
  };

  await check('values', [zoe], () => rows('SELECT * FROM customers WHERE id = 1'));
  await check('parameters', [{ id: 1 }], () => rows(
    'SELECT id FROM customers WHERE name = $1 AND active = $2 AND seen > $3 AND photo = $4 AND tags = $5 AND profile = $6',
    [zoe.name, zoe.active, zoe.seen, zoe.photo, zoe.tags, zoe.profile]));
  await check('named statement', [[{ total: '3187.50' }], [{ total: '3125.00' }]], async () => {
    const query = { name: 'total', text: 'SELECT total FROM spend WHERE customer = $1' };
    return [await rows(query, [1]), await rows(query, [2])];
  });
  await check('several statements, and their tags', ['SELECT 3', 'INSERT 2'], async () => (await client.query(
    'SELECT id FROM customers; INSERT INTO sales.orders (id, line, customer) VALUES (1000, 1, 3), (1000, 2, 3)',
  )).map((result) => `${result.command} ${result.rowCount}`));
  await check('cursor', [[60, '1'], [40, '61']], async () => {
    const cursor = client.query(new Cursor('SELECT id FROM sales.orders WHERE id <= $1 ORDER BY id', [100]));
    const pages = [await cursor.read(60), await cursor.read(60)];
    await cursor.close();
    return pages.map((page) => [page.length, page[0].id]);
  });
  await check('error code and position', ['42703', '12'],
    () => rows('SELECT id, nope FROM customers').catch((error) => [error.code, error.position]));
  await client.end();
}

main().then(() => console.log('done'));
