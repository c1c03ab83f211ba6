// Edits to the volumes of a pod, and to their mounts in one of its containers.
import { textAt, valueAt } from '../../data';
import type { Json } from '../../data';
import { PatcherError } from '../../errors';
import { refuse } from '../../finding';
import type { Action } from '../../finding';
import { child, insertSorted, itemsOf, remove, set, textOf } from '../../formats/field';
import type { Field } from '../../formats/field';
import { locationOf } from '../../formats/source';
import { cleanPath, isWithin } from '../../host/files';
import type { Volume } from '../../node/component';

/** The two halves of a mounted volume. */
export interface Entries {
  volume: Field;
  mount: Field;
}

export function containersOf(pod: Field): Field[] {
  return [...itemsOf(pod, 'spec', 'containers'), ...itemsOf(pod, 'spec', 'initContainers')];
}

export function mountVolume(pod: Field, container: Field, desired: Volume, replaced: Entries[]): Action[] {
  const isReplaced = (field: Field): boolean => replaced.some(({ mount }) => mount.value === field.value);
  const occupant = itemsOf(container, 'volumeMounts').find(
    (mount) => textOf(mount, 'mountPath') === desired.mountPath && !isReplaced(mount),
  );
  if (occupant) return cannotMount(occupant, `another volume is mounted at ${desired.mountPath}`);
  const [reused, ...surplus] = replaced;
  if (!reused) return addVolume(pod, container, desired);

  const { volume, mount } = reused;
  if (textOf(mount, 'subPath')) return cannotMount(mount, 'the volume is mounted through a subPath');
  // A type that demands an existing directory would stop the pod in the new place.
  const needsType =
    textOf(volume, 'hostPath', 'type') && textOf(volume, 'hostPath', 'path') !== desired.hostPath;
  return [
    set(child(mount, 'mountPath'), desired.mountPath),
    set(child(volume, 'hostPath', 'path'), desired.hostPath),
    ...(needsType ? [set(child(volume, 'hostPath', 'type'), desired.type)] : []),
    ...surplus.flatMap((each) => unmountVolume(pod, each)),
  ];
}

function addVolume(
  pod: Field,
  container: Field,
  { name: usual, hostPath, mountPath, isReadOnly, type }: Volume,
): Action[] {
  const volumes = child(pod, 'spec', 'volumes');
  const named = (name: string): Field | undefined =>
    itemsOf(volumes).find((each) => textOf(each, 'name') === name);
  const isTaken = (name: string): boolean =>
    mountsOf(pod, name).length > 0 ||
    (named(name) !== undefined && !valueAt(named(name)?.value, ['hostPath']));
  let name = usual;
  for (let suffix = 2; isTaken(name); suffix++) name = `${usual}-${suffix}`;

  const nameOf = (item: Json): string | undefined => textAt(item, 'name');
  const unused = named(name);
  return [
    insertSorted(
      child(container, 'volumeMounts'),
      { mountPath, name, ...(isReadOnly && { readOnly: true }) },
      nameOf,
    ),
    ...(unused
      ? [set(child(unused, 'hostPath', 'path'), hostPath), set(child(unused, 'hostPath', 'type'), type)]
      : [insertSorted(volumes, { hostPath: { path: hostPath, type }, name }, nameOf)]),
  ];
}

export function unmountVolume(pod: Field, { volume, mount }: Entries): Action[] {
  const isShared = mountsOf(pod, textOf(volume, 'name')).length > 1;
  return isShared ? [remove(mount)] : [remove(mount), remove(volume)];
}

function mountsOf(pod: Field, name: string | undefined): Field[] {
  return containersOf(pod)
    .flatMap((container) => itemsOf(container, 'volumeMounts'))
    .filter((mount) => textOf(mount, 'name') === name);
}

function cannotMount(field: Field, reason: string): Action[] {
  return refuse(new PatcherError('unsafe-edit', reason, 'Change this mount by hand.', locationOf(field)));
}

/** The emptyDir volumes that hold a path of the container. */
export function emptyDirsHolding(pod: Field, container: Field, path: string): Field[] {
  const names = itemsOf(container, 'volumeMounts')
    .filter((mount) => isWithin(cleanPath(path), cleanPath(textOf(mount, 'mountPath') ?? '')))
    .map((mount) => textOf(mount, 'name'));
  return itemsOf(pod, 'spec', 'volumes').filter(
    (volume) => names.includes(textOf(volume, 'name')) && child(volume, 'emptyDir').value !== undefined,
  );
}
