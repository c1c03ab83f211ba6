import fc from 'fast-check';
import { stringify } from 'yaml';
import type { Json, JsonObject, Path } from '../../src/data';
import { inserting, removing, setting } from './editing';
import type { Change } from './editing';

export function textFrom(pieces: readonly string[], maxLength = 12): fc.Arbitrary<string> {
  return fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((parts) => parts.join(''));
}

export const awkwardString = fc.oneof(
  fc.constantFrom(
    'no',
    '0644',
    '1_000',
    '1e3',
    '~',
    'null',
    '',
    '1:30',
    '2001-01-01',
    '<<',
    '-_1',
    '/opt/bin',
  ),
  textFrom(
    [...'"\'#:$%\\`,[]{}&*!|>?-=; \t\n\r\u0007\u0085\u00a0\u2028\ufeffé😀', 'a b', '/x', ': ', ' #', '---'],
    5,
  ),
  textFrom([...'"\'#:$%\\ \n', 'a b', '/x'], 5),
);

const key = fc.constantFrom('a', 'b', 'c', 'name', 'x-y', 'k8s.io/z', 'two words');
const scalar = fc.oneof(
  fc.constantFrom<Json>(
    'v',
    '/usr/bin',
    '--a=b c',
    'one\ntwo\n',
    'one\n\n  two',
    'no',
    'a: b',
    '',
    7,
    true,
    null,
  ),
);
const mapOf = (item: fc.Arbitrary<Json>, minKeys = 0): fc.Arbitrary<JsonObject> =>
  fc.dictionary(key, item, { minKeys, maxKeys: 4, noNullPrototype: true });
const valueOf = (depth: number): fc.Arbitrary<Json> =>
  depth === 0
    ? scalar
    : fc.oneof(scalar, fc.array(valueOf(depth - 1), { maxLength: 3 }), mapOf(valueOf(depth - 1)));

/** The same data as different people would save it. */
export const yamlDocument = fc
  .record({
    data: mapOf(valueOf(3), 1).map((data): JsonObject => ({ kind: 'Pod', ...data })),
    layout: fc.constantFrom('block', 'block', 'commented', 'flow', 'json', 'compact'),
    indent: fc.constantFrom(2, 4),
    indentSeq: fc.boolean(),
    defaultStringType: fc.constantFrom('PLAIN', 'PLAIN', 'QUOTE_SINGLE', 'QUOTE_DOUBLE'),
    newline: fc.constantFrom('\n', '\r\n'),
    opening: fc.constantFrom('', '\ufeff', '---\n'),
    isTerminated: fc.boolean(),
  })
  .map(({ data, layout, newline, opening, isTerminated, ...options }) => {
    let text = /json|compact/.test(layout)
      ? `${JSON.stringify(data, null, layout === 'json' ? options.indent : 0)}\n`
      : stringify(data, {
          ...options,
          version: '1.1',
          defaultKeyType: 'PLAIN',
          aliasDuplicateObjects: false,
          collectionStyle: layout === 'flow' ? 'flow' : 'any',
        });
    if (layout === 'commented') text = text.replace(/(:|[:-] (v|7|null|\{\}|\[\]))$/gm, '$1 # note');
    return { data, text: (opening + (isTerminated ? text : text.slice(0, -1))).replaceAll('\n', newline) };
  });

function placesIn(value: Json, path: Path = []): { path: Path; value: Json }[] {
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return [
    { path, value },
    ...entries.flatMap(([name, item]) =>
      placesIn(item, [...path, Array.isArray(value) ? Number(name) : name]),
    ),
  ];
}

export interface Step {
  change: Change;
  operation: { op: 'add' | 'replace' | 'remove'; path: Path; value: Json };
}

function stepsFor(data: Json): fc.Arbitrary<Step[]> {
  const stepsAt = ({ path, value: old }: { path: Path; value: Json }, value: Json): Step[] => {
    const step = (change: Change, op: Step['operation']['op'], ...keys: Path): Step => ({
      change,
      operation: { op, path: [...path, ...keys], value },
    });
    const own =
      path.length === 0 || path[0] === 'kind'
        ? []
        : [step(setting(path, value), 'replace'), step(removing(path), 'remove')];
    if (Array.isArray(old))
      return [...own, ...[0, old.length].map((index) => step(inserting(path, value, index), 'add', index))];
    return typeof old === 'object' && old !== null
      ? [...own, step(setting([...path, 'new'], value), 'add', 'new')]
      : own;
  };
  const step = fc.tuple(fc.oneof(valueOf(2), awkwardString), fc.nat()).map(([value, choice]) => {
    const steps = placesIn(data).flatMap((place) => stepsAt(place, value));
    return steps.slice(choice % steps.length).slice(0, 1);
  });
  // One step for each top-level key, so that their order does not matter.
  return fc
    .uniqueArray(step, { minLength: 1, maxLength: 3, selector: ([first]) => first?.operation.path[0] })
    .map((steps) => steps.flat());
}

export const yamlEdit = yamlDocument.chain((document) =>
  stepsFor(document.data).map((steps) => ({ ...document, steps })),
);

