// Where the stored configuration is out of reach, kubeadm's defaults stand in for it.
import { emptyPlan, extend } from '../../change/plan';
import { rootOf } from '../../formats/field';
import { parseDocuments } from '../../formats/source';
import { writePatches } from '../../settings/persist/own-patches';
import { referenceOf } from '../../settings/drift';
import { apiFor, KUBEADM_GROUP } from '../../kubeadm/api';
import { readKubeadmConfig } from '../../node/config';
import type { NodeFile } from './node-file';
import { usage } from './request';
import type { Snapshot } from '../../node/snapshot';
import { referenceIn } from '../adopt/plan';
import { ownSource } from '../../change/options';

/** The same snapshot, if it has a configuration. */
export function withAssumedConfig(snapshot: Snapshot): Snapshot {
  if (typeof referenceOf(snapshot) !== 'string') return snapshot;
  const { host, pods, node } = snapshot;
  const version = pods.find((pod) => pod.version)?.version ?? snapshot.version;
  const text = `apiVersion: ${KUBEADM_GROUP}/${apiFor(version?.minor)}\nkind: ClusterConfiguration\n`;
  const roots = parseDocuments(ownSource("kubeadm's defaults", text)).map(rootOf);
  const config = readKubeadmConfig(roots, { host, version, pods, patches: node?.patches });
  const assumed = { ...snapshot, configs: config ? [config] : [] };
  const reference = referenceOf(assumed);
  if (typeof reference === 'string')
    throw usage(`nothing can be changed: ${reference}`, 'Edit the file by hand.');
  return assumed;
}

/** Our patches are rewritten whole, which must not drop what they take away from the real configuration. */
export function checkPatchesStandAlone(snapshot: Snapshot, file: NodeFile): void {
  const { patches } = file.adoptable(file.field.value ?? null).remainder([], referenceIn(snapshot));
  if (extend(emptyPlan, snapshot.host, writePatches(snapshot, file.name, patches)) !== emptyPlan)
    throw usage(
      `this node's patches for ${file.name} depend on the stored configuration, which is out of reach`,
      'Run the command with the cluster, or name its kubeadm config with --config.',
    );
}
