// From differences to the kubeadm patches that make kubeadm write them.
import { uniqBy } from 'es-toolkit';
import { isObject, isSameData, listAt, textAt, valueAt } from '../../data';
import type { Json, JsonObject, Path } from '../../data';
import type { Field } from '../../formats/document';
import { itemsOf, pathOf, textOf } from '../../formats/field';
import { pointerTo } from '../../formats/json-patch';
import { isControlPlaneName } from '../../kubeadm/components';
import { factsOf } from '../../kubeadm/flags';
import { DELETE_BY_VALUE, mergePatch } from '../../kubeadm/patch-types';
import { POD_SHAPE, shapeIn } from '../../kubeadm/pod-api/schema';
import type { Shape } from '../../kubeadm/pod-api/schema';
import { freeVolumeName } from '../../kubeadm/volume';
import { documentOf } from '../../node/component';
import type { Component } from '../../node/component';
import { expandedIn } from '../pod-settings';
import { fieldAt, isOfPod } from '../read';
import type { Difference } from '../setting';
import { nameOf } from './order';

/** By their types. */
export type PatchSet = Partial<Record<'json' | 'strategic', Json>>;

export interface PatchStyle {
  /** The list that flags are appended to. */
  flagList: 'command' | 'args';
  /** Flags are deleted by their text, in the strategic patch, which then has to be applied first. */
  deletesByValue?: boolean;
  /** Words of a later release's `command` to delete too. Until then, that does nothing. */
  laterDefaults?: readonly string[];
}

export function flagListOf(container: Component): PatchStyle['flagList'] {
  return itemsOf(container.field, 'args').length > 0 ? 'args' : 'command';
}

/** Patches that hold only the differences, so that the next release's defaults still arrive. */
export function podPatches(
  generated: Component,
  actual: Component,
  differences: readonly Difference[],
  style: PatchStyle,
): PatchSet {
  const of = (kind: Difference['kind']): Difference[] => differences.filter((each) => each.kind === kind);
  const fields = of('field').map(({ key, actual: setting }) => {
    const isOwn = !isOfPod(key);
    const data = (isOwn ? actual.field : documentOf(actual)).value;
    return {
      isOwn,
      patch: fieldPatch(data, key, replacing(setting?.value ?? null, pathOf(fieldAt(actual, key)))),
    };
  });
  const merged = (isOwn: boolean): JsonObject =>
    combine(fields.filter((each) => each.isOwn === isOwn).map(({ patch }) => patch));
  const mounts = mountPatches(generated, actual, of('mount'), of('container'));
  const own = {
    ...merged(true),
    ...(style.deletesByValue && flagDeletions(generated, of('flag'), style)),
    ...listed('env', variablePatches(of('env'))),
    ...listed('volumeMounts', mounts.volumeMounts),
  };
  const others = (list: string): Json[] =>
    of('container')
      .filter((each) => (each.actual ?? each.generated)?.field.parent?.key === list)
      .map((each) => keyed(each, 'name', (value) => mounts.renamed(value)));
  // A new container would otherwise come first, and other people's JSON patches count on the control plane's being so.
  const needsOwn = Object.keys(own).length > 0 || others('containers').length > 0;
  const containerName = textOf(generated.field, 'name') ?? '';
  const spec = {
    ...listed('containers', needsOwn ? [{ name: containerName, ...own }, ...others('containers')] : []),
    ...listed('initContainers', others('initContainers')),
    ...listed('volumes', mounts.volumes),
  };
  const strategic = combine([merged(false), Object.keys(spec).length > 0 ? { spec } : {}]);
  const operations = flagOperations(generated, of('flag'), style);
  const guard = { op: 'test', path: pointerTo([...pathOf(generated.field), 'name']), value: containerName };
  return {
    ...(operations.length > 0 && { json: [guard, ...operations] }),
    ...(Object.keys(strategic).length > 0 && { strategic }),
  };
}

