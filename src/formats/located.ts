import type { Location } from '../errors';
import type { Action } from '../finding';
import { insert, itemsOf, pathOf, remove, set, textOf } from './field';
import type { Field } from './field';
import { locationOf } from './source';

/** A value, and the place where it is written. */
export interface Setting {
  value: string;
  field: Field;
}

/** A program's flags, wherever and however they are written. */
export interface Flags {
  /** Every use of the flag, in order. */
  all(name: string): Setting[];
  set(name: string, value: string): Action[];
  remove(name: string): Action[];
}

/** The use that wins. */
export function flagOf(flags: Flags, name: string): Setting | undefined {
  return flags.all(name).at(-1);
}

export function settingAt(field: Field): Setting | undefined {
  const value = textOf(field);
  return value === undefined || value === '' ? undefined : { value, field };
}

export function whereIs(placed: { field?: Field | undefined } | undefined): Location | undefined {
  const field = placed?.field;
  if (!field) return undefined;
  const location = locationOf(field);
  // The first line of a file has nothing to say about a key that the file lacks.
  const { length } = pathOf(field);
  const isAtTop = length === 0 || (length === 1 && field.value === undefined);
  return isAtTop && field.document.start <= 1 && field.document.source.home.kind !== 'embedded'
    ? { file: location.file }
    : location;
}

export function change({ field }: Setting, value: string): Action[] {
  return [set(field, value)];
}

/** Makes a list of strings equal to `values`, leaving the items that stay, and their comments, where they are. */
export function setList(list: Field, values: readonly string[]): Action[] {
  const items = itemsOf(list);
  const kept = items.filter((item) => values.includes(textOf(item) ?? ''));
  if (kept.length === 0) return [set(list, [...values])];
  const positionOf = (value: string): number => items.findIndex((item) => item.value === value);
  const isReordered = values
    .filter((value) => positionOf(value) >= 0)
    .some((value, index) => kept[index]?.value !== value);
  if (isReordered) return [set(list, [...values])];
  return [
    ...items.filter((item) => !kept.includes(item)).map(remove),
    ...values.flatMap((value, index) => {
      const next = values
        .slice(index)
        .map(positionOf)
        .find((position) => position >= 0);
      return positionOf(value) >= 0 ? [] : [insert(list, value, next)];
    }),
  ];
}
