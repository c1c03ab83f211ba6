// The edits to a kubeadm config, or to its ConfigMaps, that make kubeadm write a setting.
import { isEmpty, isObject, textAt } from '../../data';
import { unlessFailed } from '../../errors';
import type { Action } from '../../finding';
import { child, set } from '../../formats/field';
import { cleanPath } from '../../host/files';
import { ETCD, KUBELET } from '../../kubeadm/components';
import type { ControlPlaneName } from '../../kubeadm/components';
import { KNOWN_RELEASES } from '../../kubeadm/defaults';
import { byRelease, unpatched, withEdits } from '../../kubeadm/inputs';
import { hostPathIn } from '../../node/component';
import type { Component } from '../../node/component';
import { componentIn } from '../../node/config';
import type { ControlPlaneConfig } from '../../node/config';
import { generate } from '../../node/generate';
import { mount, volumeIn } from '../desired';
import type { Drift } from '../drift';
import { exclusionsIn, rivalOf } from '../exclusions';
import { flagValuesIn, settingsOf } from '../read';
import { flagSetBy } from '../setting';
import type { DesiredSetting, Difference, Setting } from '../setting';
import { write } from '../write';

/** The edits; or why only a patch can say it. */
export function persist(config: ControlPlaneConfig, drift: Drift, difference: Difference): Action[] | string {
  const edits = editsFor(config, drift, difference);
  const { name } = drift;
  if (typeof edits === 'string') return edits;
  const refusal = edits.find((action) => action.kind === 'refuse');
  if (refusal) return refusal.error.message;
  const rival = name !== KUBELET && difference.actual && storedRival(config, name, difference.actual, edits);
  return rival ? `kubeadm would write ${rival} beside it, which only a patch can remove` : edits;
}

/** A node without this one's patches has to start too, now and after any upgrade. */
function storedRival(
  { inputs }: ControlPlaneConfig,
  name: ControlPlaneName,
  setting: Setting,
  edits: readonly Action[],
): string | undefined {
  if (flagSetBy(name, setting) === undefined) return undefined;
  const edited = withEdits(unpatched(inputs), edits);
  return [edited, byRelease(edited, KNOWN_RELEASES.last)]
    .map((each) =>
      unlessFailed(() => rivalOf(exclusionsIn(name, settingsOf(generate(name, each))), setting.name)),
    )
    .find(Boolean);
}

function editsFor(
  config: ControlPlaneConfig,
  { name, actual: component }: Drift,
  { actual, generated }: Difference,
): Action[] | string {
  if (actual?.meaning === undefined)
    return actual ? 'only a patch can turn off a default' : 'only a patch can remove a setting';
  if (name === KUBELET && isEmpty(actual.value) && typeof actual.value === 'object')
    return 'only a patch keeps an empty map or list';
  const configured = componentIn(config, name);
  if (!configured) return 'the configuration has no such component';
  const dataDir = name === ETCD ? dataDirFor(actual, component, configured) : undefined;
  if (dataDir !== undefined)
    return [set(child(config.inputs.cluster.field, 'etcd', 'local', 'dataDir'), dataDir)];
  if (name === ETCD && actual.name === '--data-dir') return 'its mount differs from it';
  const { kind, key, value, meaning } = actual;
  const desired =
    kind === 'mount'
      ? extraVolumeFor(actual, generated, component, configured)
      : { kind, key, value: kind === 'flag' ? meaning : value };
  return typeof desired === 'string' ? desired : write(configured, [desired]);
}

/** From that one field kubeadm makes etcd's flag and its mount, and it backs up that directory of the host. */
function dataDirFor({ name }: Setting, etcd: Component, configured: Component): string | undefined {
  if (name === '--data-dir') {
    const path = flagValuesIn(etcd, 'data-dir')?.[0];
    return etcd.mounts.some(({ hostPath, mountPath }) => hostPath === path && mountPath === path)
      ? path
      : undefined;
  }
  const data = hostPathIn(etcd, 'data-dir');
  // A patch makes up for a container that sees it at another path.
  const isMoved =
    data &&
    name === `mount ${cleanPath(data.mount.mountPath)}` &&
    data.hostPath !== hostPathIn(configured, 'data-dir')?.hostPath &&
    data.mount.hostPath !== data.mount.mountPath;
  return isMoved ? data.hostPath : undefined;
}

function extraVolumeFor(
  setting: Setting,
  old: Setting | undefined,
  actual: Component,
  configured: Component,
): DesiredSetting | string {
  const volume = volumeIn(setting.value);
  const options = Object.keys(isObject(setting.meaning) ? setting.meaning : {});
  if (!volume || options.some((key) => key !== 'hostPath' && key !== 'readOnly'))
    return 'extraVolumes holds only plain hostPaths';
  // An entry replaces whatever has its name, and makes one mount.
  const name = textAt(old?.value, 'mount', 'name') ?? volume.name;
  const isUsedElsewhere = [...actual.mounts, ...configured.mounts].some(
    (other) =>
      other.name === name &&
      other.mountPath !== volume.mountPath &&
      actual.mounts.some(({ mountPath }) => cleanPath(mountPath) === cleanPath(other.mountPath)),
  );
  return isUsedElsewhere ? "its volume's name is in use at another path" : mount({ ...volume, name });
}
