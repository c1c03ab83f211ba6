import { storedName } from '../../cluster/config-maps';
import type { StoredText } from '../../cluster/config-maps';
import type { ClusterState } from '../../cluster/state';
import { attempt, PatcherError } from '../../errors';
import type { Field } from '../../formats/document';
import { yaml } from '../../formats/yaml';
import { firstRoot } from '../../host/view';
import type { StoredState } from '../snapshot';
import { readKubeadmConfig } from '.';
import type { ConfigContext } from '.';
import { caveatsOf, ownerOf } from './owners';

/** A ConfigMap that cannot be understood is left out, and added to `failures`. */
export function readStoredState(
  cluster: ClusterState,
  context: ConfigContext,
  isControlPlane: boolean,
  failures: PatcherError[],
): StoredState {
  const owner = ownerOf(cluster, context.host);
  const storedContext = { ...context, isStored: true, caveats: caveatsOf(owner) };
  const roots = [cluster.kubeadm, cluster.kubelet].flatMap((stored) => {
    const root = stored && attempt(() => checkedRoot(stored, storedContext));
    if (root instanceof PatcherError) failures.push(root);
    return root === undefined || root instanceof PatcherError ? [] : [root];
  });
  const distributions = new Set(cluster.nodes?.map(({ osImage }) => distributionIn(osImage)).filter(Boolean));
  return {
    config: readKubeadmConfig(roots, storedContext),
    // A control plane has nobody to leave the job to. It tries, and is told what it lacks.
    isReadOnly: cluster.isReadOnly && !isControlPlane,
    // If the nodes cannot be listed, what they share is better left alone.
    isMixed: cluster.nodes ? distributions.size > 1 : !cluster.isReadOnly,
    nodes: cluster.nodes,
    mirrorPods: cluster.mirrorPods ?? "a kubelet's credentials cannot change the shared configuration",
    addOns: cluster.addOns,
    record: cluster.record,
    owner,
  };
}

function checkedRoot(stored: StoredText, context: ConfigContext): Field {
  const { name, key, text, resourceVersion, uid } = stored;
  const file = storedName(stored);
  const root = firstRoot({
    name: file,
    text,
    format: yaml,
    home: { kind: 'configmap', name, key, resourceVersion, uid },
  });
  const config = root && readKubeadmConfig([root], context);
  if (root && config && (key === 'kubelet') === (config.kubelet !== undefined)) return root;
  const remedy = 'Restore it with `kubeadm init phase upload-config all --config FILE`.';
  throw new PatcherError('syntax', 'this is not the configuration that kubeadm stores here', remedy, {
    file,
    line: 1,
  });
}

/** "Ubuntu 24.04.1 LTS" and "Ubuntu 22.04 LTS" are one distribution. */
function distributionIn(osImage: string): string {
  return osImage.replace(/\s+\(?v?\d.*/, '');
}
