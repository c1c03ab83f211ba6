import { child } from '../../src/formats/field';
import { locationOf, parseDocuments } from '../../src/formats/source';
import { decode } from '../../src/formats/text';
import { yaml } from '../../src/formats/yaml';
import { readSimple } from '../../src/formats/yaml/read-simple';
import { embedded, failureOf, rootIn, sourceOf } from './editing';

test.each([
  ['[y, n, yes, No, ON, off]', [true, false, true, false, true, false]],
  ['[0644, 0o17, 1_000, 0x1F, 24, -1.5]', [420, 15, 1000, 31, 24, -1.5]],
  ['[1:30, 2001-01-01, "no", !!str 5, 1.2.3, 1e999]', ['1:30', '2001-01-01', 'no', '5', '1.2.3', '1e999']],
  ['a: ~\nb:\n', { a: null, b: null }],
  ['a: {k: 1}\na: {l: 2}\n', { a: { l: 2 } }],
  [
    '- &x {k: 1, l: 1}\n- {k: 2, <<: *x, l: 2}\n',
    [
      { k: 1, l: 1 },
      { k: 1, l: 2 },
    ],
  ],
  ['a: "{{ b }}"\n', { a: '{{ b }}' }],
  [`a: ["${'['.repeat(1000)}"]`, { a: ['['.repeat(1000)] }],
])('scalars and keys mean what they do to Kubernetes (%#)', (text, data) => {
  expect(yaml.parse(text).data).toEqual(data);
});

test('the fast path reads a literal block, whatever it holds', () => {
  expect(readSimple('a: |\n  p\t😀\n\n   # q\n\nb: 1\n')).toMatchObject({
    members: [{ value: { value: 'p\t😀\n\n # q\n' } }, { key: 'b' }],
  });
});

const nested = (depth: number, inner = ''): string => '['.repeat(depth) + inner + ']'.repeat(depth);
const laughs = Array.from(
  { length: 9 },
  (_, level) => `- &a${level + 1} [${`*a${level},`.repeat(9)}]\n`,
).join('');

test.each([
  ['a tab as indentation', 'a:\n\tb: 1\n', 'syntax', 2],
  ['an unknown alias', 'a: 1\n---\nb: *x\n', 'syntax', 3],
  ['an alias inside its anchor', 'a: &x [*x]\n', 'syntax', 1],
  ['a document with no marker', 'a: 1\n...\nb: 1\n', 'syntax', 3],
  ['a Helm template', 'a: 1\nb: {{ .Values.b }}\n', 'template', 2],
  ['a Jinja template', 'a: 1\n{% if b %}\nb: 1\n{% endif %}\n', 'template', 2],
  ['deep brackets', nested(100_000), 'limit', 1],
  ['deep dashes', `${'- '.repeat(100_000)}x`, 'limit', 1],
  ['depth through an alias', `- &x ${nested(150)}\n- ${nested(150, '*x')}\n`, 'limit', 2],
  ['aliases that multiply', `- &a0 x\n${laughs}`, 'limit', 7],
  ['a document over 16 MiB', `a: ${'x'.repeat(17 << 20)}`, 'limit', 1],
  ['JSON over 3 MiB', `["${'x'.repeat(3 << 20)}"]`, 'limit', 1],
  ['too many values', '- a\n'.repeat(500_001), 'limit', 500_001],
  ['too many documents', '---\n'.repeat(200_001), 'limit', 200_001],
])('%s is refused at its line', (_, text, code, line) => {
  expect(failureOf(() => parseDocuments(sourceOf(yaml, text)))).toMatchObject({
    code,
    location: { file: 'input', line },
  });
});

describe('a location', () => {
  test.each([
    ['a:\r\n  b: x\r\n', 2, 6, '  b: ***'],
    ['\ufeffa: {b: x}\n', 1, 8, 'a: ***'],
    [`${'# comment\n'.repeat(1000)}a:\n  b: /x`, 1002, 6, '  b: /x'],
    ['a: {token: hunter2, b: x}', 1, 24, 'a: ***'],
  ])('has a line, a column and an excerpt (%#)', (text, line, column, excerpt) => {
    expect(locationOf(child(rootIn(sourceOf(yaml, text)), 'a', 'b'))).toEqual({
      file: 'input',
      line,
      column,
      excerpt,
    });
  });

  const inner = () => embedded(yaml, child(rootIn(sourceOf(yaml, 'k: |\n  a: 1\n  b: x\n')), 'k'));

  test('in an embedded document is one in the outer file', () => {
    expect(locationOf(child(rootIn(inner()), 'b'))).toEqual({
      file: 'input',
      line: 3,
      column: 6,
      excerpt: '  b: ***',
    });
  });

  test('in a confidential source has no excerpt', () => {
    const root = rootIn({ ...inner(), isConfidential: true });
    expect(locationOf(child(root, 'b'))).toEqual({ file: 'input', line: 3, column: 6 });
  });
});

test.each([
  ['UTF-16', Buffer.from('\ufeffa: 1\n', 'utf16le'), 1],
  ['Latin-1', Buffer.from('a: 1\nb: é\n', 'latin1'), 2],
  ['a zero byte', Buffer.from('a: 1\n\nb: \0'), 3],
])('%s is not taken for text', (_, bytes, line) => {
  expect(failureOf(() => decode(bytes, 'input'))).toMatchObject({ code: 'encoding', location: { line } });
});

test('a file whose lines end in a carriage return is not taken for one long comment', () => {
  const source = sourceOf(yaml, '# What is audited.\rkind: Policy\r');
  expect(() => parseDocuments(source)).toThrow('its lines end in a carriage return alone');
});
