// The edits to a kubeadm config, or to its ConfigMaps, that make kubeadm write a setting.
import { isObject, listAt, textAt, valueAt } from '../../data';
import { unlessFailed } from '../../errors';
import type { Action } from '../../finding';
import { child, insert, itemsOf, set, textOf } from '../../formats/field';
import { cleanPath } from '../../host/files';
import { componentField } from '../../kubeadm/api';
import { KNOWN_RELEASES } from '../../kubeadm/defaults';
import { flagSetBy } from '../../kubeadm/flags';
import { byRelease, withEdits } from '../../kubeadm/inputs';
import { ETCD, KUBELET } from '../../node/component';
import type { Component, ControlPlaneName } from '../../node/component';
import { etcdDataOf } from '../../node/pods/etcd-data';
import type { Reference } from '../drift/drift';
import { generateView } from '../drift/pods';
import { rivalOf } from '../exclusions';
import { isEmpty } from '../setting';
import type { Difference, NamedSetting } from '../setting';
import type { Adoptable } from './adoptable';

/** The edits; or why only a patch can say it. */
export function persist(
  reference: Reference,
  adoptable: Adoptable,
  difference: Difference,
): Action[] | string {
  const edits = editsFor(reference, adoptable, difference);
  const { name } = adoptable;
  if (typeof edits === 'string' || name === KUBELET || !difference.actual) return edits;
  const rival = storedRival(reference, name, difference.actual, edits);
  return rival === undefined
    ? edits
    : `kubeadm would write ${rival} beside it, which only a patch can remove`;
}

/** A node without this one's patches has to start too, now and after any upgrade. */
function storedRival(
  { generation }: Reference,
  name: ControlPlaneName,
  setting: NamedSetting,
  edits: readonly Action[],
): string | undefined {
  if (flagSetBy(name, setting) === undefined) return undefined;
  const edited = withEdits(generation, edits);
  return [edited, byRelease(edited, KNOWN_RELEASES.last)]
    .map((each) => unlessFailed(() => rivalOf(name, generateView(name, each).settings, setting.name)))
    .find(Boolean);
}

function editsFor(
  reference: Reference,
  { name, container }: Adoptable,
  { kind, actual, generated }: Difference,
): Action[] | string {
  if (actual?.meaning === undefined)
    return actual ? 'only a patch can turn off a default' : 'only a patch can remove a setting';
  if (name === KUBELET && isEmpty(actual.value) && typeof actual.value === 'object')
    return 'only a patch keeps an empty map or list';
  if (name === KUBELET)
    return reference.kubelet
      ? [set(child(reference.kubelet, ...actual.key), actual.value)]
      : 'there is no shared kubelet config';
  const component = reference.components.find((each) => each.name === name);
  if (!component || !container) return 'the configuration has no such component';
  const { cluster } = reference.generation;
  const data = name === ETCD ? etcdDataOf(container) : undefined;
  // kubeadm backs up this directory of the host. A patch makes up for a container that sees it at another path.
  if (
    data &&
    actual.name === `mount ${cleanPath(data.mount.mountPath)}` &&
    data.hostPath !== etcdDataOf(component)?.hostPath &&
    data.mount.hostPath !== data.mount.mountPath
  )
    return [set(child(cluster.field, 'etcd', 'local', 'dataDir'), data.hostPath)];
  if (kind === 'env') return persistVariable(reference, name, actual);
  if (kind === 'mount') return persistMount(component, container, actual, generated);
  if (kind !== 'flag') return 'ClusterConfiguration cannot express it';
  const values = listAt(actual.meaning).map((value) => textAt(value) ?? '');
  if (name === ETCD && actual.name === '--data-dir') {
    const isPlain = container.mounts.some(
      ({ hostPath, mountPath }) => hostPath === values[0] && mountPath === values[0],
    );
    return isPlain
      ? [set(child(cluster.field, 'etcd', 'local', 'dataDir'), values[0] ?? '')]
      : 'its mount differs from it';
  }
  const flag = String(actual.key[0]);
  if (values.length === 1) return component.flags.set(flag, values[0] ?? '');
  if (cluster.api.args === 'map' || String(values) !== String(values.toSorted()))
    return 'kubeadm would not keep its uses in their order';
  const list = componentField(cluster, name, 'Args');
  return [...component.flags.remove(flag), ...values.map((value) => insert(list, { name: flag, value }))];
}

function persistVariable(
  { generation: { cluster } }: Reference,
  name: ControlPlaneName,
  { key, value }: NamedSetting,
): Action[] | string {
  if (cluster.api.args === 'map') return `${cluster.api.name} has no extraEnvs`;
  // kubeadm sorts the variables, and a reference only reaches an earlier one.
  if (textAt(value, 'value')?.includes('$(')) return 'it refers to another variable';
  const list = componentField(cluster, name, 'Envs');
  const entry = itemsOf(list).findLast((each) => textOf(each, 'name') === key[0]);
  return [entry ? set(entry, value) : insert(list, value)];
}

function persistMount(
  generated: Component,
  actual: Component,
  setting: NamedSetting,
  old: NamedSetting | undefined,
): Action[] | string {
  const isAt =
    (path: unknown) =>
    (mount: { mountPath: string }): boolean =>
      cleanPath(mount.mountPath) === path;
  const mount = actual.mounts.find(isAt(setting.key[0]));
  const options = Object.keys(isObject(setting.meaning) ? setting.meaning : {});
  if (!mount || options.some((key) => key !== 'hostPath' && key !== 'readOnly'))
    return 'extraVolumes holds only plain hostPaths';
  if (generated.name === ETCD) return 'ClusterConfiguration has no volumes for etcd';
  // An entry replaces whatever has its name, and makes one mount.
  const name = textAt(valueAt(old?.value, ['mount']), 'name') ?? mount.name;
  const isUsedElsewhere = [...actual.mounts, ...generated.mounts].some(
    (other) =>
      other.name === name &&
      other.mountPath !== mount.mountPath &&
      actual.mounts.some(isAt(cleanPath(other.mountPath))),
  );
  return isUsedElsewhere
    ? "its volume's name is in use at another path"
    : generated.mount({ ...mount, name });
}
