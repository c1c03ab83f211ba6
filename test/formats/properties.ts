// Run briefly by the tests, and at length by `npm run fuzz`.
import { deepStrictEqual, ok } from 'node:assert/strict';
import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';
import { parse } from 'yaml';
import { envFile } from '../../src/formats/env-file';
import { toml } from '../../src/formats/toml';
import { yaml } from '../../src/formats/yaml';
import { readAny } from '../../src/formats/yaml/read-any';
import { readSimple } from '../../src/formats/yaml/read-simple';
import { awkwardString, fastPathInput, yamlDocument, yamlEdit } from './arbitraries';
import { edited, inserting, setting } from './editing';

// Through JSON, since jest and Node's assert have different prototypes for a plain object.
const same = (actual: unknown, expected: unknown, text: string): void => {
  const [left, right] = [actual, expected].map((value) => JSON.parse(JSON.stringify(value)));
  deepStrictEqual({ text, data: left }, { text, data: right });
};

function readYaml(text: string): unknown {
  // The library lets these through, but Go's reader refuses them or takes them for line breaks.
  ok(!/[^\t\n\r -~\u00a0-\uffff]|[\u2028\u2029]|\r(?!\n)/.test(text), text);
  return parse(text.replace(/^\ufeff/, ''), {
    version: '1.1',
    customTags: (tags) =>
      tags.filter(
        (tag) => typeof tag === 'string' || !(tag.format === 'TIME' || tag.tag.endsWith('timestamp')),
      ),
  });
}

const HEAD = '# head\nfirst:   "1"  # one\n';
const TAIL = "\n\n# tail\nlast:   [ 'z' ]\n";
const yamlScalars = [
  'old',
  'a b',
  "'a b'",
  '"a b"',
  '|\n  a b',
  '|-\n  a b\n  /x',
  '>-\n  a b\n  /x',
  'a b\n  /x',
  '',
  '5',
];

export const properties: Record<string, fc.IProperty<unknown>> = {
  'a YAML splice equals the JSON Patch, and is not refused': fc.property(
    yamlEdit,
    ({ data, text, steps }) => {
      const patch = steps.map(({ operation }) => ({
        ...operation,
        path: operation.path.map((key) => `/${String(key).replaceAll('/', '~1')}`).join(''),
      }));
      const result = edited(yaml, text, ...steps.map(({ change }) => change));
      same(readYaml(result), jsonPatch.applyPatch(data, patch, true, false).newDocument, result);
      if (text.includes('\r\n')) ok(!/(?<!\r)\n/.test(result), 'CRLF stays');
      if (/^\{\s*"/.test(text)) JSON.parse(result);
    },
  ),

  'an addition to YAML deletes no byte': fc.property(yamlDocument, awkwardString, ({ text }, value) => {
    const result = edited(yaml, text, setting('new', value));
    let at = 0;
    for (const character of text) ok((at = result.indexOf(character, at) + 1), result);
  }),

  'any string reads back from block YAML, and the bytes around it stay': fc.property(
    fc.constantFrom(...yamlScalars),
    awkwardString,
    (old, value) => {
      const result = edited(yaml, `${HEAD}key: ${old}${TAIL}`, setting('key', value));
      same(readYaml(result), { first: '1', key: value, last: ['z'] }, result);
      ok(result.startsWith(`${HEAD}key:`) && result.trimEnd().endsWith(TAIL.trimEnd()), result);
    },
  ),

  'any string reads back from flow YAML and JSON': fc.property(awkwardString, (value) => {
    const changes = [setting('a.0', value), inserting('a', value)];
    for (const text of ['a: [a b]', "a: ['a b']"])
      same(readYaml(edited(yaml, text, ...changes)), { a: [value, value] }, text);
    same(JSON.parse(edited(yaml, '{"a": ["a b"]}', ...changes)), { a: [value, value] }, value);
  }),

  'any string reads back from TOML, and the bytes around it stay': fc.property(
    fc.constantFrom('"x"', "'x'", '"""\nx"""'),
    awkwardString,
    (old, value) => {
      const result = edited(toml, `# head\n[t]\n  a  = ${old} # tail\n`, setting('t.a', value));
      same(getStaticTOMLValue(parseTOML(result)), { t: { a: value } }, result);
      ok(result.startsWith('# head\n[t]\n  a  = ') && result.endsWith(' # tail\n'), result);
    },
  ),

  // `npm run fuzz` has systemd itself read such files.
  'no string is refused by an environment file, and the lines around it stay': fc.property(
    fc.constantFrom('', 'a b', '"a b"', "'a b'"),
    awkwardString,
    (old, value) => {
      const result = edited(envFile, `# head\nA=${old}\nB='1'\n`, setting('A', value));
      ok(result.startsWith('# head\nA=') && result.endsWith("\nB='1'\n"), result);
    },
  ),

  "the fast path gives the library's tree, or declines": fc.property(fastPathInput, (text) => {
    const tree = readSimple(text);
    if (tree) same(tree, readAny(text), text);
  }),
};
