// A node that has what used to be stored is behind. It has not been edited.
import { digestOfData, fingerprintOf } from '../../fingerprint';
import { unlessFailed } from '../../errors';
import { KUBELET } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import { podNamesIn } from '../../kubeadm/generate';
import { unpatched } from '../../kubeadm/inputs';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import type { Component } from '../../node/component';
import { timesAt } from '../../node/files/opened';
import { generate } from '../../node/generate';
import { ownRecordOf } from '../../node/own-record';
import type { FormerSetting } from '../../node/own-record';
import { nodeNameOf, ownNodeOf } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { differencesBetween } from '../read';
import type { Difference } from '../setting';
import { withoutConfig } from './compare';

/** It stands for the component's actual value, or for its lack of one. */
function digestOfSetting(component: ComponentName, { name, actual }: Difference): string {
  return digestOfData([component, name, actual?.meaning ?? null]);
}

/** Those in which a component differs from kubeadm's defaults. A default needs no record. */
export function settingDigests(name: ComponentName, component: Component, inputs: KubeadmInputs): string[] {
  const defaults = generate(name, withoutConfig(name, inputs));
  return differencesBetween(defaults, component).map((each) => digestOfSetting(name, each));
}

export function storedDigests(inputs: KubeadmInputs): string[] {
  const names: ComponentName[] = podNamesIn(inputs.cluster);
  return names
    .concat(inputs.kubelet ? KUBELET : [])
    .flatMap(
      (name) => unlessFailed(() => settingDigests(name, generate(name, unpatched(inputs)), inputs)) ?? [],
    );
}

/** Whether the node got its value from the stored configuration, and has not been without it since. */
export function wasStored(snapshot: Snapshot, component: ComponentName, difference: Difference): boolean {
  const { cluster, host } = snapshot;
  if (!cluster?.record) return false;
  const { salt, stored, former } = cluster.record;
  const fingerprint = fingerprintOf(digestOfSetting(component, difference), salt);
  const gone = former[fingerprint];
  // After an edit of the ConfigMap, the record still has the old value as stored.
  const since = stored[fingerprint] ?? gone?.since;
  if (since === undefined || ownRecordOf(host).left[fingerprint] === since) return false;
  return !gone || !cameByHand(snapshot, component, difference, gone);
}

/** Whether the node got the value at a time when the cluster did not have it. */
function cameByHand(
  snapshot: Snapshot,
  component: ComponentName,
  { actual }: Difference,
  { since, until, lacking, isUndone }: FormerSetting,
): boolean {
  if ((ownNodeOf(snapshot)?.created ?? 0) > Date.parse(until)) return true;
  const home = actual?.field.document.source.home;
  const written = home?.kind === 'host-file' ? timesAt(snapshot.host, home.path)?.written : undefined;
  if (written === undefined) return false;
  // No mirror pod shows a kubelet's setting, and one may lag behind its file.
  const wasWithout = component !== KUBELET && lacking.includes(nodeNameOf(snapshot) ?? '');
  return (wasWithout && written > Date.parse(until)) || (isUndone && written < Date.parse(since));
}
