// A stream with most of its documents blanked, so that editing the others does not copy them all.
import { applySplices, countLineBreaks, newlineOf } from '../text';
import type { Range, Splice } from '../text';

/** Every document keeps its position and its lines. */
export function blanked(text: string, ranges: readonly Range[]): string {
  const newline = newlineOf(text);
  const blank = ({ start, end }: Range): string =>
    ` {}${newline.repeat(countLineBreaks(text.slice(start, end)))}`;
  return applySplices(
    text,
    ranges.map((range) => ({ ...range, text: blank(range) })),
  );
}

interface Stream {
  text: string;
  ranges: readonly Range[];
}

/** Carries over to `whole` what was done to its blanked copy: to the documents that were kept, and after the last. */
export function splicesFrom(edited: Stream, whole: Stream, blanks: ReadonlySet<Range>): Splice[] {
  const splices = whole.ranges.flatMap((range, index) => {
    const result = edited.ranges[index];
    return !result || blanks.has(range)
      ? []
      : [{ ...range, text: edited.text.slice(result.start, result.end) }];
  });
  const [last, result] = [whole.ranges.at(-1), edited.ranges[whole.ranges.length - 1]];
  if (!last || !result || edited.ranges.length === whole.ranges.length) return splices;
  const opening = blanks.has(last) && whole.text[last.end - 1] !== '\n' ? newlineOf(whole.text) : '';
  return [
    ...splices,
    { start: last.end, end: whole.text.length, text: opening + edited.text.slice(result.end) },
  ];
}
