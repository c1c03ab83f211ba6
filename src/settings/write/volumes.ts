// Writes a container's mounts and its sidecars, and the pod's volumes to go with them.
import { isObject, isSameData, listAt, textAt, valueAt } from '../../data';
import type { Json, JsonObject } from '../../data';
import { PatcherError } from '../../errors';
import { refuse } from '../../finding';
import type { Action } from '../../finding';
import type { Field } from '../../formats/document';
import { editsTo } from '../../formats/edits-to';
import {
  child,
  insert,
  insertSorted,
  itemsOf,
  pathOf,
  remove,
  removeEntry,
  rootOf,
  set,
  textOf,
} from '../../formats/field';
import { pointerTo } from '../../formats/json-patch';
import { locationOf } from '../../formats/source';
import { cleanPath } from '../../host/files';
import { freeVolumeName } from '../../kubeadm/volume';
import type { HostMount } from '../../kubeadm/volume';
import { documentOf } from '../../node/component';
import type { Component } from '../../node/component';
import { containersOf } from '../../node/pods/pod';
import { volumeIn } from '../desired';
import type { DesiredSetting } from '../setting';
import { nameOf, placesIn } from './order';

export function writeMounts(
  component: Component,
  mounts: readonly DesiredSetting[],
  containers: readonly DesiredSetting[],
): Action[] {
  if (mounts.length + containers.length === 0) return [];
  const pod = documentOf(component);
  const list = child(component.field, 'volumeMounts');
  const oldOf = ({ key, replaces }: DesiredSetting): Field[] =>
    replaces?.flatMap(({ entry }) => entry ?? []) ??
    itemsOf(list).filter((entry) => cleanPath(textOf(entry, 'mountPath') ?? '') === key[0]);
  const sidecarOf = ({ key }: DesiredSetting): Field | undefined =>
    containersOf(pod).find((each) => textOf(each, 'name') === key[0]);
  const isMove = ({ value, replaces = [] }: DesiredSetting): boolean =>
    value !== undefined && replaces.length > 0;
  const volumes = volumesAfter(pod, [
    ...mounts.flatMap((setting) => oldOf(setting).slice(Number(isMove(setting)))),
    ...containers
      .flatMap((setting) => sidecarOf(setting) ?? [])
      .flatMap((each) => itemsOf(each, 'volumeMounts')),
  ]);
  const placeOf = placesIn(list, (item) => textAt(item, 'mountPath'));

  const writeMount = (setting: DesiredSetting): Action[] => {
    const { value, field: model, replaces } = setting;
    const old = oldOf(setting);
    const [kept, ...surplus] = old;
    if (value === undefined) return old.map(remove);
    const path = textAt(value, 'mount', 'mountPath') ?? '';
    const occupant = itemsOf(list).find(
      (entry) => textOf(entry, 'mountPath') === path && !old.some(({ key }) => key === entry.key),
    );
    if (occupant) return cannotMount(occupant, `another volume is mounted at ${path}`);
    if (kept && replaces?.[0]) return [...move(replaces[0], kept, value), ...surplus.map(remove)];
    const entry = volumes.mounted(valueAt(value, ['mount']), valueAt(value, ['volume']), model);
    if (kept) return [...editsTo(kept, entry), ...surplus.map(remove)];
    return [model ? insert(list, entry, placeOf(model)) : insertSorted(list, entry, nameOf)];
  };

  const writeSidecar = (setting: DesiredSetting): Action[] => {
    const { value, field: model } = setting;
    const old = sidecarOf(setting);
    if (!isObject(value) || !model) return old ? [removeEntry(old)] : [];
    const own = listAt(value, 'volumeMounts').map((entry) =>
      volumes.mounted(entry, volumeNamed(rootOf(model.document), nameOf(entry))?.value, model),
    );
    const sidecar = own.length > 0 ? { ...value, volumeMounts: own } : value;
    const siblings = child(pod, 'spec', model.parent?.key ?? 'containers');
    if (old && old.parent?.key === siblings.key) return editsTo(old, sidecar);
    return [...(old ? [removeEntry(old)] : []), insert(siblings, sidecar, placesIn(siblings, nameOf)(model))];
  };

  return [...mounts.flatMap(writeMount), ...containers.flatMap(writeSidecar), ...volumes.edits()];
}

/** The mount keeps its name, its options and its comments. */
function move({ field: hostPath, type, subPath }: HostMount, entry: Field, desired: Json): Action[] {
  const volume = volumeIn(desired);
  if (subPath || !volume || !hostPath.parent)
    return cannotMount(entry, 'the volume is mounted through a subPath');
  // A type that demands an existing directory would stop the pod in the new place.
  const needsType = type !== '' && hostPath.value !== volume.hostPath;
  return [
    set(child(entry, 'mountPath'), volume.mountPath),
    set(hostPath, volume.hostPath),
    ...(needsType ? [set(child(hostPath.parent, 'type'), volume.type)] : []),
  ];
}

interface Volumes {
  /** The item of `volumeMounts`, with the name under which the pod will have its volume. */
  mounted(entry: Json | undefined, volume: Json | undefined, model: Field | undefined): Json;
  /** Adds the volumes that have been mounted, and removes those that only the `leaving` mounts used. */
  edits(): Action[];
}

function volumesAfter(pod: Field, leaving: readonly Field[]): Volumes {
  const list = child(pod, 'spec', 'volumes');
  const namesOf = (mounts: readonly Field[]): Set<string | undefined> =>
    new Set(mounts.map((each) => textOf(each, 'name')));
  const gone = new Set(leaving.map((mount) => pointerTo(pathOf(mount))));
  const all = containersOf(pod).flatMap((container) => itemsOf(container, 'volumeMounts'));
  const [freed, inUse] = [
    namesOf(leaving),
    namesOf(all.filter((mount) => !gone.has(pointerTo(pathOf(mount))))),
  ];
  const added = new Map<string | undefined, { volume: JsonObject; model: Field | undefined }>();
  const isTaken = (name: string, volume: JsonObject): boolean => {
    const present = added.get(name)?.volume ?? volumeNamed(pod, name)?.value;
    const isSpare =
      !added.has(name) && !inUse.has(name) && (!present || freed.has(name) || valueAt(present, ['hostPath']));
    return !isSpare && !isSameData(present, { ...volume, name });
  };
  return {
    mounted: (entry, volume, model) => {
      if (!isObject(entry) || !isObject(volume)) return entry ?? null;
      const usual = nameOf(volume) ?? '';
      const name = freeVolumeName(usual, (each) => isTaken(each, volume));
      added.set(name, {
        volume: { ...volume, name },
        model: model && volumeNamed(rootOf(model.document), usual),
      });
      return { ...entry, name };
    },
    edits: () => [
      ...[...added].flatMap(([name, { volume, model }]) => {
        const old = volumeNamed(pod, name);
        if (old) return editsTo(old, volume);
        return [
          model ? insert(list, volume, placesIn(list, nameOf)(model)) : insertSorted(list, volume, nameOf),
        ];
      }),
      ...[...freed]
        .filter((name) => !inUse.has(name) && !added.has(name))
        .flatMap((name) => volumeNamed(pod, name) ?? [])
        .map(remove),
    ],
  };
}

function volumeNamed(pod: Field, name: string | undefined): Field | undefined {
  return itemsOf(pod, 'spec', 'volumes').find((volume) => textOf(volume, 'name') === name);
}

function cannotMount(field: Field, reason: string): Action[] {
  return refuse(new PatcherError('unsafe-edit', reason, 'Change this mount by hand.', locationOf(field)));
}
