import { partition, uniqBy } from 'es-toolkit';
import { isObject, isSameData, valueAt } from '../data';
import type { Json, Path } from '../data';
import type { Action } from '../finding';
import type { Field } from './document';
import { child, pathOf, remove, removeBranch } from './field';
import type { Edit } from './field';
import { FormatError } from './format';
import type { Operation, Syntax } from './format';
import { pointerTo, workingCopy } from './json-patch';
import { detached, withinSource } from './source';

/** Turns the edits of one document into RFC 6902 operations, and gives the data that they produce. */
export function toOperations(
  syntax: Syntax,
  edits: readonly Edit[],
): { operations: Operation[]; data: Json } {
  const copy = workingCopy(syntax.data);
  const operations: Operation[] = [];
  // What goes into a new map or list is added with it: as an operation of its own, each would take another parse.
  const created = new Map<string, Operation & { value: Json }>();
  for (const edit of inSafeOrder(withoutEmptied(edits))) {
    const operation = operationFor(edit, copy.data, syntax);
    if (!operation) continue;
    copy.apply(operation);
    const gap = operation.op === 'remove' ? undefined : firstGapAbove(edit.field);
    const creation = gap && created.get(gap);
    if (creation) creation.value = valueAt(copy.data, creation.path) ?? null;
    else operations.push(operation);
    if (!creation && operation.op !== 'remove' && gap === pointerTo(operation.path))
      created.set(gap, operation);
  }
  return { operations, data: copy.data };
}

/** The outermost place on the way to a field that holds nothing yet. */
function firstGapAbove(field: Field): string | undefined {
  if ((field.value ?? null) !== null) return undefined;
  return (field.parent && firstGapAbove(field.parent)) ?? pointerTo(pathOf(field));
}

function withoutEmptied(edits: readonly Edit[]): readonly Edit[] {
  const placeOf = (field: Field): string => `${pointerTo(pathOf(field))}/`;
  const dropping = edits.filter((edit) => edit.op === 'remove').filter(({ drops }) => drops);
  for (const {
    field: { parent },
    drops,
  } of uniqBy(dropping, ({ field }) => field.parent?.value)) {
    if (!parent?.parent) continue;
    const [inside, outside] = partition(edits, ({ field }) => placeOf(field).startsWith(placeOf(parent)));
    const removed = new Set(inside.map(({ field }) => placeOf(field)));
    const isEmptied =
      inside.every(({ op }) => op === 'remove') &&
      Object.keys(parent.value ?? {}).every((key) => removed.has(placeOf(child(parent, key))));
    if (isEmptied)
      return withoutEmptied([...outside, drops === 'ancestors' ? removeBranch(parent) : remove(parent)]);
  }
  return edits;
}

/** Lists change length last, and from the back, so that no edit shifts the index of another. */
function inSafeOrder(edits: readonly Edit[]): Edit[] {
  const placeOf = (edit: Edit): string => pointerTo(pathOf(edit.field));
  const removals = new Map(edits.filter(({ op }) => op === 'remove').map((edit) => [placeOf(edit), edit]));
  const positionOf = (edit: Edit): Path =>
    edit.op === 'insert' ? [...pathOf(edit.field), edit.index] : pathOf(edit.field);
  // Of two insertions at one index, the one that is made last ends up first.
  const resizing = [...removals.values(), ...edits.filter(({ op }) => op === 'insert').reverse()];
  // A list that is still to be made has no indices to shift, so new keys appear in the order that was asked for.
  const makesList = (edit: Edit): boolean => edit.op === 'insert' && !Array.isArray(edit.field.value);
  const listsToMake = new Map(edits.filter(makesList).map((edit) => [placeOf(edit), edit]));
  return [
    ...edits.filter(({ op }) => op === 'update'),
    ...listsToMake.values(),
    ...resizing
      .filter((edit) => listsToMake.get(placeOf(edit)) !== edit)
      .sort((a, b) => comparePaths(positionOf(b), positionOf(a))),
  ];
}

function comparePaths(a: Path, b: Path): number {
  const at = a.findIndex((key, index) => key !== b[index]);
  const [left, right] = [a[at], b[at]];
  if (left === undefined || right === undefined) return a.length - b.length;
  return left < right ? -1 : 1;
}

function operationFor(edit: Edit, data: Json, syntax: Syntax): Operation | undefined {
  const path = pathOf(edit.field);
  const current = valueAt(data, path);
  switch (edit.op) {
    case 'remove':
      return current === undefined ? undefined : { op: 'remove', path };
    case 'update': {
      const value = edit.update(current);
      return isSameData(current, value) ? undefined : assignment(data, path, value, syntax);
    }
    case 'insert':
      if (Array.isArray(current)) return { op: 'add', path: [...path, edit.index], value: edit.value };
      if (current !== undefined && current !== null) throw wrongShape(syntax, path, 'a list');
      return assignment(data, path, [edit.value], syntax);
  }
}

function assignment(data: Json, path: Path, value: Json, syntax: Syntax): Operation {
  if (valueAt(data, path) !== undefined) return { op: 'replace', path, value };
  const parentPath = path.slice(0, -1);
  const parent = valueAt(data, parentPath);
  if (isObject(parent)) return { op: 'add', path, value };
  if (parentPath.length === 0 || (parent !== undefined && parent !== null)) {
    throw wrongShape(syntax, parentPath, 'a map');
  }
  return assignment(data, parentPath, { [String(path.at(-1))]: value }, syntax);
}

function wrongShape(syntax: Syntax, path: Path, shape: string): FormatError {
  const name = path.join('.') || 'the document';
  return new FormatError('syntax', syntax.offsetOf(path), `${name} is not ${shape}`, `Make it ${shape}.`);
}

/** A document as the edits among `actions` would leave it, in memory. */
export function editedCopy(field: Field, actions: readonly Action[]): Field {
  const edits = actions.filter((action) => action.kind === 'edit');
  const { source, start, syntax } = field.document;
  return detached(
    withinSource(source, start, () => toOperations(syntax, edits).data),
    field,
  );
}
