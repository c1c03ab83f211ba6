// Every node gets what is stored, so a file may not add what is right for one node alone.
import type { PatcherError } from '../../../errors';
import { child } from '../../../formats/field';
import type { Field } from '../../../formats/document';
import type { Section } from '../../../kubeadm/api';
import { CONTROL_PLANE, KUBELET } from '../../../kubeadm/components';
import type { ComponentName } from '../../../kubeadm/components';
import { factsOf } from '../../../kubeadm/flags';
import type { KubeadmInputs } from '../../../kubeadm/inputs';
import { peersOf } from '../../../node/peers';
import type { Peer } from '../../../node/peers';
import type { Snapshot } from '../../../node/snapshot';
import { kubeletSettings } from '../../../settings/kubelet-settings';
import { mentions, namesNode } from '../../../settings/persist/private-values';
import { compare } from '../../../settings/setting';
import { sharingOf } from '../../adopt/job';
import { flagsIn, mistakeAt } from './check';
import type { ConfigFile } from './read';

/** It goes by the file, since on this node such a value may be the default, and change nothing. */
export function refuseNodeValues(
  { cluster, kubelet }: ConfigFile,
  stored: KubeadmInputs,
  now: Snapshot,
  forced: readonly ComponentName[],
): void {
  const all = peersOf(now);
  const peers = Array.isArray(all) ? all : [];
  const { identity } = sharingOf(now, {});
  const controlPlanes = peers.filter(({ isControlPlane }) => isControlPlane);
  if (cluster) checkFlags(cluster, stored.cluster, { identity, peers: controlPlanes, forced });
  if (!kubelet || !stored.kubelet || peers.length === 0 || forced.includes(KUBELET)) return;
  for (const { name, key, actual } of compare(kubeletSettings(stored.kubelet), kubeletSettings(kubelet)))
    if (actual && namesNode(KUBELET, actual, identity)) throw refusal(KUBELET, name, child(kubelet, ...key));
}

interface Nodes {
  identity: readonly string[];
  peers: readonly Peer[];
  forced: readonly ComponentName[];
}

function checkFlags(given: Section, stored: Section, { identity, peers, forced }: Nodes): void {
  const others = peers.flatMap(({ name, address }) => [name, address ?? name]);
  for (const component of CONTROL_PLANE) {
    const known = flagsIn(stored, component);
    for (const { name, value, entry } of flagsIn(given, component)) {
      if (known.some((each) => each.name === name && each.value === value)) continue;
      const { scope } = factsOf(component, name);
      if (scope === 'one-start')
        throw mistakeAt(entry, `${name} is for one start, and does harm at the next`, 'Leave it out.');
      // A list of all the control planes is right on each.
      const isOwn = scope !== undefined || (mentions(value, identity) && !mentions(value, others));
      if (isOwn && peers.length > 0 && !forced.includes(component)) throw refusal(component, name, entry);
    }
  }
}

function refusal(component: ComponentName, name: string, field: Field): PatcherError {
  return mistakeAt(
    field,
    `this value of ${name} is for one node, and the others would get it too`,
    `Leave it out, and run \`kubeadm-patcher set ${component}\` with it on each node. \`kubeadm-patcher apply ${component} --force -f FILE\` stores it regardless.`,
  );
}
