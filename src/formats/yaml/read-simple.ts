// A fast path for the YAML that kubeadm and most people write: block maps and lists of one-line scalars. It
// is many times faster than the library, which reads whatever this declines, and gives the same tree.
import { limits } from '../limits';
import { resolvePlain } from './plain-scalar';
import { emptyScalar } from './tree';
import type { Collection, Member, YamlNode } from './tree';

const UNUSUAL_CHARACTER = /[^\n\r -~\u00a1-\u2027\u2030-\ud7ff]|\r(?!\n)/;
const LINE = /^( *)[^ #\r\n].*/gm;
const KEY = /(\w[\w./-]{0,255}):(?: +|$)/my;
const DASH = /-(?: +|$)/my;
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
  lines: Line[];
  at: number;
}

export function readSimple(text: string): YamlNode | undefined {
  if (UNUSUAL_CHARACTER.test(text)) return undefined;
  const lines: Line[] = [];
  for (const { 0: line, 1: spaces = '', index } of text.matchAll(LINE)) {
    lines.push({ start: index + spaces.length, indent: spaces.length, end: index + line.length });
  }
  const cursor = { text, lines, at: 0 };
  const root = readCollection(cursor, 0);
  return cursor.at === lines.length ? root : undefined;
}

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

function readCollection(cursor: Cursor, depth: number): Collection | undefined {
  const { text, lines } = cursor;
  const first = lines[cursor.at];
  if (!first || depth >= limits.depth) return undefined;
  const { start, indent } = first;
  const isList = matchAt(DASH, text, start) !== null;
  const members: Member[] = [];

  for (let line: Line | undefined = first; line && line.indent >= indent; line = lines[cursor.at]) {
    if (line.indent > indent) return undefined;
    const opening = matchAt(isList ? DASH : KEY, text, line.start);
    // A list may be indented no further than its key, so the next key ends it.
    if (!opening) break;
    const { index, 0: matched, 1: key } = opening;
    const afterIndicator = index + (key?.length ?? 0) + 1;
    line.start += matched.length;
    line.indent += matched.length;

    let value: YamlNode | undefined;
    if (line.start === line.end || text[line.start] === '#') {
      const next = lines[++cursor.at];
      const isNested =
        next &&
        (next.indent > indent || (!isList && next.indent === indent && matchAt(DASH, text, next.start)));
      value = isNested ? readCollection(cursor, depth + 1) : emptyScalar(afterIndicator);
    } else if (isList && matchAt(KEY, text, line.start)) {
      value = readCollection(cursor, depth + 1);
    } else {
      value = readValue(text.slice(line.start, line.end), line.start);
      cursor.at++;
    }
    if (!value) return undefined;
    members.push(
      key === undefined
        ? { start: index, afterIndicator, value }
        : { start: index, key, afterIndicator, value },
    );
  }
  const last = members.at(-1);
  return last && { kind: isList ? 'list' : 'map', isFlow: false, members, start, end: last.value.end };
}

function readValue(rest: string, start: number): YamlNode | undefined {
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
  if (NOT_PLAIN.test(source)) return undefined;
  return { kind: 'scalar', value: resolvePlain(source), style: 'plain', start, end: start + source.length };
}
