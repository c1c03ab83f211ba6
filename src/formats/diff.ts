import { structuredPatch } from 'diff';
import { secretsIn } from './secrets';
import { applySplices } from './text';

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

export function unifiedDiff(before: Side, after: Side, concealment: Concealment): string {
  const shown = ({ text }: Side): string =>
    concealment === 'none'
      ? text
      : applySplices(
          text,
          secretsIn(text).map((range) => ({ ...range, text: '***' })),
        );
  const context = concealment === 'context' ? 0 : 3;
  const { hunks } = structuredPatch('', '', shown(before), shown(after), '', '', { context });
  // An empty range is named by the line before it.
  const range = (start: number, lines: number): string => `${lines === 0 ? start - 1 : start},${lines}`;
  const lines = hunks.flatMap((hunk) => [
    `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
    ...hunk.lines,
  ]);
  return [`--- ${header(before.name)}`, `+++ ${header(after.name)}`, ...lines, ''].join('\n');
}
