// Single settings of one pod, brought into another.
import { isObject, isSameData, listAt, textAt, valueAt } from '../../data';
import type { Json } from '../../data';
import { PatcherError } from '../../errors';
import { pathOf, textOf } from '../../formats/field';
import { pointerTo } from '../../formats/json-patch';
import { toOperations } from '../../formats/operations';
import { locationOf } from '../../formats/source';
import { withProbes } from '../../settings/drift/pods';
import type { PodView } from '../../settings/drift/pods';
import { compare } from '../../settings/setting';
import type { Difference } from '../../settings/setting';
import { applied, flagListOf, podPatches } from '../../settings/write/patches';
import { commandLineOf } from '../../node/pods/container-flags';

/** The probes go with the flags that kubeadm derives them from, unless they are among the node's `edits`. */
export function mergedPod(
  node: PodView,
  source: PodView,
  names: ReadonlySet<string>,
  edits: readonly Difference[],
): Json {
  const all = compare(node.settings, source.settings);
  const differences = withProbes(
    node.name,
    all.filter(({ name }) => names.has(name) && name !== 'name'),
    all.filter(({ name }) => !edits.some((edit) => edit.name === name)),
  );
  const kept = withoutFlags(
    node,
    differences.flatMap(({ kind, key }) => (kind === 'flag' ? [String(key[0])] : [])),
  );
  const patches = podPatches(node, source, differences, { flagList: flagListOf(node), deletesByValue: true });
  const merged = arranged(applied(kept, patches), kept, source.pod.value);
  if (!names.has('name')) return merged;
  // To a strategic patch, another name is another container.
  const path = pointerTo([...pathOf(node.container.field), 'name']);
  return applied(merged, {
    json: [{ op: 'replace', path, value: textOf(source.container.field, 'name') ?? '' }],
  });
}

/** In any spelling, also with the value as a word of its own. */
export function withoutFlags({ pod, container }: PodView, names: readonly string[]): Json {
  const { script } = commandLineOf(container.field);
  if (script && names.length > 0)
    throw new PatcherError(
      'unsafe-edit',
      'the flags are inside a shell script',
      'Move them into `command`, one to an item.',
      locationOf(script.field),
    );
  const removals = names.flatMap((name) => container.flags.remove(name));
  return toOperations(
    pod.document.syntax,
    removals.filter((action) => action.kind === 'edit'),
  ).data;
}

/** What `old` had keeps its order there. What is new goes where `model` has it, and so where kubeadm would put it. */
function arranged(data: Json, old: Json | undefined, model: Json | undefined): Json {
  if (isSameData(data, old)) return old ?? null;
  if (isSameData(data, model)) return model ?? null;
  if (isObject(data))
    return Object.fromEntries(
      // A list that has lost its last item goes, as it does in kubeadm's output.
      Object.entries(data)
        .filter(([key, value]) => !isSameData(value, []) || isSameData(valueAt(old, [key]), []))
        .map(([key, value]) => [key, arranged(value, valueAt(old, [key]), valueAt(model, [key]))]),
    );
  if (!Array.isArray(data)) return data;
  const [before, models] = [listAt(old), listAt(model)];
  const placeIn = (list: readonly Json[], item: Json): number =>
    list.findIndex((each) => idOf(each) === idOf(item));
  const result = data.filter((item) => placeIn(before, item) >= 0);
  // A strategic merge moves the items that it names, and leaves a list of words in order.
  if (result.every(isObject)) result.sort((a, b) => placeIn(before, a) - placeIn(before, b));
  for (const item of data.filter((each) => placeIn(before, each) < 0)) {
    const place = placeIn(models, item);
    const previous = models.slice(0, place).findLast((each) => placeIn(result, each) >= 0);
    const next = previous === undefined ? 0 : placeIn(result, previous) + 1;
    result.splice(place < 0 ? result.length : next, 0, item);
  }
  return result.map((item) => arranged(item, before[placeIn(before, item)], models[placeIn(models, item)]));
}

function idOf(item: Json): string {
  return textAt(item, 'mountPath') ?? textAt(item, 'name') ?? JSON.stringify(item);
}
