// Comma-separated items between brackets: JSON, YAML's flow style, and TOML's arrays and inline tables.
import { indentAt, insertion, lineEnd, lineRemoval, newlineOf, startsLine } from './text';
import type { Range, Splice } from './text';

export interface BracketList extends Range {
  items: readonly Range[];
}

/** `render` gets the indentation of the new item, or nothing if the list is written on one line. */
export function insertItem(
  text: string,
  list: BracketList,
  index: number,
  render: (indent: string | undefined) => string,
): Splice[] {
  const next = list.items[index];
  const neighbour = next ?? list.items.at(-1);
  if (!neighbour) return [insertion(list.start + 1, render(undefined))];

  const indent = startsLine(text, neighbour.start) ? indentAt(text, neighbour.start) : undefined;
  const gap = indent === undefined ? inlineGap(text, list) : newlineOf(text, neighbour.end) + indent;
  if (next) return [insertion(next.start, `${render(indent)},${gap}`)];

  const end = lineEnd(text, neighbour.end);
  if (indent === undefined || end >= list.end) return [insertion(neighbour.end, `,${gap}${render(indent)}`)];
  // The new item goes below the last one's comment, and has a trailing comma if that had one.
  return /^\s*,/.test(text.slice(neighbour.end, end))
    ? [insertion(end, `${gap}${render(indent)},`)]
    : [insertion(neighbour.end, ','), insertion(end, gap + render(indent))];
}

function inlineGap(text: string, { items: [first, second] }: BracketList): string {
  return first && second && text.slice(first.end, second.start) === ',' ? '' : ' ';
}

export function removeItem(text: string, list: BracketList, index: number): Splice[] {
  const [previous, item, next] = [list.items[index - 1], list.items[index], list.items[index + 1]];
  if (!item) return [];
  const rest = text.slice(item.end, lineEnd(text, item.end));
  if (startsLine(text, item.start) && /^\s*,\s*(#.*)?$/.test(rest)) return [lineRemoval(text, item)];
  if (next) return [{ start: item.start, end: next.start, text: '' }];
  if (!previous) return [{ start: list.start + 1, end: list.end - 1, text: '' }];

  const comma = text.indexOf(',', previous.end);
  return startsLine(text, item.start) && /^\s*(#.*)?$/.test(rest) && comma < item.start
    ? [{ start: comma, end: comma + 1, text: '' }, lineRemoval(text, item)]
    : [{ start: previous.end, end: item.end, text: '' }];
}
