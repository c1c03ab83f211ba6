// A place in a document, whether or not it holds a value yet, and the edits that can be asked of it.
import { isObject, valueAt, valueIn } from '../data';
import type { Json, Key, Path } from '../data';
import type { Document, Field } from './document';

/** Paths refer to the document as it was read, whatever other edits do to it. */
export type Edit = { kind: 'edit'; field: Field } & (
  | { op: 'update'; update: (current: Json | undefined) => Json }
  | { op: 'insert'; index: number; value: Json }
  | { op: 'remove'; drops?: 'parent' | 'ancestors' }
);

export function rootOf(document: Document): Field {
  return { document, parent: undefined, key: undefined, value: document.syntax.data };
}

/** Worked out on demand, since most fields are only read. */
export function pathOf(field: Field): Path {
  const path: Key[] = [];
  for (let at: Field | undefined = field; at?.key !== undefined; at = at.parent) path.push(at.key);
  return path.reverse();
}

export function child(field: Field, ...path: Path): Field {
  return path.reduce(memberOf, field);
}

function memberOf(parent: Field, key: Key): Field {
  return { document: parent.document, parent, key, value: valueIn(parent.value, key) };
}

export function itemsOf(field: Field, ...path: Path): Field[] {
  const list = child(field, ...path);
  return Array.isArray(list.value) ? list.value.map((_, index) => memberOf(list, index)) : [];
}

export function entriesOf(field: Field, ...path: Path): [string, Field][] {
  const map = child(field, ...path);
  return isObject(map.value) ? Object.keys(map.value).map((key) => [key, child(map, key)]) : [];
}

export function textOf(field: Field, ...path: Path): string | undefined {
  const value = valueAt(field.value, path);
  return typeof value === 'string' ? value : undefined;
}

/** Missing parents are created. */
export function set(field: Field, value: Json): Edit {
  return { kind: 'edit', op: 'update', field, update: () => value };
}

/** For a string that several edits may share, such as a command line. */
export function updateText(field: Field, update: (current: string) => string): Edit {
  return {
    kind: 'edit',
    op: 'update',
    field,
    update: (current) => update(typeof current === 'string' ? current : ''),
  };
}

/** Appends by default. A missing list is created. */
export function insert(list: Field, value: Json, index = Infinity): Edit {
  const length = Array.isArray(list.value) ? list.value.length : 0;
  return { kind: 'edit', op: 'insert', field: list, index: Math.min(index, length), value };
}

/** Inserts in order if the list is sorted by `keyOf`, as kubeadm's are; else at the end. */
export function insertSorted(list: Field, value: Json, keyOf: (item: Json) => string | undefined): Edit {
  const key = keyOf(value) ?? '';
  const keys = itemsOf(list).map((item) => keyOf(item.value ?? null));
  const present = keys.filter((other) => other !== undefined);
  const isSorted = present.every((other, index) => index === 0 || (present[index - 1] ?? '') <= other);
  const index = isSorted ? keys.findIndex((other) => other !== undefined && other > key) : -1;
  return insert(list, value, index < 0 ? Infinity : index);
}

export function remove(field: Field): Edit {
  return { kind: 'edit', op: 'remove', field };
}

/** With its last entry the list or map goes too. */
export function removeEntry(field: Field): Edit {
  return { kind: 'edit', op: 'remove', field, drops: 'parent' };
}

/** And so on upwards, for a schema that forbids an empty list or map anywhere. */
export function removeBranch(field: Field): Edit {
  return { kind: 'edit', op: 'remove', field, drops: 'ancestors' };
}
