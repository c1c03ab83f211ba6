import { Composer, CST, isAlias, isMap, isScalar, Lexer, Parser } from 'yaml';
import type { Document, ParsedNode, Scalar as LibraryScalar, YAMLMap, YAMLSeq } from 'yaml';
import { FormatError } from '../format';
import { limits, mebibytes, tooDeep } from '../limits';
import { resolvePlain } from './plain-scalar';
import { emptyScalar } from './tree';
import type { Member, Scalar, YamlNode } from './tree';

interface Reading {
  text: string;
  /** With the number of values, and of levels, that each stands for. */
  anchors: Map<string, { node: YamlNode; size: number; height: number }>;
  values: number;
  aliased: number;
  /** The lowest level that the node being read has reached. */
  deepest: number;
}

const styles: Record<string, Scalar['style'] | undefined> = {
  QUOTE_SINGLE: 'single',
  QUOTE_DOUBLE: 'double',
  BLOCK_LITERAL: 'literal',
  BLOCK_FOLDED: 'folded',
};

/** Reads one document with the yaml library. Scalars are left as text, to be resolved as Kubernetes does. */
export function readAny(text: string): YamlNode {
  const [document, second] = compose(text);
  if (second) {
    const message = 'invalid YAML: a second document starts without a `---` line';
    throw new FormatError('syntax', second.range[0], message, 'Put one before it.');
  }
  const error = document?.errors[0];
  if (error) throw invalid(error.message, Math.min(error.pos[0], text.trimEnd().length));
  const reading = { text, anchors: new Map(), values: 0, aliased: 0, deepest: 0 };
  return convert(document?.contents ?? null, 0, 0, reading);
}

/**
 * Of text that is not YAML: whether Kubernetes may read it all the same. Its parser takes lines in brackets or quotes at
 * any indentation, a comment with no space before it, and a carriage return alone.
 */
export function mayBeTolerated(text: string): boolean {
  const { message = '', pos = [0] } = compose(text)[0]?.errors[0] ?? {};
  const closer = /(?<=in block collection.* end with a )[\]}]|(?<=^Missing closing )["']/.exec(message)?.[0];
  if (closer) return text.includes(closer, pos[0]);
  return message.startsWith('Comments must be separated') || /\r(?!\n)/.test(text);
}

/** At most two documents. */
function compose(text: string): (Document.Parsed | undefined)[] {
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, keepSourceTokens: true });
  // The library keeps an Error for each bad token, and their stack traces would fill the heap.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    const [first, second] = composer.compose(tokensOf(text), true, text.length);
    return [first, second];
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function invalid(message: string, offset: number): FormatError {
  // The library's message may quote the source, which may be a secret.
  const cause = message.replace(/(scalar|token|characters?|escape sequence)\b:? .*/s, '$1').toLowerCase();
  return new FormatError('syntax', offset, `invalid YAML: ${cause}`, 'Correct the syntax at this line.');
}

// Fed one token at a time, so that the library is stopped before it runs out of memory or stack.
function* tokensOf(text: string): Generator<CST.Token> {
  if (text.length > limits.libraryLength) throw tooLarge(0, mebibytes(limits.libraryLength));
  const parser = new Parser();
  let [count, previous] = [0, ''];
  for (const lexeme of new Lexer().lex(text)) {
    if (previous !== CST.SCALAR && lexeme.startsWith('"')) checkEscapes(lexeme, parser.offset);
    previous = lexeme;
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return;
    }
    if (++count > limits.libraryTokens) throw tooLarge(parser.offset, `${limits.libraryTokens} tokens`);
    // The stack also holds the document and a scalar.
    if (parser.stack.length > limits.depth + 2) throw tooDeep(parser.offset);
  }
  yield* parser.end();
}

/** One token may hold a million bad escapes, and the composer would keep an Error for each. */
function checkEscapes(source: string, offset: number): void {
  CST.resolveAsScalar(
    { type: 'double-quoted-scalar', source, offset, indent: 0 },
    true,
    (at, code, message) => {
      if (code === 'BAD_DQ_ESCAPE') throw invalid(message, at);
    },
  );
}

function tooLarge(offset: number, limit: string): FormatError {
  const message = `the document is larger than ${limit}, the limit for all but simple block-style YAML`;
  return new FormatError('limit', offset, message, 'Split it into several documents.');
}

function convert(node: ParsedNode | null, offset: number, depth: number, reading: Reading): YamlNode {
  if (!node) return emptyScalar(offset);
  const [start, end] = node.range;
  if (depth > limits.depth) throw tooDeep(start);
  if (isAlias(node)) return { kind: 'alias', target: follow(node.source, start, depth, reading), start, end };

  const [valuesBefore, deepestBefore] = [reading.values++, reading.deepest];
  reading.deepest = depth;
  const converted = isScalar(node)
    ? scalarOf(node, offset, reading.text)
    : collectionOf(node, depth, reading);
  const [size, height] = [reading.values - valuesBefore, reading.deepest - depth];
  if (node.anchor) reading.anchors.set(node.anchor, { node: converted, size, height });
  reading.deepest = Math.max(reading.deepest, deepestBefore);
  return converted;
}

function follow(name: string, offset: number, depth: number, reading: Reading): YamlNode {
  const anchor = reading.anchors.get(name);
  if (!anchor) {
    const message = `invalid YAML: no anchor is complete before the alias *${name}`;
    throw new FormatError('syntax', offset, message, 'Define the anchor first, or quote the value.');
  }
  reading.deepest = Math.max(reading.deepest, depth + anchor.height);
  if (reading.deepest > limits.depth) throw tooDeep(offset);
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
