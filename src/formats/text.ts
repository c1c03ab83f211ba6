import { isUtf8 } from 'node:buffer';
import { PatcherError } from '../errors';

/** Offsets count UTF-16 units, as JavaScript's strings do. */
export interface Range {
  start: number;
  end: number;
}
export interface Splice extends Range {
  text: string;
}

/** Decodes UTF-8 without loss: a byte order mark stays, and anything else is refused. */
export function decode(bytes: Buffer, file: string): string {
  const text = bytes.toString();
  // No format of ours allows a zero byte, and UTF-16 without a byte order mark is otherwise valid UTF-8.
  if (isUtf8(bytes) && !text.includes('\0')) return text;
  throw new PatcherError(
    'encoding',
    'the file is not UTF-8 text',
    'Save it as UTF-8, for example with `iconv -f UTF-16 -t UTF-8` or `iconv -f LATIN1 -t UTF-8`.',
    { file, line: 1 + countLineBreaks(text.slice(0, text.search(/[\0\ufffd]/))) },
  );
}

/** By its byte order mark, or by the zero byte beside each of two ASCII characters. */
export function isUtf16(bytes: Buffer): boolean {
  return /^(\xff\xfe|\xfe\xff|(\0[^\0]){2}|([^\0]\0){2})/.test(bytes.toString('latin1', 0, 4));
}

/** How the line at `offset` ends, or the one above if it is the last. A file's lines need not agree. */
export function newlineOf(text: string, offset = 0): string {
  const next = text.indexOf('\n', offset);
  return text[(next < 0 ? text.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n';
}

export function countLineBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

export function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

/** Where the line's content stops, before its CR or LF. */
export function lineEnd(text: string, offset: number): number {
  const feed = text.indexOf('\n', offset);
  if (feed < 0) return text.length;
  return feed > offset && text[feed - 1] === '\r' ? feed - 1 : feed;
}

export function nextLineStart(text: string, offset: number): number {
  return text.indexOf('\n', offset) + 1 || text.length;
}

/** The white space that opens the line. */
export function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(lineStart(text, offset), offset))?.[0] ?? '';
}

export function startsLine(text: string, offset: number): boolean {
  return lineStart(text, offset) + indentAt(text, offset).length === offset;
}

export function insertion(offset: number, text: string): Splice {
  return { start: offset, end: offset, text };
}

/** Deletes the whole lines that a range touches. */
export function lineRemoval(text: string, range: Range): Splice {
  const start = lineStart(text, range.start);
  if (text.includes('\n', range.end)) return { start, end: nextLineStart(text, range.end), text: '' };
  // The file ends without a line break, and still should.
  return { start: Math.max(0, start - newlineOf(text, start).length), end: text.length, text: '' };
}

/** Adds lines to the end of a file. */
export function appendLines(text: string, lines: string[]): Splice {
  const newline = newlineOf(text, text.length);
  const opening = text === '' || text.endsWith('\n') ? '' : newline;
  return insertion(text.length, opening + lines.join(newline) + newline);
}

export function overlap(ranges: readonly Range[]): boolean {
  const sorted = ranges.toSorted((a, b) => a.start - b.start);
  return sorted.some(({ start }, index) => start < (sorted[index - 1]?.end ?? 0));
}

export function applySplices(text: string, splices: readonly Splice[]): string {
  let result = '';
  let copied = 0;
  for (const splice of splices.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(copied, splice.start) + splice.text;
    copied = splice.end;
  }
  return result + text.slice(copied);
}
