import type { Json } from '../data';
import { PatcherError } from '../errors';
import type { Location } from '../errors';
import { withoutMark } from './byte-order-mark';
import { shownLine } from './conceal';
import type { Document, Field, Source } from './document';
import { pathOf, rootOf } from './field';
import { FormatError } from './format';
import { limits, mebibytes } from './limits';
import { countLineBreaks, lineEnd, lineStart, nextLineStart } from './text';
import type { Range } from './text';

export function documentRanges(source: Source): Range[] {
  const { format, text } = source;
  const content = format.readsMark ? text : withoutMark(text);
  const base = text.length - content.length;
  const ranges = withinSource(
    source,
    base,
    () => format.stream?.split(content) ?? [{ start: 0, end: content.length }],
  );
  return ranges.map(({ start, end }) => ({ start: base + start, end: base + end }));
}

export function parseDocument(source: Source, range: Range, index: number): Document {
  const syntax = withinSource(source, range.start, () => {
    if (range.end - range.start > limits.documentLength) {
      const message = `the document is larger than ${mebibytes(limits.documentLength)}`;
      throw new FormatError('limit', 0, message, 'Split it into several documents.');
    }
    const parsed = source.format.parse(source.text.slice(range.start, range.end));
    // A comment on its first line has swallowed the rest.
    if (parsed.data === null && endsLinesWithCr(source.text)) throw carriageReturnsIn(source);
    return parsed;
  });
  return { source, index, syntax, ...range };
}

export function parseDocuments(source: Source): Document[] {
  let values = 0;
  return documentRanges(source).map((range, index) => {
    const document = parseDocument(source, range, index);
    values += countValues(document.syntax.data);
    if (values <= limits.fileValues) return document;
    const message = `the file has more than ${limits.fileValues} values`;
    throw new PatcherError('limit', message, 'Split it into several files.', locate(source, range.start));
  });
}

export function countValues(data: Json): number {
  if (typeof data !== 'object' || data === null) return 1;
  return Object.values(data).reduce<number>((count, item) => count + countValues(item), 1);
}

/** kubeadm would read a second document there, but no JSON tool would. */
export function isJsonFile(source: Source): boolean {
  return source.name.endsWith('.json') && documentRanges(source).length === 1;
}

/** A document that is appended to the stream if, and only if, something edits it. */
export function prospectiveDocument(source: Source, header: Json): Document {
  const syntax = { data: header, offsetOf: () => 0, splice: () => [] };
  return { source, index: undefined, syntax, start: 0, end: 0 };
}

function endsLinesWithCr(text: string): boolean {
  return text.includes('\r') && !text.includes('\n');
}

function carriageReturnsIn({ name }: Source): PatcherError {
  const message = 'its lines end in a carriage return alone';
  return new PatcherError('syntax', message, 'Save it with LF or CRLF.', { file: name, line: 1 });
}

/** Runs a format's code on the text that starts at `base`, and gives its errors a place. */
export function withinSource<T>(source: Source, base: number, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
    if (error.code === 'syntax' && endsLinesWithCr(source.text)) throw carriageReturnsIn(source);
    throw new PatcherError(error.code, error.message, error.remedy, locate(source, base + error.offset));
  }
}

export function locationOf(field: Field): Location {
  return locate(field.document.source, offsetOf(field));
}

function offsetOf(field: Field): number {
  const { start, syntax } = field.document;
  return start + syntax.offsetOf(pathOf(field));
}

export function locate(source: Source, offset: number): Location {
  const { name: file, text, home } = source;
  const location: Location =
    home.kind === 'embedded'
      ? locateInParent(source, home.parent, offset)
      : {
          file,
          line: lineNumber(source, offset),
          column: columnNumber(text, offset),
          excerpt: excerptAt(text, offset),
        };
  // With nothing left to show, the line would only be noise.
  if (source.isConfidential || /^[\s-]*\*{3}$/.test(location.excerpt ?? '')) delete location.excerpt;
  return location;
}

function columnNumber(text: string, offset: number): number {
  return withoutMark(text.slice(lineStart(text, offset), offset)).length + 1;
}

function locateInParent({ text }: Source, parent: Field, offset: number): Location {
  const { document } = parent;
  const outer = document.source.text;
  let at = offsetOf(parent);
  // Only in a literal block does each inner line have an outer one.
  if (outer[at] !== '|') return locate(document.source, at);
  for (let inner = 0; inner <= offset; inner = text.indexOf('\n', inner) + 1 || Infinity) {
    at = nextLineStart(outer, at);
  }
  return locate(document.source, Math.max(at, lineEnd(outer, at) - (lineEnd(text, offset) - offset)));
}

const STRIDE = 4096;
const linesAtStrides = new WeakMap<Source, number[]>();

// A stream may have thousands of findings, so the count so far is noted at every stride.
export function lineNumber(source: Source, offset: number): number {
  const lines = linesAtStrides.get(source) ?? [1];
  linesAtStrides.set(source, lines);
  const lineAt = (stride: number, end: number): number =>
    (lines[stride] ?? 1) + countLineBreaks(source.text.slice(stride * STRIDE, end));
  while (lines.length * STRIDE <= offset) lines.push(lineAt(lines.length - 1, lines.length * STRIDE));
  return lineAt(Math.floor(offset / STRIDE), offset);
}

const LONGEST_EXCERPT = 200;

function excerptAt(text: string, offset: number): string {
  const start = lineStart(text, offset);
  return shownLine(text.slice(0, start + LONGEST_EXCERPT), start);
}

/** Data that stands in no file, as a field. */
export function detached(data: Json, near: Field): Field {
  return rootOf(prospectiveDocument(near.document.source, data));
}
