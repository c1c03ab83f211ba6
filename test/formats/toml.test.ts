import { toml } from '../../src/formats/toml';
import { edited, failureOf, inserting, removing, rootIn, setting, sourceOf } from './editing';
import type { Change } from './editing';

test.each<[string, string, Change, string]>([
  ['comments and quotes stay', "[t]\n  a = 'x' # c\n", setting('t.a', '/y'), "[t]\n  a = '/y' # c\n"],
  ['a quote forces a basic string', "a = 'x'\n", setting('a', "it's"), 'a = "it\'s"\n'],
  [
    'a key joins its table',
    '[t]\r\n  a = 1\r\n\r\n[u]\r\n',
    setting('t.b', 'x'),
    '[t]\r\n  a = 1\r\n  b = "x"\r\n\r\n[u]\r\n',
  ],
  [
    'a missing table is appended',
    'version = 2',
    setting(['plugins', 'io.cri', 'cni', 'a'], 'x'),
    'version = 2\n\n[plugins."io.cri".cni]\na = "x"\n',
  ],
  [
    'a line ends like its neighbour',
    '#\n[t]\r\na = 1\r\n',
    setting('t.b', 2),
    '#\n[t]\r\na = 1\r\nb = 2\r\n',
  ],
  ['an empty file gains a table', '', setting('t.a', 1), '[t]\na = 1\n'],
  ['a top-level key goes above the tables', '\ufeff[t]\n', setting('a', 1), '\ufeffa = 1\n[t]\n'],
  ['dotted keys are continued', 't.a = 1\n', setting('t.b', 2), 't.a = 1\nt.b = 2\n'],
  ['an inline table stays inline', 't = { a = 1 }\n', setting('t.b', 2), 't = { a = 1, b = 2 }\n'],
  [
    'a trailing comma is followed',
    'a = [\n\t"p", # c\n]\n',
    inserting('a', 'q'),
    'a = [\n\t"p", # c\n\t"q",\n]\n',
  ],
  ['an item is replaced', 'a = ["p", "q"]\n', setting('a.1', 'r'), 'a = ["p", "r"]\n'],
  ['an item is removed', 'a = ["p", "q"]\n', removing('a.0'), 'a = ["q"]\n'],
  ['a key is removed', '[t]\na = 1 # c\nb = 2\n', removing('t.a'), '[t]\nb = 2\n'],
])('%s', (_, before, change, after) => {
  expect(edited(toml, before, change)).toBe(after);
});

test.each([
  ['an unquoted string', 'a = 1\nb = /opt\n', 'syntax', 2],
  ['a repeated table', '[t]\n[t]\n', 'syntax', 2],
  ['a key that would reach every object', '[__proto__]\na = 1\n', 'unsupported', 1],
  ['deep keys', `${'a.'.repeat(300)}a = 1`, 'limit', 1],
  ['deep arrays', `a = ${'['.repeat(300)}${']'.repeat(300)}`, 'limit', 1],
  ['a file over 256 KiB', '#\n'.repeat(140_000), 'limit', 1],
])('%s is refused', (_, text, code, line) => {
  expect(failureOf(() => rootIn(sourceOf(toml, text)))).toMatchObject({ code, location: { line } });
});
