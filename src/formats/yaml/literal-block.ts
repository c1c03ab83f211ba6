import { lineEnd, newlineOf, nextLineStart } from '../text';
import type { Splice } from '../text';
import { canBeVerbatim } from './render';
import type { Scalar } from './tree';

/** Puts new content into a `|` block, as when a document inside it was edited. Unchanged lines keep their bytes. */
export function spliceLiteralBlock(text: string, block: Scalar, content: string): Splice | undefined {
  const before = String(block.value);
  const finalBreaks = (value: string): number => value.length - value.replace(/(?<!\n)\n+$/, '').length;
  // The header says how the content ends, and it is kept.
  if (before.trim() === '' || finalBreaks(before) !== finalBreaks(content)) return undefined;
  // So is the indentation, which a reader takes from the first line.
  const opening = (value: string): string | undefined => /^\n*([ \t]?)/.exec(value)?.[1];
  if (!canBeVerbatim(content) || content.trim() === '' || opening(before) !== opening(content))
    return undefined;

  const start = nextLineStart(text, block.start);
  const rawLines = text.slice(start, block.end).split(/\r?\n/);
  const oldLines = before.replace(/\n$/, '').split('\n');
  const sample = oldLines.findIndex((line) => line.trim() !== '');
  const indent = ' '.repeat((rawLines[sample]?.length ?? 0) - (oldLines[sample]?.length ?? 0));
  // An empty line may or may not be indented in the source.
  const blanks = rawLines.filter((_, index) => oldLines[index] === '').values();

  const newLines = content.replace(/\n$/, '').split('\n');
  const lines = newLines.map((line) => (line === '' ? (blanks.next().value ?? '') : indent + line));
  const end = oldLines.reduce((at, _, index) => (index ? nextLineStart(text, at) : at), start);
  return { start, end: lineEnd(text, end), text: lines.join(newlineOf(text, start)) };
}
