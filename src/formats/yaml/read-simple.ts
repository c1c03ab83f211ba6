// A fast path for the YAML that kubeadm and most people write: block maps and lists of one-line scalars and
// literal blocks. It is many times faster and smaller than the library, which reads whatever this declines,
// and gives the same tree.
import { FormatError } from '../format';
import { limits } from '../limits';
import { lineEnd, nextLineStart } from '../text';
import { resolvePlain } from './plain-scalar';
import { emptyScalar } from './tree';
import type { Collection, Member, Scalar, YamlNode } from './tree';

const UNUSUAL_BREAK = /\r(?!\n)|[\u2028\u2029]/;
const UNUSUAL_CHARACTER = /[^ -~\u00a1-\u167f\u1681-\u1fff\u2010-\u2027\u2030-\u205e\u3001-\udfff]/;
const UP_TO_CONTENT = /^ *(?=[^ #\r\n])/gm;
const REST_OF_LINE = /.*/y;
const SPACES = / */y;
const LITERAL_HEADER = /^\|(-?) *$/;
const KEY = /\w[\w./-]{0,255}:(?: +|$)/my;
const DASH = /-(?: +|$)/my;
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
  if (UNUSUAL_BREAK.test(text)) return undefined;
  const cursor = { text, line: lineFrom(text, 0), values: 0 };
  const root = readCollection(cursor, 0);
  return cursor.line ? undefined : root;
}

function lineFrom(text: string, offset: number): Line | undefined {
  const start = endOf(UP_TO_CONTENT, text, offset);
  if (start < 0) return undefined;
  let indent = 0;
  while (indent < start && text[start - indent - 1] === ' ') indent++;
  return { start, indent, end: endOf(REST_OF_LINE, text, start) };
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
  return text[offset] === '-' && endOf(DASH, text, offset) >= 0;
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
    const afterOpening = endOf(isList ? DASH : KEY, text, index);
    // A list may be indented no further than its key, so the next key ends it.
    if (afterOpening < 0) break;
    const key = isList ? undefined : text.slice(index, text.indexOf(':', index));
    const afterIndicator = index + (key?.length ?? 0) + 1;
    countValue(cursor, index);
    line.start = afterOpening;
    line.indent += afterOpening - index;

    let value: YamlNode | undefined;
    if (line.start === line.end || text[line.start] === '#') {
      const next = (cursor.line = lineFrom(text, line.end));
      const isNested =
        next && (next.indent > indent || (!isList && next.indent === indent && isDash(text, next.start)));
      value = isNested ? readCollection(cursor, depth + 1) : emptyScalar(afterIndicator);
    } else if (isList && endOf(KEY, text, line.start) >= 0) {
      value = readCollection(cursor, depth + 1);
    } else if (endOf(ONE_WORD, text, line.start) >= 0) {
      value = plainScalar(text.slice(line.start, line.end), line.start);
      cursor.line = lineFrom(text, line.end);
    } else {
      const rest = text.slice(line.start, line.end);
      const header = LITERAL_HEADER.exec(rest);
      value = header
        ? readLiteral(cursor, line.start, indent, header[1] ? '' : '\n')
        : readValue(rest, line.start);
      if (value) cursor.line = lineFrom(text, Math.max(line.end, value.end));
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
  const spacesAt = (offset: number): number => endOf(SPACES, text, offset) - offset;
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