const yamlLine = fc
  .tuple(
    fc.constantFrom('', '', '', ' ', '  ', '  ', '    '),
    fc.constantFrom('a: ', 'b: ', 'c:', '- ', '- a: ', '-', '', '# '),
    fc.oneof(
      fc.constantFrom(
        '',
        'x',
        '|',
        '|-',
        '|\n    x',
        '|-\n    x\n',
        '"x"',
        "'x'",
        '{}',
        '[]',
        'no',
        '0644',
        'x # c',
      ),
      textFrom([...'x1 :#-"\'\\\t|>&*!?,[]{}%\u00a0\u3000\u0085😀', '...', ': '], 3),
    ),
    fc.constantFrom('\n', '\n', '\n', '\r\n', ' \n', ''),
  )
  .map((parts) => parts.join(''));

/** Lines that are often YAML, and often nearly so. */
export const yamlLike = fc.array(yamlLine, { minLength: 1, maxLength: 5 }).map((lines) => lines.join(''));

const lineTail = fc.constantFrom('', '', '', ' ', ' # c', '  # a: "b', '\n', '\n# c', '\n      # c', '\n   ');
const simpleKey = fc.constantFrom('a', 'b', 'no', '0', '1.5', 'x-y', 'k8s.io/z', '_');
const oneLineValue = fc.oneof(
  fc.constantFrom('', '{}', '[]', '~', 'no', '0644', '-1', '1e3', '--a=b', '/x:y', '--', '---', '...', '<<'),
  textFrom([...'x1/.=#-"\'\\|>&*!?,[]{}%é😀', ' x', ':x'], 4).map((rest) => `x${rest}`),
  textFrom([..."x #:'[é", ': '], 4).map((inner) => `"${inner}"`),
  textFrom([...'x #:"\\[é', ': '], 4).map((inner) => `'${inner}'`),
);
const literalLine = textFrom([...'x #:-"|\t\u00a0😀', ': '], 3);
const indented = (lines: string[], width: number): string[] => lines.map((line) => ' '.repeat(width) + line);

/** What follows a key or a dash: the rest of its line, then the lines below. */
function blockValue(depth: number, isInMap: boolean): fc.Arbitrary<string[]> {
  const width = fc.integer({ min: 1, max: 4 });
  const scalar = fc.tuple(oneLineValue, lineTail).map(([value, tail]) => [` ${value}${tail}`]);
  const literal = fc
    .tuple(fc.constantFrom(' |', ' |-', ' | '), fc.array(literalLine, { maxLength: 3 }), width, fc.boolean())
    .map(([header, lines, by, hasGap]) => [
      header,
      ...indented(['x', ...lines, 'x'], by),
      ...(hasGap ? [''] : []),
    ]);
  if (depth === 0) return fc.oneof(scalar, scalar, literal);
  const below = fc
    .tuple(lineTail, blockCollection(depth - 1), width)
    .map(([tail, lines, by]) => [tail, ...indented(lines, by)]);
  const compact = isInMap
    ? blockList(depth - 1).map((lines) => ['', ...lines])
    : fc
        .tuple(blockMap(depth - 1), width)
        .map(([[first, ...rest], by]) => [' '.repeat(by) + first, ...indented(rest, by + 1)]);
  return fc.oneof(scalar, literal, below, compact);
}

function membersOf(indicator: fc.Arbitrary<string>, value: fc.Arbitrary<string[]>): fc.Arbitrary<string[]> {
  return fc
    .array(fc.tuple(indicator, value), { minLength: 1, maxLength: 3 })
    .map((members) => members.flatMap(([opening, [first, ...rest]]) => [opening + first, ...rest]));
}

const blockMap = (depth: number) =>
  membersOf(
    simpleKey.map((name) => `${name}:`),
    blockValue(depth, true),
  );
const blockList = (depth: number) => membersOf(fc.constant('-'), blockValue(depth, false));
const blockCollection = (depth: number) => fc.oneof(blockMap(depth), blockList(depth));

/** Block YAML of the kind that the fast path is for, in every layout. */
const blockYaml = fc
  .tuple(
    blockCollection(2),
    fc.constantFrom(0, 0, 2),
    fc.constantFrom('\n', '\r\n'),
    fc.constantFrom('\n', ''),
  )
  .map(([lines, margin, newline, end]) =>
    (indented(lines, margin).join('\n') + end).replaceAll('\n', newline),
  );

/** One slip away from it, which is where the fast path must know to decline. */
const mistypedYaml = fc
  .tuple(
    blockYaml,
    fc.nat(),
    fc.nat(2),
    fc.constantFrom('', ...' \t\n\r:#-"\'|>&*!?[{%\0\u0085\u00a0\ufeff', ': ', '- '),
  )
  .map(([text, place, removed, typed]) => {
    const characters = [...text];
    characters.splice(place % (characters.length + 1), removed, typed);
    return characters.join('');
  });

export const fastPathInput = fc.oneof(
  { arbitrary: blockYaml, weight: 12 },
  { arbitrary: mistypedYaml, weight: 6 },
  { arbitrary: yamlLike, weight: 2 },
  { arbitrary: yamlDocument.map(({ text }) => text), weight: 1 },
);
