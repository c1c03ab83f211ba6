// A new item goes where its model has it, and so where kubeadm would put it.
import { memoize } from 'es-toolkit';
import { listAt, textAt } from '../../data';
import type { Json } from '../../data';
import type { Field } from '../../formats/document';

export function nameOf(item: Json): string | undefined {
  return textAt(item, 'name');
}

/** Gives the index for an item of another list: after the nearest one before it that `list` has too. */
export function placesIn(
  list: Field,
  idOf: (item: Json) => string | undefined,
): (model: Field | undefined) => number | undefined {
  const ends = new Map(listAt(list.value).map((item, index) => [idOf(item), index + 1]));
  const placesFor = memoize((models: Json | undefined): number[] => {
    let place = 0;
    return listAt(models).map((item) => (place = ends.get(idOf(item)) ?? place));
  });
  return (model) => model && placesFor(model.parent?.value)[Number(model.key)];
}
