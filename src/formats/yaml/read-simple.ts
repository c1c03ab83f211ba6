// A fast path for the YAML that kubeadm and most people write: block maps and lists of one-line scalars and
// literal blocks. It is many times faster and smaller than the library, which reads whatever this declines,
// and gives the same tree.
import { FormatError } from '../format';
import { limits } from '../limits';
import { lineEnd, nextLineStart } from '../text';
import { resolvePlain } from './plain-scalar';
import { emptyScalar } from './tree';
import type { Collection, Member, Scalar, YamlNode } from './tree';

const LONE_RETURN = /\r(?!\n)/;
const UNUSUAL_CHARACTER = /[^ -~\u00a1-\u167f\u1681-\u1fff\u2010-\u2027\u2030-\u205e\u3001-\udfff]/;
const LITERAL_HEADER = /^\|(-?) *$/;
const KEY = /\w[\w./-]*:(?: +|$)/my;
const LONGEST_KEY = 256;
// Most values are a name, a path or a flag, with nothing after it.
const ONE_WORD = /(?:[\w/]|--)[!-~]*(?<!:)$/my;
const QUOTED_OR_EMPTY = /^("[^"\\]*"|'[^']*'|\{\}|\[\])(?: +#.*| *)$/;
const NOT_PLAIN = /^(?:[?:,[\]{}&*!|>'"%@`]|-(?: |$))|:(?: |$)/;

interface Line {
  /** Of what is still unread: a dash is consumed by moving both of these past it. */
  start: number;
  indent: number;
  end: number;
}

interface Cursor {
  text: string;
  line: Line | undefined;
  values: number;
}

export function readSimple(text: string): YamlNode | undefined {
  if (hasUnusualBreak(text)) return undefined;
  const cursor = { text, line: lineFrom(text, 0), values: 0 };
  const root = readCollection(cursor, 0);
  return cursor.line ? undefined : root;
}

function hasUnusualBreak(text: string): boolean {
  return (
    text.includes('\u2028') || text.includes('\u2029') || (text.includes('\r') && LONE_RETURN.test(text))
  );
}

/** The first line with content, from the one that begins at `offset`. */
function lineFrom(text: string, offset: number): Line | undefined {
  for (let at = offset; at < text.length; at = nextLineStart(text, at)) {
    const start = afterSpaces(text, at);
    const end = lineEnd(text, start);
    if (start < end && text[start] !== '#') return { start, indent: start - at, end };
  }
  return undefined;
}

function lineAfter(text: string, offset: number): Line | undefined {
  return lineFrom(text, text[offset] === '\n' ? offset + 1 : nextLineStart(text, offset));
}

function afterSpaces(text: string, offset: number): number {
  let at = offset;
  while (at < text.length && text[at] === ' ') at++;
  return at;
}

function countValue(cursor: Cursor, offset: number): void {
  if (++cursor.values <= limits.documentValues) return;
  const message = `the document has more than ${limits.documentValues} values`;
  throw new FormatError('limit', offset, message, 'Split it into several documents.');
}

/** Where the match ends, or -1. Unlike `exec`, it allocates nothing. */
function endOf(pattern: RegExp, text: string, offset: number): number {
  pattern.lastIndex = offset;
  return pattern.test(text) ? pattern.lastIndex : -1;
}

function isDash(text: string, offset: number): boolean {
  return text[offset] === '-' && ' \r\n'.includes(text.charAt(offset + 1));
}

/** Past a dash or a key, and the spaces that follow it; or -1. */
function afterOpening(text: string, offset: number, isList: boolean): number {
  if (isList) return isDash(text, offset) ? afterSpaces(text, offset + 1) : -1;
  return text[offset] === '-' ? -1 : endOf(KEY, text, offset);
}

function readCollection(cursor: Cursor, depth: number): Collection | undefined {
  const { text, line: first } = cursor;
  if (!first || depth >= limits.depth) return undefined;
  const { start, indent } = first;
  const isList = isDash(text, start);
  const members: Member[] = [];

  for (let line: Line | undefined = first; line && line.indent >= indent; line = cursor.line) {
    if (line.indent > indent) return undefined;
    const index = line.start;
    const valueStart = afterOpening(text, index, isList);
    // A list may be indented no further than its key, so the next key ends it.
    if (valueStart < 0) break;
    const key = isList ? undefined : text.slice(index, text.indexOf(':', index));
    if (key && key.length > LONGEST_KEY) return undefined;
    const afterIndicator = index + (key?.length ?? 0) + 1;
    countValue(cursor, index);
    line.start = valueStart;
    line.indent += valueStart - index;

    let value: YamlNode | undefined;
    if (line.start === line.end || text[line.start] === '#') {
      const next = (cursor.line = lineAfter(text, line.end));
      const isNested =
        next && (next.indent > indent || (!isList && next.indent === indent && isDash(text, next.start)));
      value = isNested ? readCollection(cursor, depth + 1) : emptyScalar(afterIndicator);
    } else if (isList && afterOpening(text, line.start, false) >= 0) {
      value = readCollection(cursor, depth + 1);
    } else if (endOf(ONE_WORD, text, line.start) >= 0) {
      value = plainScalar(text.slice(line.start, line.end), line.start);
      cursor.line = lineAfter(text, line.end);
    } else {
      const rest = text.slice(line.start, line.end);
      const header = LITERAL_HEADER.exec(rest);
      value = header
        ? readLiteral(cursor, line.start, indent, header[1] ? '' : '\n')
        : readValue(rest, line.start);
      if (value) cursor.line = lineAfter(text, Math.max(line.end, value.end));
    }
    if (!value) return undefined;
    members.push(
      key === undefined
        ? { start: index, afterIndicator, value }
        : { start: index, key, afterIndicator, value },
    );
  }
  const last = members.at(-1);
  if (!last) return undefined;
  // A copy drops the spare room of a grown array, which is most of a short one.
  return {
    kind: isList ? 'list' : 'map',
    isFlow: false,
    members: members.slice(),
    start,
    end: last.value.end,
  };
}

function readLiteral(cursor: Cursor, start: number, margin: number, ending: string): Scalar | undefined {
  const { text } = cursor;
  const spacesAt = (offset: number): number => afterSpaces(text, offset) - offset;
  const first = nextLineStart(text, start);
  const indent = spacesAt(first);
  const lines: string[] = [];
  let [end, length] = [start, 0];
  for (let at = first; at < text.length; at = nextLineStart(text, at)) {
    const [spaces, stop] = [spacesAt(at), lineEnd(text, at)];
    const isBlank = at + spaces === stop;
    if (spaces < indent && text[at + spaces] === '\t') return undefined;
    if (spaces < indent && !isBlank) break;
    if (at === first && (isBlank || indent <= margin)) return undefined;
    countValue(cursor, at);
    lines.push(text.slice(at + indent, stop));
    if (!isBlank || spaces > indent) [end, length] = [stop, lines.length];
  }
  // White space at the end is content or not by rules that are left to the library.
  if (!lines[length - 1]?.trim()) return undefined;
  return { kind: 'scalar', value: lines.slice(0, length).join('\n') + ending, style: 'literal', start, end };
}

function readValue(rest: string, start: number): YamlNode | undefined {
  if (UNUSUAL_CHARACTER.test(rest)) return undefined;
  const delimited = QUOTED_OR_EMPTY.exec(rest)?.[1];
  if (delimited) {
    const end = start + delimited.length;
    if (delimited === '{}') return { kind: 'map', isFlow: true, members: [], start, end };
    if (delimited === '[]') return { kind: 'list', isFlow: true, members: [], start, end };
    const style = delimited.startsWith('"') ? 'double' : 'single';
    return { kind: 'scalar', value: delimited.slice(1, -1), style, start, end };
  }
  const comment = rest.indexOf(' #');
  const source = (comment < 0 ? rest : rest.slice(0, comment)).trimEnd();
  return NOT_PLAIN.test(source) ? undefined : plainScalar(source, start);
}

function plainScalar(source: string, start: number): Scalar {
  return { kind: 'scalar', value: resolvePlain(source), style: 'plain', start, end: start + source.length };
}