export function kubeletPatches(actual: Json | undefined, differences: readonly Difference[]): PatchSet {
  // An empty map that has gained keys is not to be removed.
  const isFilled = ({ key, actual: setting }: Difference): boolean =>
    !setting && isObject(valueAt(actual, key));
  const patches = differences
    .filter((each) => !isFilled(each))
    .map(({ key, actual: setting }) => fieldPatch(actual, key, setting?.value ?? null));
  return patches.length > 0 ? { strategic: combine(patches) } : {};
}

function flagDeletions(
  container: Component,
  differences: readonly Difference[],
  { laterDefaults = [] }: PatchStyle,
): JsonObject {
  const words = differences.flatMap(({ key }) => container.uses(String(key[0])).map(({ field }) => field));
  const from = (list: string, more: readonly string[] = []): JsonObject =>
    listed(DELETE_BY_VALUE + list, [
      ...words.flatMap((word) =>
        word.parent?.key === list && textOf(word)?.startsWith('--') ? [word.value ?? null] : [],
      ),
      ...more,
    ]);
  return { ...from('command', laterDefaults), ...from('args') };
}

/**
 * A strategic patch would replace `command` or `args` whole, and with them the next release's flags or another
 * patch's. So flags are appended, where the last use wins; and removed by position only behind a test.
 */
function flagOperations(
  container: Component,
  differences: readonly Difference[],
  { flagList, deletesByValue }: PatchStyle,
): Json[] {
  const { name } = container;
  const removed = (deletesByValue ? [] : differences)
    .filter(
      ({ key, actual }) => !actual || (isControlPlaneName(name) && factsOf(name, String(key[0])).repeats),
    )
    .flatMap(({ key }) => container.uses(String(key[0])).map(({ field }) => field))
    .sort((a, b) => Number(b.key) - Number(a.key));
  return [
    ...removed.flatMap((field): Json[] => [
      { op: 'test', path: pointerTo(pathOf(field)), value: field.value ?? null },
      { op: 'remove', path: pointerTo(pathOf(field)) },
    ]),
    ...differences.flatMap(({ name: flag, actual }) =>
      listAt(actual?.meaning).map((value) => ({
        op: 'add',
        path: pointerTo([...pathOf(container.field), flagList, '-']),
        value: `${flag}=${textAt(value) ?? ''}`,
      })),
    ),
  ];
}

/** A patch's variables come first, unless it names those that they take in before them. */
function variablePatches(differences: readonly Difference[]): Json[] {
  const patches = differences.flatMap((each) => [
    ...(each.actual ? expandedIn(each.actual.field).map((name) => ({ name })) : []),
    keyed(each, 'name'),
  ]);
  return uniqBy(patches, nameOf);
}

