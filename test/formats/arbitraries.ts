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
