// systemd's EnvironmentFile=. The data maps each name, valid or not, to its last value.
import { cannotEdit, FormatError } from './format';
import type { Format, Operation, Syntax } from './format';
import { checkSettingsLength } from './limits';
import { revise } from './revise';
import { appendLines } from './text';
import type { Range, Splice } from './text';

interface Assignment extends Range {
  name: string;
  value: string;
}

const NAME = /[ \t\r\n]*(?:[#;](?:\\[^]|[^\\\r\n])*\\?|([^\r\n][^=\r\n]*)(=)?)/y;
const QUOTED = /[ \t]*(?:'([^']*)('?)|"((?:\\[^]|[^"\\])*)\\?("?))/y;
const UNQUOTED = /[ \t]*((?:\\[^]?|[^\\\r\n])*)/y;

export const envFile: Format = { name: 'environment file', parse, readsMark: true };

/** For files that are not systemd's: there, a stray line or an open quote is a mistake and not a value. */
export function checkStrictly(text: string): void {
  readAssignments(text, (offset, cause) => {
    throw new FormatError('syntax', offset, cause, "Write each line as KEY=value or KEY: 'value'.");
  });
}

function parse(text: string): Syntax {
  const assignments = new Map(readAssignments(text).map((assignment) => [assignment.name, assignment]));
  return {
    data: Object.fromEntries([...assignments].map(([name, { value }]) => [name, value])),
    offsetOf: ([name]) => assignments.get(String(name))?.start ?? 0,
    splice: (operation) => [splice(text, assignments.get(String(operation.path[0])), operation)],
  };
}

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

function readAssignments(text: string, complain?: (offset: number, cause: string) => void): Assignment[] {
  checkSettingsLength(text);
  const assignments: Assignment[] = [];
  let at = 0;
  for (let line = matchAt(NAME, text, at); line; line = matchAt(NAME, text, at)) {
    const [matched, name, equals] = line;
    at += matched.length;
    if (name === undefined || (!equals && name.trim() === '')) continue;
    if (!equals) {
      complain?.(at - 1, 'this line is not an assignment');
      continue;
    }
    const { value, end, isClosed } = readValue(text, at);
    if (!isClosed) complain?.(at, 'a quote is never closed');
    assignments.push({ name: name.replace(/(?<![ \t])[ \t]+$/, ''), value, start: at, end });
    at = end;
  }
  return assignments;
}

/** A value is any number of quoted parts, then an unquoted one in which quotes and `#` mean nothing. */
function readValue(text: string, start: number): { value: string; end: number; isClosed: boolean } {
  let [value, end, isClosed] = ['', start, true];
  for (let part = matchAt(QUOTED, text, end); part; part = matchAt(QUOTED, text, end)) {
    const [matched, single, singleEnd, double = '', doubleEnd] = part;
    value += single ?? double.replace(/\\(["\\`$])|\\\n/g, '$1');
    isClosed = Boolean(singleEnd ?? doubleEnd);
    end += matched.length;
  }
  const [matched = '', rest = ''] = matchAt(UNQUOTED, text, end) ?? [];
  value += rest.replace(/\\[\r\n]|\\([^]?)|[ \t]+$|([ \t]+)/g, '$1$2');
  return { value, end: end + matched.length, isClosed };
}

function splice(text: string, assignment: Assignment | undefined, operation: Operation): Splice {
  if (operation.op === 'remove' || typeof operation.value !== 'string') {
    throw cannotEdit(assignment?.start ?? 0, 'a variable can only be given a text');
  }
  const { value } = operation;
  if (!assignment) return appendLines(text, [`${String(operation.path[0])}=${render(value, '')}`]);

  const raw = text.slice(assignment.start, assignment.end);
  const quote = /^\s*(["'])/.exec(raw)?.[1] ?? '';
  // systemd needs no quotes around a space, but a shell that sources the file does.
  const needsQuotes = !quote && value.includes(' ') && !raw.trim().includes(' ');
  // An open quote or a final backslash would take in the next line.
  const read = (candidate: string): string | undefined => {
    const result = readValue(`${candidate}\n`, 0);
    return result.end === candidate.length ? result.value : undefined;
  };
  const revised = needsQuotes ? undefined : revise(raw, assignment.value, value, read);
  return { start: assignment.start, end: assignment.end, text: revised ?? render(value, quote) };
}

function render(value: string, quote: string): string {
  if (!quote && /^[\w/.=,:+@-]*$/.test(value)) return value;
  return quote === "'" && !value.includes("'") ? `'${value}'` : `"${value.replace(/["\\`$]/g, '\\$&')}"`;
}
