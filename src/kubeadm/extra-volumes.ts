// Volumes as a kubeadm config holds them: hostPaths only, and none for etcd.
import { valueAt } from '../data';
import type { JsonObject } from '../data';
import { PatcherError } from '../errors';
import { refuse } from '../finding';
import type { Action } from '../finding';
import { child, insert, itemsOf, remove, set, textOf } from '../formats/field';
import type { Field } from '../formats/field';
import { locationOf } from '../formats/source';
import { ETCD } from '../node/component';
import type { ControlPlaneName, HostMount, Volume } from '../node/component';
import type { Releases } from './version';
import { componentField } from './api';
import type { Section } from './api';

export function extraVolumesOf(cluster: Section, component: ControlPlaneName): HostMount[] {
  if (component === ETCD) return [];
  const list = componentField(cluster, component, 'Volumes');
  if (!Array.isArray(list.value ?? [])) {
    const message = `kubeadm rejects this: ${String(list.key)} is a list`;
    throw new PatcherError('syntax', message, 'Start each volume with a dash.', locationOf(list));
  }
  return itemsOf(list).map((entry) => {
    const isSet = (key: string): boolean => valueAt(entry.value, [key]) === true;
    return {
      name: textOf(entry, 'name') ?? '',
      hostPath: textOf(entry, 'hostPath') ?? '',
      mountPath: textOf(entry, 'mountPath') ?? '',
      isReadOnly: cluster.api.layout === 'flat' ? !isSet('writable') : isSet('readOnly'),
      type: textOf(entry, 'pathType') ?? '',
      field: child(entry, 'hostPath'),
    };
  });
}

/** The entry that a mount comes from. Nothing for one that kubeadm adds by itself. */
export function entryOf({ field, isBuiltIn }: HostMount): Field[] {
  return isBuiltIn || !field.parent ? [] : [field.parent];
}

/** The last of `entries` becomes the volume, and the others go. With none, it is added. */
export function setExtraVolume(
  { cluster, releases }: { cluster: Section; releases: Releases },
  component: ControlPlaneName,
  volume: Volume,
  entries: readonly Field[],
): Action[] {
  const list = componentField(cluster, component, 'Volumes');
  const unsupported = (message: string, remedy: string): Action[] =>
    refuse(new PatcherError('unsupported', message, remedy, locationOf(list)));
  if (component === ETCD)
    return unsupported("kubeadm has no setting for etcd's volumes", 'Mount it with a kubeadm patch.');
  const [reused, ...surplus] = entries.toReversed();
  const fields = fieldsOf(volume, cluster, releases);
  if (reused) return [...overwrite(reused, fields, volume), ...surplus.map(remove)];
  if (releases.last >= 9) return [insert(list, fields)];
  return unsupported(
    'kubeadm before 1.9 has no setting for volumes',
    'Run kubeadm through `kubeadm-patcher post-init --`, which fixes the manifest itself.',
  );
}

function fieldsOf(volume: Volume, { api }: Section, releases: Releases): JsonObject {
  const { name, hostPath, mountPath, isReadOnly, type } = volume;
  const isFlat = api.layout === 'flat';
  return {
    name,
    hostPath,
    mountPath,
    ...(isFlat && !isReadOnly && releases.last >= 10 && { writable: true }),
    ...(!isFlat && isReadOnly && { readOnly: true }),
    ...(releases.last >= 11 && { pathType: type }),
  };
}

/** The name is set too: under any other, kubeadm would add its own volume at the same mountPath. */
function overwrite(entry: Field, fields: JsonObject, { isReadOnly }: Volume): Action[] {
  const readOnly = child(entry, 'readOnly');
  return [
    ...Object.entries(fields).map(([key, value]) => set(child(entry, key), value)),
    ...(readOnly.value === true && !isReadOnly ? [set(readOnly, false)] : []),
  ];
}
