import { structuredPatch } from 'diff';
import type { StructuredPatchHunk } from 'diff';
import { shownLine } from './conceal';
import type { IsKnown } from './conceal';
import { countLineBreaks, nextLineStart } from './text';

export interface Side {
  name: string;
  text: string;
}

/** What a diff hides. `none`: nothing, so that it can be applied. Otherwise, each value that is not known to be harmless. */
export type Concealment =
  | 'none'
  | {
      isKnown?: IsKnown;
      /** It leaves out the unchanged lines altogether. */
      isConfidential?: boolean;
    };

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
  const context = concealment !== 'none' && concealment.isConfidential ? 0 : 3;
  // An empty range is named by the line before it.
  const range = (start: number, lines: number): string => `${lines === 0 ? start - 1 : start},${lines}`;
  const parts = [`--- ${header(before.name)}`, `+++ ${header(after.name)}`];
  let [oldStart, newStart, oldAbove, newAbove] = [0, 0, 0, 0];
  for (const [oldEnd, newEnd] of [...cuts, [before.text.length, after.text.length] as const]) {
    const [old, fresh] = [before.text.slice(oldStart, oldEnd), after.text.slice(newStart, newEnd)];
    for (const hunk of old === fresh ? [] : structuredPatch('', '', old, fresh, '', '', { context }).hunks) {
      const [from, to] = [
        range(oldAbove + hunk.oldStart, hunk.oldLines),
        range(newAbove + hunk.newStart, hunk.newLines),
      ];
      const lines = concealment === 'none' ? hunk.lines : concealed(hunk, old, fresh, concealment.isKnown);
      parts.push(`@@ -${from} +${to} @@`, lines.join('\n'));
    }
    [oldStart, newStart] = [oldEnd, newEnd];
    oldAbove += countLineBreaks(old);
    newAbove += countLineBreaks(fresh);
  }
  return `${parts.join('\n')}\n`;
}

function concealed(
  { lines, oldStart, newStart }: StructuredPatchHunk,
  old: string,
  fresh: string,
  isKnown: IsKnown | undefined,
): string[] {
  const offsetOf = (text: string, line: number): number => {
    let offset = 0;
    for (let above = 1; above < line; above++) offset = nextLineStart(text, offset);
    return offset;
  };
  let [oldAt, newAt] = [offsetOf(old, oldStart), offsetOf(fresh, newStart)];
  return lines.map((line) => {
    const sign = line.charAt(0);
    if (sign === '\\') return line;
    const shown =
      sign === '+' ? shownLine(fresh, newAt, isKnown) : shownLine(old, oldAt, isKnown, sign === '-');
    if (sign !== '+') oldAt = nextLineStart(old, oldAt);
    if (sign !== '-') newAt = nextLineStart(fresh, newAt);
    return sign + shown;
  });
}
