// A node that has what used to be stored is behind. It has not been edited.
import { digestOfData, fingerprintOf } from '../../fingerprint';
import { unlessFailed } from '../../errors';
import { COMPONENTS, ETCD, KUBELET } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import { hasLocalEtcd } from '../../kubeadm/generate';
import { unpatched } from '../../kubeadm/inputs';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import type { Component } from '../../node/component';
import { generate } from '../../node/generate';
import { ownRecordOf } from '../../node/own-record';
import { nodeNameOf } from '../../node/snapshot';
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
  const isStored = (name: ComponentName): boolean =>
    name === KUBELET ? inputs.kubelet !== undefined : name !== ETCD || hasLocalEtcd(inputs.cluster);
  return COMPONENTS.filter(isStored).flatMap(
    (name) => unlessFailed(() => settingDigests(name, generate(name, unpatched(inputs)), inputs)) ?? [],
  );
}

/** Whether the node's value has been stored, and the node has not been without it since. */
export function wasStored(snapshot: Snapshot, component: ComponentName, difference: Difference): boolean {
  const { cluster, host } = snapshot;
  if (!cluster?.record) return false;
  const { salt, stored, former } = cluster.record;
  const fingerprint = fingerprintOf(digestOfSetting(component, difference), salt);
  const gone = former[fingerprint];
  const joined = cluster.nodes?.find(({ name }) => name === nodeNameOf(snapshot))?.created;
  // A node that joined afterwards never got it from the cluster.
  if (gone && joined !== undefined && joined > Date.parse(gone.until)) return false;
  // After an edit of the ConfigMap, the record still has the old value as stored.
  const since = stored[fingerprint] ?? gone?.since;
  return since !== undefined && ownRecordOf(host).left[fingerprint] !== since;
}
