import { diffArrays } from 'diff';
import { isObject, isSameData } from '../data';
import type { Json } from '../data';
import type { Field } from './document';
import { child, entriesOf, insert, remove, set } from './field';
import type { Edit } from './field';

/** The edits that turn a field into `desired`. What is the same already keeps its text and its comments. */
export function editsTo(field: Field, desired: Json): Edit[] {
  const { value } = field;
  if (isSameData(value, desired)) return [];
  if (isObject(value) && isObject(desired))
    return [
      ...Object.entries(desired).flatMap(([key, member]) => editsTo(child(field, key), member)),
      ...entriesOf(field).flatMap(([key, member]) => (Object.hasOwn(desired, key) ? [] : [remove(member)])),
    ];
  if (!Array.isArray(value) || !Array.isArray(desired)) return [set(field, desired)];

  const edits: Edit[] = [];
  let index = 0;
  // Items that are removed, unless an addition right after them takes their place.
  let leaving: Field[] = [];
  for (const { added, removed, value: items } of diffArrays(value, desired, { comparator: isSameData })) {
    if (added) {
      for (const item of items) {
        const replaced = leaving.shift();
        edits.push(...(replaced ? editsTo(replaced, item) : [insert(field, item, index)]));
      }
      continue;
    }
    edits.push(...leaving.map(remove));
    leaving = removed ? items.map((_, offset) => child(field, index + offset)) : [];
    index += items.length;
  }
  return [...edits, ...leaving.map(remove)];
}
