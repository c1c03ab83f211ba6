// kubeadm's own feature gates, in a ClusterConfiguration.
import type { RuleFinding } from '../../finding';
import { entriesOf } from '../../formats/field';
import { whereIs } from '../../formats/located';
import { KUBEADM_GATES } from '../../kubeadm/cluster-config/gates';
import type { KubeadmConfig } from '../../node/config';
import { runningRelease } from '../../node/releases';
import type { Snapshot } from '../../node/snapshot';

export function kubeadmGateFindings(snapshot: Snapshot, config: KubeadmConfig): RuleFinding[] {
  const { inputs, version, releases } = config;
  const release = version?.minor ?? releases.first;
  const isStored = config === snapshot.cluster?.config;
  return (inputs ? entriesOf(inputs.cluster.field, 'featureGates') : []).flatMap(([name, field]) => {
    const removed = KUBEADM_GATES.get(name) ?? Infinity;
    if (release < removed) return [];
    const successor =
      name === 'PublicKeysECDSA' && field.value === true
        ? 'Set `encryptionAlgorithm: ECDSA-P256`, or renewed certificates get RSA keys. Then remove'
        : 'Remove';
    return {
      // An upgrade prints a stored gate that it does not know, and goes on.
      severity: isStored ? 'warning' : 'at-risk',
      message: `kubeadm 1.${release} ${isStored ? 'ignores' : 'rejects'} its feature gate ${name}, which was removed in 1.${removed}`,
      location: whereIs({ field }),
      remedy: `${successor} the gate${isStored ? ' with `kubectl -n kube-system edit configmap kubeadm-config`' : ''}.`,
      due:
        removed > (runningRelease(snapshot) ?? 0)
          ? { release: removed, setting: `kubeadm ${name}` }
          : undefined,
    } satisfies RuleFinding;
  });
}
