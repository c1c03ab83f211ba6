// Where the stored configuration is out of reach, kubeadm's defaults stand in for it.
import { emptyPlan, extend } from '../../change/plan';
import { rootOf } from '../../formats/field';
import { parseDocuments } from '../../formats/source';
import { ownSource } from '../../host/named-file';
import { apiFor, KUBEADM_GROUP } from '../../kubeadm/api';
import { readKubeadmConfig } from '../../node/config';
import type { Snapshot } from '../../node/snapshot';
import { comparedConfig } from '../../settings/drift';
import type { Drift } from '../../settings/drift';
import { remainderOf } from '../../settings/persist/remainder';
import { writePatches } from '../../settings/write/own-patches';
import { usage } from './request';

/** The same snapshot, if it has a configuration. */
export function withAssumedConfig(snapshot: Snapshot): Snapshot {
  if (typeof comparedConfig(snapshot) !== 'string') return snapshot;
  const { host, pods, node } = snapshot;
  const version = pods.find((pod) => pod.version)?.version ?? snapshot.version;
  const text = `apiVersion: ${KUBEADM_GROUP}/${apiFor(version?.minor)}\nkind: ClusterConfiguration\n`;
  const roots = parseDocuments(ownSource("kubeadm's defaults", text)).map(rootOf);
  const config = readKubeadmConfig(roots, { host, version, pods, patches: node?.patches });
  const assumed = { ...snapshot, configs: config ? [config] : [] };
  const stored = comparedConfig(assumed);
  if (typeof stored === 'string') throw usage(`nothing can be changed: ${stored}`, 'Edit the file by hand.');
  return assumed;
}

/** Our patches are rewritten whole, which must not drop what they take away from the real configuration. */
export function checkPatchesStandAlone(snapshot: Snapshot, drift: Drift): void {
  const { patches } = remainderOf(drift, [], snapshot);
  if (extend(emptyPlan, snapshot.host, writePatches(snapshot, drift.name, patches)) !== emptyPlan)
    throw usage(
      `this node's patches for ${drift.name} depend on the stored configuration, which is out of reach`,
      'Run the command with the cluster, or name its kubeadm config with --config.',
    );
}
