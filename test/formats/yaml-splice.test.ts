import { child, rootOf, set } from '../../src/formats/field';
import { rewrite } from '../../src/formats/rewrite';
import { prospectiveDocument } from '../../src/formats/source';
import { toml } from '../../src/formats/toml';
import { yaml } from '../../src/formats/yaml';
import { edited, embedded, failureOf, inserting, removing, rootIn, setting, sourceOf } from './editing';
import type { Change } from './editing';

const cases: [string, string, Change[], string][] = [
  [
    'comments and spacing stay',
    '# a\na:   old  # b\n\n# c\n',
    [setting('a', '/new')],
    '# a\na:   /new  # b\n\n# c\n',
  ],
  ['quotes stay', `a: 'x'\nb: "x"\n`, [setting('a', "it's"), setting('b', 'y')], `a: 'it''s'\nb: "y"\n`],
  [
    'a string that looks like something else is quoted',
    'a: x\nb: x\nc: x\n',
    [setting('a', 'no'), setting('b', '0644'), setting('c', '-_1')],
    'a: "no"\nb: "0644"\nc: "-_1"\n',
  ],
  [
    'other scalars keep their source',
    'a: 0644\nb: yes\nc: x\n',
    [setting('c', 'z')],
    'a: 0644\nb: yes\nc: z\n',
  ],
  ['an equal value changes nothing', 'a: 0644\n', [setting('a', 420)], 'a: 0644\n'],
  ['CRLF after an LF is followed', '#\na:\r\n- p\r\n', [inserting('a', 'q')], '#\na:\r\n- p\r\n- q\r\n'],
  ['LF after a CRLF is followed', 'z: 1\r\na: {}\n', [setting('a.b', 2)], 'z: 1\r\na:\n  b: 2\n'],
  ['CRLF is followed', 'a:\r\n  b: 1\r\n', [setting('a.c.d', 2)], 'a:\r\n  b: 1\r\n  c:\r\n    d: 2\r\n'],
  ['a byte order mark stays', '\ufeffa: 1\n', [setting('b', 2)], '\ufeffa: 1\nb: 2\n'],
  ['a missing final newline stays missing', 'a: 1', [setting('b', 2)], 'a: 1\nb: 2'],
  ['four spaces are followed', 'a:\n    b: 1\n', [setting('c.d', 2)], 'a:\n    b: 1\nc:\n    d: 2\n'],
  [
    'indented lists are followed',
    'a:\n  - x\n',
    [inserting('b', { c: 1, d: 2 })],
    'a:\n  - x\nb:\n  - c: 1\n    d: 2\n',
  ],
  ['a new item is quoted like its neighbours', 'a:\n- "x"\n', [inserting('a', 'z')], 'a:\n- "x"\n- "z"\n'],
  [
    'an item keeps the comment above it',
    'a:\n- p\n# r\n- r\n',
    [inserting('a', 'q', 1)],
    'a:\n- p\n- q\n# r\n- r\n',
  ],
  [
    'insertions keep their order',
    'a:\n- r\n',
    [inserting('a', 'p', 0), inserting('a', 'q', 0), inserting('a', 's')],
    'a:\n- p\n- q\n- r\n- s\n',
  ],
  [
    'sorted keys stay sorted',
    'a: 1\nb: 1\nd: 1\ne: 1\n',
    [setting('c', 2)],
    'a: 1\nb: 1\nc: 2\nd: 1\ne: 1\n',
  ],
  [
    'flow style stays',
    'a: {b: 1}\nc: [p, q]\n',
    [setting('a.d', 'x,z'), inserting('c', 'r')],
    'a: {b: 1, d: "x,z"}\nc: [p, q, r]\n',
  ],
  [
    'an empty map becomes a block',
    'a: {} # c\n',
    [setting('a.b', 1), inserting('a.c', 'x')],
    'a: # c\n  b: 1\n  c:\n  - x\n',
  ],
  [
    'null parents are filled',
    'a:\nb: null\nc: []\n',
    [setting('a.k', 1), setting('b.k', 1), inserting('c', 1)],
    'a:\n  k: 1\nb:\n  k: 1\nc:\n- 1\n',
  ],
  [
    'pretty JSON stays JSON',
    '{\n\t"a": 1\n}\n',
    [setting('b.c', 'x')],
    '{\n\t"a": 1,\n\t"b": {\n\t\t"c": "x"\n\t}\n}\n',
  ],
  [
    'compact JSON stays on its line',
    '{"a":["p","q"],"b":"x"}',
    [inserting('a', 'r'), setting('b', 'z')],
    '{"a":["p","q","r"],"b":"z"}',
  ],
  [
    'two removals leave no comma in JSON',
    '{\n "a": 1,\n "b": 2,\n "c": 3\n}',
    [removing('b'), removing('c')],
    '{\n "a": 1\n}',
  ],
  ['a tab is escaped in JSON', '{"a": "p q"}', [setting('a', 'p q\tr')], '{"a": "p q\\tr"}'],
  [
    'a removal takes its lines',
    'a:\n- p # c\n- k: 1\n  l: 2\n- r\n',
    [removing('a.0'), removing('a.1')],
    'a:\n- r\n',
  ],
  ['the key beside a dash is removed', '- k: 1\n  l: 2\n', [removing('0.k')], '- l: 2\n'],
  [
    'an emptied list stays a list',
    'a:\n- p\n- q\nb: 1\n',
    [removing('a.0'), removing('a.1')],
    'a: []\nb: 1\n',
  ],
  ['the last line is removed', 'a: 1\r\nb: 2', [removing('b')], 'a: 1'],
  ['the last of two equal keys is edited', 'a: p\na: q\n', [setting('a', 'r')], 'a: p\na: r\n'],
  [
    'an edit beside an anchor is made',
    'a: &x {k: 1}\nb:\n  <<: *x\n  l: 1\n',
    [setting('b.l', 2)],
    'a: &x {k: 1}\nb:\n  <<: *x\n  l: 2\n',
  ],
  ['an unused anchor is no obstacle', 'a: &x\n  k: 1\n', [setting('a.k', 2)], 'a: &x\n  k: 2\n'],
  ['an alias itself may be replaced', 'a: &x p\nb: *x\n', [setting('b', 'q')], 'a: &x p\nb: q\n'],
  [
    'a folded command keeps its folds',
    'a:\n- >-\n  run --x=1\n  --z=2\n',
    [setting('a.0', 'run --x=3 --z=2')],
    'a:\n- >-\n  run --x=3\n  --z=2\n',
  ],
  [
    'a literal block takes no control character',
    'a: |\n  p\n',
    [setting('a', 'p\u0085\n')],
    'a: "p\\u0085\\n"\n',
  ],
];

