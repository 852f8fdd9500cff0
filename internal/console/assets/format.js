// Spells numbers, sizes, times and names.

const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const long = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });

export const missing = '–';

export const count = (n) => (n == null ? missing : long.format(n));

export const compact = (n) => (n == null ? missing : short.format(n));

export const rate = (n) => (n == null ? missing : `${short.format(n)}/s`);

export const percent = (share) => (share == null ? missing : `${(100 * Math.min(share, 1)).toFixed(share < 0.1 ? 1 : 0)}%`);

function scaled(n, units) {
  if (n == null) return missing;
  const [unit, size] = units.findLast(([, least]) => Math.abs(n) >= least) ?? units[0];
  return `${long.format((n / size).toPrecision(3))} ${unit}`;
}

export const bytes = (n) => scaled(n, ['B', 'KiB', 'MiB', 'GiB', 'TiB'].map((unit, i) => [unit, 1024 ** i]));

export const duration = (seconds) => scaled(seconds, [['ms', 0.001], ['s', 1], ['min', 60], ['h', 3600], ['days', 86400]]);

// instant returns the milliseconds of PostgreSQL's text for a date, time or timestamp, as its own clock shows them.
export function instant(text) {
  const [, day = '1970-01-01', time = '00:00:00'] = /^(\d{4}-\d\d-\d\d)? ?(\d\d:\d\d:[\d.]+)?/.exec(text);
  return /^\d/.test(text) ? Date.parse(`${day}T${time}Z`) : Number(text.replace('inf', 'Inf'));
}

export const quoted = (name) => `"${name.replaceAll('"', '""')}"`;

// label names an object for people.
export const label = ({ schema, name }) => (schema === 'public' ? name : `${schema}.${name}`);
