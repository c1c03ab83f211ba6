// A systemd unit or drop-in. Keys repeat and their order matters, so the data is a list of directives.
import { hasMark, withoutMark } from './byte-order-mark';
import { cannotEdit, FormatError } from './format';
import type { Format, Operation, Syntax } from './format';
import { checkSettingsLength } from './limits';
import { revise } from './revise';
import type { Range, Splice } from './text';

interface Directive extends Range {
  section: string;
  key: string;
  value: string;
}

export const unitFile: Format = { name: 'unit file', parse, readsMark: true };

function parse(text: string): Syntax {
  checkSettingsLength(text);
  const directives = readDirectives(text);
  const directiveAt = (index: unknown): Directive | undefined =>
    typeof index === 'number' ? directives[index] : undefined;
  return {
    data: directives.map(({ section, key, value }) => ({ section, key, value })),
    offsetOf: ([index]) => directiveAt(index)?.start ?? 0,
    splice: (operation) => [splice(text, directiveAt(operation.path[0]), operation)],
  };
}

function readDirectives(text: string): Directive[] {
  const directives: Directive[] = [];
  let section = '';
  for (const { content, start, end } of logicalLines(text)) {
    const line = trim(content);
    const equals = content.indexOf('=');
    if (line.startsWith('[')) section = sectionOf(line, start);
    else if (equals > 0 && !line.startsWith('=')) {
      const [key, value] = [trim(content.slice(0, equals)), trim(content.slice(equals + 1))];
      directives.push({ section, key, value, start: text.indexOf('=', start) + 1, end });
    }
  }
  return directives;
}

function sectionOf(header: string, offset: number): string {
  if (header.endsWith(']')) return header.slice(1, -1);
  const message = 'the section header is invalid, so systemd reads no further';
  throw new FormatError('syntax', offset, message, 'Leave nothing after the `]`, not even a comment.');
}

function trim(text: string): string {
  return text.replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, '');
}

/** A final backslash joins the next line with a space, and comments between the two are skipped. */
function logicalLines(text: string): (Range & { content: string })[] {
  const lines: (Range & { content: string })[] = [];
  let isMarkSeen = false;
  let isContinued = false;
  for (const { 1: physical = '', index } of text.matchAll(/([^\r\n]*)(?:\r\n|\n\r|\r|\n|$)/g)) {
    if (/^[ \t]*[#;]/.test(physical)) continue;
    // systemd drops the first byte order mark that opens a line, after it has looked for a comment.
    const line = isMarkSeen ? physical : withoutMark(physical);
    isMarkSeen ||= hasMark(physical);
    const previous = isContinued ? lines.pop() : undefined;
    isContinued = /(?<!\\)(?:\\\\)*\\$/.test(line);
    const content = (previous?.content ?? '') + (isContinued ? `${line.slice(0, -1)} ` : line);
    lines.push({ content, start: previous?.start ?? index, end: index + physical.length });
  }
  return lines;
}

function splice(text: string, directive: Directive | undefined, operation: Operation): Splice {
  if (!directive || operation.op !== 'replace' || typeof operation.value !== 'string') {
    throw cannotEdit(directive?.start ?? 0, "only a directive's value can be changed");
  }
  const { start, end, value } = directive;
  const read = (raw: string): string | undefined => readDirectives(`Key=${raw}`)[0]?.value;
  return {
    start,
    end,
    text: revise(text.slice(start, end), value, operation.value, read) ?? operation.value,
  };
}
