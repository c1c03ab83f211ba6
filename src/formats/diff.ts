import { structuredPatch } from 'diff';
import { secretsIn } from './secrets';
import { applySplices, countLineBreaks } from './text';

export interface Side {
  name: string;
  text: string;
}

/** What a diff leaves out: nothing, so that it can be applied; credentials; or those and every unchanged line. */
export type Concealment = 'none' | 'secrets' | 'context';

/** As git writes a name: quoted if it holds a character that would end it, and closed by a tab if it holds a space. */
function header(name: string): string {
  const escaped = name.replace(
    /["\\]|[^ -~\u0080-\uffff]/g,
    (each) => `\\${each.charCodeAt(0).toString(8).padStart(3, '0')}`,
  );
  if (escaped !== name) return `"${escaped}"`;
  return name.includes(' ') ? `${name}\t` : name;
}

/** An offset in the old text and one in the new, with three unchanged lines on either side. */
export type Cut = [before: number, after: number];

/** Comparing costs the square of the changes, so a long text is compared piece by piece, between `cuts`. */
export function unifiedDiff(
  before: Side,
  after: Side,
  concealment: Concealment,
  cuts: readonly Cut[] = [],
): string {
  const shown = (text: string): string =>
    concealment === 'none'
      ? text
      : applySplices(
          text,
          secretsIn(text).map((range) => ({ ...range, text: '***' })),
        );
  const context = concealment === 'context' ? 0 : 3;
  // An empty range is named by the line before it.
  const range = (start: number, lines: number): string => `${lines === 0 ? start - 1 : start},${lines}`;
  const parts = [`--- ${header(before.name)}`, `+++ ${header(after.name)}`];
  let [oldStart, newStart, oldAbove, newAbove] = [0, 0, 0, 0];
  for (const [oldEnd, newEnd] of [...cuts, [before.text.length, after.text.length] as const]) {
    const [old, fresh] = [
      shown(before.text.slice(oldStart, oldEnd)),
      shown(after.text.slice(newStart, newEnd)),
    ];
    for (const hunk of old === fresh ? [] : structuredPatch('', '', old, fresh, '', '', { context }).hunks) {
      const [from, to] = [
        range(oldAbove + hunk.oldStart, hunk.oldLines),
        range(newAbove + hunk.newStart, hunk.newLines),
      ];
      parts.push(`@@ -${from} +${to} @@`, hunk.lines.join('\n'));
    }
    [oldStart, newStart] = [oldEnd, newEnd];
    oldAbove += countLineBreaks(old);
    newAbove += countLineBreaks(fresh);
  }
  return `${parts.join('\n')}\n`;
}
