import { CST, isAlias, isMap, isScalar, parseDocument } from 'yaml';
import type { ParsedNode, Scalar as LibraryScalar, YAMLMap, YAMLSeq } from 'yaml';
import { FormatError } from '../format';
import { limits } from '../limits';
import { resolvePlain } from './plain-scalar';
import { emptyScalar } from './tree';
import type { Member, Scalar, YamlNode } from './tree';

interface Reading {
  text: string;
  /** With the number of values that each stands for. */
  anchors: Map<string, { node: YamlNode; size: number }>;
  values: number;
  aliased: number;
}

const styles: Record<string, Scalar['style'] | undefined> = {
  QUOTE_SINGLE: 'single',
  QUOTE_DOUBLE: 'double',
  BLOCK_LITERAL: 'literal',
  BLOCK_FOLDED: 'folded',
};

/** Reads one document with the yaml library. Scalars are left as text, to be resolved as Kubernetes does. */
export function readAny(text: string): YamlNode {
  refuseDeepBrackets(text);
  const options = { schema: 'failsafe', uniqueKeys: false, keepSourceTokens: true, prettyErrors: false };
  const { contents, errors } = parseDocument(text, { ...options, logLevel: 'silent' });
  const [error] = errors;
  if (error?.code === 'RESOURCE_EXHAUSTION') throw tooDeep(error.pos[0]);
  if (error) {
    // The library's message may quote the source, which may be a secret.
    const cause = error.message.replace(/(scalar|token|characters?|sequence)\b:? .*/s, '$1').toLowerCase();
    throw new FormatError(
      'syntax',
      error.pos[0],
      `invalid YAML: ${cause}`,
      'Correct the syntax at this line.',
    );
  }
  return convert(contents, 0, 0, { text, anchors: new Map(), values: 0, aliased: 0 });
}

// The library would spend seconds and gigabytes on such a run before it gave up.
function refuseDeepBrackets(text: string): void {
  const run = new RegExp(String.raw`(?:[[{]\s{0,80}(?:"?\w{1,40}"?: ?)?|- ){${limits.depth * 5}}`).exec(text);
  if (run) throw tooDeep(run.index);
}

function tooDeep(offset: number): FormatError {
  const message = `the document is nested more than ${limits.depth} levels deep`;
  return new FormatError('limit', offset, message, 'Flatten it, or leave the file out.');
}

function convert(node: ParsedNode | null, offset: number, depth: number, reading: Reading): YamlNode {
  if (!node) return emptyScalar(offset);
  const [start, end] = node.range;
  if (depth > limits.depth) throw tooDeep(start);
  if (isAlias(node)) return { kind: 'alias', target: follow(node.source, start, reading), start, end };

  const valuesBefore = reading.values++;
  const converted = isScalar(node)
    ? scalarOf(node, offset, reading.text)
    : collectionOf(node, depth, reading);
  if (node.anchor) reading.anchors.set(node.anchor, { node: converted, size: reading.values - valuesBefore });
  return converted;
}

function follow(name: string, offset: number, reading: Reading): YamlNode {
  const anchor = reading.anchors.get(name);
  if (!anchor) {
    const message = `invalid YAML: no anchor is complete before the alias *${name}`;
    throw new FormatError('syntax', offset, message, 'Define the anchor first, or quote the value.');
  }
  reading.values += anchor.size;
  reading.aliased += anchor.size;
  if (reading.aliased > limits.aliasExpansion) {
    const message = `the document's aliases expand to more than ${limits.aliasExpansion} values`;
    throw new FormatError('limit', offset, message, 'Use fewer nested aliases.');
  }
  anchor.node.isShared = true;
  return anchor.node;
}

function scalarOf(node: LibraryScalar.Parsed, offset: number, text: string): Scalar {
  const [start, end] = node.range;
  const style = styles[node.type ?? ''] ?? 'plain';
  if (start === end) return emptyScalar(offset);
  const value = style === 'plain' && !node.tag?.endsWith(':str') ? resolvePlain(node.source) : node.source;
  if (style !== 'literal' && style !== 'folded') return { kind: 'scalar', value, style, start, end };
  // A block's range takes in the line break that ends it.
  const lineBreak = /\r?\n$/.exec(text.slice(end - 2, end))?.[0] ?? '';
  return { kind: 'scalar', value, style, start, end: end - lineBreak.length };
}

function collectionOf(node: YAMLMap.Parsed | YAMLSeq.Parsed, depth: number, reading: Reading): YamlNode {
  const isFlow = node.flow ?? false;
  const members = isMap(node) ? entriesOf(node, depth, reading) : itemsOf(node, depth, reading);
  const start = isFlow ? node.range[0] : (members[0]?.start ?? node.range[0]);
  const end = isFlow ? node.range[1] : (members.at(-1)?.value.end ?? start);
  return { kind: isMap(node) ? 'map' : 'list', isFlow, members, start, end };
}

function entriesOf(map: YAMLMap.Parsed, depth: number, reading: Reading): Member[] {
  return map.items.map(({ key, value, srcToken }) => {
    const name = convert(key, map.range[0], depth + 1, reading);
    const named = name.kind === 'alias' ? name.target : name;
    if (named.kind !== 'scalar') {
      throw new FormatError('syntax', name.start, 'invalid YAML: a key is not text', 'Quote the value.');
    }
    const colon = srcToken?.sep?.find(({ type }) => type === 'map-value-ind');
    const afterIndicator = colon ? colon.offset + 1 : name.end;
    return {
      start: name.start,
      key: isScalar(key) ? key.source : String(named.value),
      afterIndicator,
      value: convert(value, afterIndicator, depth + 1, reading),
    };
  });
}

function itemsOf(list: YAMLSeq.Parsed, depth: number, reading: Reading): Member[] {
  const tokens = !list.flow && CST.isCollection(list.srcToken) ? list.srcToken.items : [];
  const dashes = tokens.flatMap(({ start }) => start.filter(({ type }) => type === 'seq-item-ind'));
  return list.items.map((item, index) => {
    const dash = dashes[index]?.offset;
    const afterIndicator = dash === undefined ? item.range[0] : dash + 1;
    return {
      start: dash ?? afterIndicator,
      afterIndicator,
      value: convert(item, afterIndicator, depth + 1, reading),
    };
  });
}
