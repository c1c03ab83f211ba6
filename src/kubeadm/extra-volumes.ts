// Volumes as a kubeadm config holds them: hostPaths only, and none for etcd.
import { valueAt } from '../data';
import { PatcherError } from '../errors';
import { child, itemsOf, textOf } from '../formats/field';
import { locationOf } from '../formats/source';
import { componentField } from './api';
import type { Section } from './api';
import { ETCD } from './components';
import type { ControlPlaneName } from './components';
import type { HostMount } from './volume';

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
      entry,
    };
  });
}