function mountPatches(
  generated: Component,
  actual: Component,
  mounts: readonly Difference[],
  containers: readonly Difference[],
): { volumeMounts: Json[]; volumes: Json[]; renamed: (container: Json) => Json } {
  const volumesOf = (component: Component): Map<string | undefined, Json | undefined> =>
    new Map(
      itemsOf(documentOf(component), 'spec', 'volumes').map((volume) => [
        textOf(volume, 'name'),
        volume.value,
      ]),
    );
  const [old, own] = [volumesOf(generated), volumesOf(actual)];
  const nameIn = (mount: Json | undefined): string | undefined => textAt(mount, 'name');
  const mountOf = (setting: Difference['actual']): Json | undefined => valueAt(setting?.value, ['mount']);
  const replaced = mounts.map((each) => mountOf(each.generated));
  const stillUsed = allMounts(documentOf(generated)).filter((mount) => !replaced.includes(mount));
  const isInUse = (name: string | undefined): boolean => stillUsed.some((mount) => nameIn(mount) === name);
  // A name that kubeadm uses for another volume, which stays, cannot be taken over.
  const nameFor = (name: string | undefined): string =>
    freeVolumeName(name ?? '', (each) =>
      each === name
        ? isInUse(name) && !isSameData(old.get(name), own.get(name))
        : old.has(each) || own.has(each),
    );
  const rename = (item: Json | undefined): Json => ({
    ...(isObject(item) && item),
    name: nameFor(nameIn(item)),
  });

  const added = [
    ...mounts.flatMap((each) => mountOf(each.actual) ?? []),
    ...containers.flatMap((each) => listAt(each.actual?.value, 'volumeMounts')),
  ];
  const needed = new Set(added.map(nameIn));
  const unused = new Set(
    replaced.flatMap((mount) => nameIn(mount) ?? []).filter((name) => !isInUse(name) && !needed.has(name)),
  );
  const isSamePath = ({ generated: before, actual: now }: Difference): boolean =>
    textAt(mountOf(before), 'mountPath') === textAt(mountOf(now), 'mountPath');
  return {
    // A strategic merge knows a mount by its mountPath, so the old one would stay unless it is deleted.
    volumeMounts: [
      ...mounts
        .filter((each) => each.generated && !isSamePath(each))
        .map((each) => ({ mountPath: textAt(mountOf(each.generated), 'mountPath') ?? '', $patch: 'delete' })),
      ...mounts
        .filter((each) => each.actual)
        .map((each) =>
          overriding(isSamePath(each) ? mountOf(each.generated) : undefined, rename(mountOf(each.actual))),
        ),
    ],
    volumes: [
      ...[...unused].map((name) => ({ name, $patch: 'delete' })),
      ...[...needed].map((name) => overriding(old.get(nameFor(name)), rename(own.get(name)))),
    ],
    renamed: (container) =>
      mergePatch(container, listed('volumeMounts', listAt(container, 'volumeMounts').map(rename))),
  };
}

function allMounts(pod: Field): Json[] {
  return ['containers', 'initContainers']
    .flatMap((list) => listAt(pod.value, 'spec', list))
    .flatMap((container) => listAt(container, 'volumeMounts'));
}

/** An item of a list that is merged by `mergeKey`. */
function keyed(
  { key, generated, actual }: Difference,
  mergeKey: string,
  adapt = (value: Json): Json => value,
): Json {
  return actual
    ? overriding(generated?.value, adapt(actual.value))
    : { [mergeKey]: key[0] ?? '', $patch: 'delete' };
}

/** `value`, with a null for each key of `old` that a merge would otherwise keep. */
function overriding(old: Json | undefined, value: Json): Json {
  if (!isObject(old) || !isObject(value)) return value;
  const keys = [...new Set([...Object.keys(value), ...Object.keys(old)])];
  return Object.fromEntries(keys.map((key) => [key, overriding(old[key], value[key] ?? null)]));
}

/** A list that Kubernetes merges by key has to be told that it replaces the old one. */
function replacing(value: Json, path: Path): Json {
  const shape = path.reduce<Shape | undefined>(shapeIn, POD_SHAPE);
  const isMerged = typeof shape === 'object' && 'list' in shape && shape.mergeKey !== undefined;
  return isMerged && Array.isArray(value) ? [...value, { $patch: 'replace' }] : value;
}

/** Sets one field. What `data` lacks is removed from its top: half a probe would be no probe. */
function fieldPatch(data: Json | undefined, path: Path, value: Json): Json {
  const [key, ...rest] = path;
  if (key === undefined) return value;
  const inner = valueAt(data, [key]);
  return { [key]: inner === undefined || inner === null ? null : fieldPatch(inner, rest, value) };
}

/** Unlike a merge patch, this keeps the nulls. */
function combine(patches: readonly Json[]): JsonObject {
  const all: JsonObject = {};
  for (const [key, value] of patches.flatMap((patch) => Object.entries(isObject(patch) ? patch : {}))) {
    const earlier = all[key];
    all[key] = isObject(earlier) && isObject(value) ? combine([earlier, value]) : value;
  }
  return all;
}

function listed(key: string, items: Json[]): JsonObject {
  return items.length > 0 ? { [key]: items } : {};
}
