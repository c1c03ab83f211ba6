// The three types of patch, as kubeadm's Go libraries apply them. None changes its input.
import library from 'fast-json-patch';
import type { Operation } from 'fast-json-patch';
import { isObject, isSameData, listAt, textAt, toJson, valueIn } from '../data';
import type { Json, JsonObject } from '../data';
import { shapeIn } from './pod-api/schema';
import type { Shape } from './pod-api/schema';

/** A strategic patch's directive, followed by the name of a list. */
export const DELETE_BY_VALUE = '$deleteFromPrimitiveList/';

export class PatchFailure extends Error {}

/** RFC 6902. */
export function jsonPatch(data: Json, patch: Json): Json {
  if (!Array.isArray(patch)) throw new PatchFailure('a json patch is a list of operations');
  return patch.reduce<Json>((document, operation, index) => {
    const [op, written = '', source = ''] = ['op', 'path', 'from'].map((key) => textAt(operation, key));
    const value = toJson(valueIn(operation, 'value'));
    const apply = (step: Operation): Json => toJson(library.applyOperation(document, step, true).newDocument);
    const failure = new PatchFailure(`its operation ${index + 1}, "${op ?? ''}" at ${written}, fails`);
    try {
      const path = fromStart(document, written, op === 'add' || op === 'copy');
      const from = fromStart(document, source, false);
      // Go's library replaces a key that is not there, and finds such a key equal to null.
      const isKey = !/\/(\d+|-)$/.test(path);
      if (op === 'add' || op === 'replace') return apply({ op: isKey ? 'add' : op, path, value });
      if (op === 'remove') return apply({ op, path });
      if (op === 'move' || op === 'copy') return apply({ op, from, path });
      if (op === 'test' && isSameData(toJson(library.getValueByPointer(document, path)), value))
        return document;
    } catch {
      throw failure;
    }
    throw failure;
  }, toJson(data));
}

/** Go's library counts a negative index from the end of the list, as it is after any insertion. */
function fromStart(document: Json, pointer: string, isInsertion: boolean): string {
  const keys = pointer.split('/');
  return keys.reduce((parent, key, at) => {
    const list = /^-\d+$/.test(key) ? toJson(library.getValueByPointer(document, parent)) : undefined;
    const added = Number(isInsertion && at === keys.length - 1);
    return `${parent}/${Array.isArray(list) ? list.length + added + Number(key) : key}`;
  });
}

/** RFC 7386. The libraries for it drop or refuse a `__proto__` key, or take it for the prototype. */
export function mergePatch(data: Json | undefined, patch: Json): Json {
  if (!isObject(patch)) return patch;
  const merged = new Map(Object.entries(isObject(data) ? data : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

/** A merge patch, except that a list with a merge key is merged item by item, and keys with `$` are directives. */
export function strategicMerge(
  data: Json | undefined,
  patch: JsonObject,
  shape: Shape | undefined,
): JsonObject {
  const directive = patch.$patch;
  if (directive === 'delete') return {};
  if (directive !== undefined && directive !== 'replace')
    throw new PatchFailure('$patch is neither delete nor replace');
  const isRetained = ([key]: [string, Json]): boolean =>
    !patch.$retainKeys || listAt(patch.$retainKeys).includes(key);
  const merged = new Map(Object.entries(isObject(data) && !directive ? data : {}).filter(isRetained));
  for (const [key, value] of Object.entries(patch).filter(([name]) => !name.startsWith('$'))) {
    const inner = shapeIn(shape, key);
    const mergeKey = typeof inner === 'object' && 'list' in inner ? inner.mergeKey : undefined;
    const current = merged.get(key);
    if (value === null) merged.delete(key);
    else if (isObject(value)) merged.set(key, strategicMerge(current, value, inner));
    else if (mergeKey !== undefined && Array.isArray(value) && Array.isArray(current)) {
      const order = listAt(patch, `$setElementOrder/${key}`);
      merged.set(key, mergeList(current, value, { mergeKey, order, shape: shapeIn(inner, 0) }));
    } else merged.set(key, Array.isArray(value) ? value.filter((item) => !valueIn(item, '$patch')) : value);
  }
  for (const [key, list] of merged) {
    const deleted = listAt(patch, `${DELETE_BY_VALUE}${key}`);
    if (Array.isArray(list) && deleted.length > 0)
      merged.set(
        key,
        list.filter((item) => !deleted.includes(item)),
      );
  }
  return Object.fromEntries(merged);
}

function mergeList(
  original: Json[],
  patch: Json[],
  { mergeKey, order, shape }: { mergeKey: string; order: Json[]; shape: Shape | undefined },
): Json[] {
  const idOf = (item: Json | undefined): Json | undefined => valueIn(item, mergeKey);
  const having = (directive: string | undefined): JsonObject[] =>
    patch.filter(isObject).filter((item) => item.$patch === directive);
  const [given, deleted] = [having(undefined), having('delete')];
  if (having('replace').length > 0) return given;
  if (
    given.length + deleted.length < patch.length ||
    [...given, ...deleted].some((item) => idOf(item) === undefined)
  )
    throw new PatchFailure(`an item of a list lacks its ${mergeKey}`);

  const remaining = original.filter((item) => !deleted.some((each) => idOf(each) === idOf(item)));
  const merged = [...remaining];
  for (const item of given) {
    const at = merged.findIndex((each) => idOf(each) === idOf(item));
    merged.splice(at < 0 ? merged.length : at, 1, strategicMerge(merged[at], item, shape));
  }
  // The patch's items keep the patch's order, and come before the others unless the original says otherwise.
  const positionIn = (list: Json[], item: Json | undefined): number =>
    list.findIndex((each) => idOf(each) === idOf(item));
  const named = order.length > 0 ? order : given;
  const others = merged.filter((item) => positionIn(named, item) < 0);
  return merged
    .filter((item) => !others.includes(item))
    .sort((a, b) => positionIn(named, a) - positionIn(named, b))
    .flatMap((item) => {
      const earlier = others.filter((other) => positionIn(remaining, other) < positionIn(remaining, item));
      return [...others.splice(0, earlier.length), item];
    })
    .concat(others);
}