test.each(cases)('%s', (_, before, changes, after) => {
  expect(edited(yaml, before, ...changes)).toBe(after);
});

test.each<[string, string, Change, string, number]>([
  ['through an anchor', 'a: &x\n  k: 1\nb: *x\n', setting('a.k', 2), 'shared-anchor', 2],
  ['of an anchored value', 'a: &x p\nb: *x\n', setting('a', 'q'), 'shared-anchor', 1],
  ['through an alias', 'a: &x\n  k: 1\nb: *x\n', setting('b.k', 2), 'shared-anchor', 3],
  ['of a merged key', 'a: &x\n  k: 1\nb:\n  <<: *x\n', setting('b.k', 2), 'shared-anchor', 4],
  ['that would uncover an earlier key', 'a: p\na: q\n', removing('a'), 'unsafe-edit', 2],
  ['below a scalar', 'a: 1\nb: x\n', setting('b.k', 1), 'syntax', 2],
  ['that takes a map for a list', 'a: {k: 1}\n', inserting('a', 1), 'syntax', 1],
])('an edit %s is refused', (_, text, change, code, line) => {
  expect(failureOf(() => edited(yaml, text, change))).toMatchObject({
    code,
    location: { file: 'input', line },
  });
});

describe('a stream', () => {
  test('changes only in the edited document, and reports its patch', () => {
    const source = sourceOf(yaml, '# head\n---\na: 1\n---\n--- # two\na/b: 1\n---\n');
    expect(rewrite([setting('a/b', 2)(rootIn(source, 1))])).toMatchObject([
      {
        text: '# head\n---\na: 1\n---\n--- # two\na/b: 2\n---\n',
        patches: [{ document: 1, patch: [{ op: 'replace', path: '/a~1b', value: 2 }] }],
      },
    ]);
  });

  test.each([
    ['a: 1\n', 'a: 1\n---\nkind: K\nb: 2\n'],
    ['a: 1\r\n---\r\n', 'a: 1\r\n---\r\nkind: K\r\nb: 2\r\n'],
    ['a: 1', 'a: 1\n---\nkind: K\nb: 2'],
    ['{"a": 1}\n', '{"a": 1}\n---\n{\n  "kind": "K",\n  "b": 2\n}\n'],
  ])('gains a document after %j', (before, after) => {
    const root = rootOf(prospectiveDocument(sourceOf(yaml, before), { kind: 'K' }));
    expect(rewrite([set(child(root, 'b'), 2)])[0]?.text).toBe(after);
  });
});

test.each([
  [
    'a literal block',
    yaml,
    'k: |\n    a: 1 # c\n\n    z: 1\nl: 1\n',
    'k: |\n    a: 2 # c\n\n    z: 1\n    b: 3\nl: 1\n',
  ],
  [
    'a stripped block with CRLF',
    yaml,
    'k: |-\r\n  a: 1\r\nl: 1\r\n',
    'k: |-\r\n  a: 2\r\n  b: 3\r\nl: 1\r\n',
  ],
  ['a block with a commented header', yaml, 'k: | # c\n  a: 1\n', 'k: | # c\n  a: 2\n  b: 3\n'],
  ['a JSON string', yaml, '{"k": "a: 1\\n"}', '{"k": "a: 2\\nb: 3\\n"}'],
  ['a block of TOML', toml, 'k: |\n  a = 1\n', 'k: |\n  a = 2\n  b = 3\n'],
])('a document in %s is edited through its parent', (_, format, before, after) => {
  const inner = rootIn(embedded(format, child(rootIn(sourceOf(yaml, before)), 'k')));
  expect(rewrite([setting('a', 2)(inner), setting('b', 3)(inner)]).map(({ text }) => text)).toEqual([after]);
});

test('the number of parses does not grow with the number of edited items', () => {
  const parse = jest.fn(yaml.parse);
  const changes = Array.from({ length: 50 }, (_, index) => [
    setting([index, 'a', 'b'], 1),
    setting([index, 'a', 'c'], 2),
  ]);
  expect(edited({ ...yaml, parse }, '- a: {}\n'.repeat(50), ...changes.flat())).toBe(
    '- a:\n    b: 1\n    c: 2\n'.repeat(50),
  );
  expect(parse.mock.calls.length).toBeLessThanOrEqual(4);
});
