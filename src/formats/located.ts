import type { Location } from '../errors';
import type { Action } from '../finding';
import type { Field } from './document';
import { pathOf, set, textOf } from './field';
import { locationOf } from './source';

/** A text, and the place where it is written. */
export interface Located {
  value: string;
  field: Field;
}

export function locatedAt(field: Field): Located | undefined {
  const value = textOf(field);
  return value === undefined || value === '' ? undefined : { value, field };
}

export function whereIs(located: { field?: Field | undefined } | undefined): Location | undefined {
  const field = located?.field;
  if (!field) return undefined;
  const location = locationOf(field);
  // The first line of a file has nothing to say about a key that the file lacks.
  const { length } = pathOf(field);
  const isAtTop = length === 0 || (length === 1 && field.value === undefined);
  return isAtTop && field.document.start <= 1 && field.document.source.home.kind !== 'embedded'
    ? { file: location.file }
    : location;
}

export function replaceText({ field }: Located, value: string): Action[] {
  return [set(field, value)];
}
