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
// YAML bounds the length of such a key, so a long one is left to the library.
const KEY = /\w[\w./-]{0,255}:(?= |$)/my;
// Most values are a name, a path or a flag, with nothing after it.
const ONE_WORD = /(?:[\w/]|--)[!-~]*(?<!:)$/my;
const QUOTED_OR_EMPTY = /^("[^"\\]*"|'[^']*'|\{\}|\[\])(?: +#.*| *)$/;
const NOT_PLAIN = /^(?:[?:,[\]{}&*!|>'"%@`]|-(?: |$))|:(?: |$)/;
const LINE_FEED = 0x0a;
const RETURN = 0x0d;
const SPACE = 0x20;
const HASH = 0x23;
const DASH = 0x2d;
const PAST_THE_END = -1;

interface Cursor {
  text: string;
  /** The next thing to read, and its column. `PAST_THE_END` is left of every column, and so closes all. */
  at: number;
  column: number;
  values: number;
  /** A stack that the open collections share. `splice` gives each its own, in an array with no spare room. */
  members: Member[];
}

export function readSimple(text: string): YamlNode | undefined {
  if (hasUnusualBreak(text)) return undefined;
  const cursor = { text, at: 0, column: 0, values: 0, members: [] };
  findContent(cursor, 0);
  const root = readCollection(cursor, 0);
  return cursor.column === PAST_THE_END ? root : undefined;
}

function hasUnusualBreak(text: string): boolean {
  return (
    text.includes('\u2028') || text.includes('\u2029') || (text.includes('\r') && LONE_RETURN.test(text))
  );
}

/** Moves to the first line with content, from the one that begins at `offset`. */
function findContent(cursor: Cursor, offset: number): void {
  const { text } = cursor;
  for (let line = offset; line < text.length; line = nextLineStart(text, line)) {
    const at = afterSpaces(text, line);
    if (isLineSpent(text, at)) continue;
    cursor.at = at;
    cursor.column = at - line;
    return;
  }
  cursor.column = PAST_THE_END;
}

function leaveLine(cursor: Cursor, offset: number): void {
  const { text } = cursor;
  findContent(cursor, text.charCodeAt(offset) === LINE_FEED ? offset + 1 : nextLineStart(text, offset));
}

/** Only a comment is left on it, if anything. */
function isLineSpent(text: string, offset: number): boolean {
  const code = offset < text.length ? text.charCodeAt(offset) : LINE_FEED;
  return code === LINE_FEED || code === RETURN || code === HASH;
}

function afterSpaces(text: string, offset: number): number {
  let at = offset;
  while (at < text.length && text.charCodeAt(at) === SPACE) at++;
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
  if (text.charCodeAt(offset) !== DASH) return false;
  const next = offset + 1 < text.length ? text.charCodeAt(offset + 1) : LINE_FEED;
  return next === SPACE || next === LINE_FEED || next === RETURN;
}

function readCollection(cursor: Cursor, depth: number): Collection | undefined {
  const { text, at: start, column: indent, members } = cursor;
  if (indent === PAST_THE_END || depth >= limits.depth) return undefined;
  const isList = isDash(text, start);
  const first = members.length;
  let end = start;

  while (cursor.column >= indent) {
    if (cursor.column > indent) return undefined;
    const index = cursor.at;
    const afterIndicator = isList ? (isDash(text, index) ? index + 1 : -1) : endOf(KEY, text, index);
    // A list may be indented no further than its key, so the next key ends it.
    if (afterIndicator < 0) break;
    countValue(cursor, index);
    const at = afterSpaces(text, afterIndicator);

    let value: YamlNode | undefined;
    const wordEnd = endOf(ONE_WORD, text, at);
    if (wordEnd >= 0) {
      value = plainScalar(text.slice(at, wordEnd), at);
      leaveLine(cursor, wordEnd);
    } else if (isLineSpent(text, at)) {
      leaveLine(cursor, at);
      const isNested =
        cursor.column > indent || (!isList && cursor.column === indent && isDash(text, cursor.at));
      value = isNested ? readCollection(cursor, depth + 1) : emptyScalar(afterIndicator);
    } else if (isList && endOf(KEY, text, at) >= 0) {
      cursor.at = at;
      cursor.column += at - index;
      value = readCollection(cursor, depth + 1);
    } else {
      const rest = text.slice(at, lineEnd(text, at));
      const header = LITERAL_HEADER.exec(rest);
      value = header ? readLiteral(cursor, at, indent, header[1] ? '' : '\n') : readValue(rest, at);
      if (value) leaveLine(cursor, value.end);
    }
    if (!value) return undefined;
    end = value.end;
    members.push(
      isList
        ? { start: index, afterIndicator, value }
        : { start: index, key: text.slice(index, afterIndicator - 1), afterIndicator, value },
    );
  }
  if (members.length === first) return undefined;
  return { kind: isList ? 'list' : 'map', isFlow: false, members: members.splice(first), start, end };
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
