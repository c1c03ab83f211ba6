import { unlessFailed } from '../errors';
import { detached } from '../formats/source';
import { readPod } from './pods/pod';
import type { Pod } from './pods/pod';
import { nodeNameOf } from './snapshot';
import type { Snapshot } from './snapshot';

/** Another node of the cluster. A control plane's mirror pods show what it runs. */
export interface Peer {
  name: string;
  isControlPlane: boolean;
  address: string | undefined;
  pods: Pod[];
}

/** Or why they cannot be seen. Nothing without a cluster. */
export function peersOf(snapshot: Snapshot): Peer[] | string | undefined {
  const { config, nodes, mirrorPods } = snapshot.cluster ?? {};
  if (!config?.inputs || mirrorPods === undefined) return undefined;
  if (typeof mirrorPods === 'string') return mirrorPods;
  if (!nodes) return 'the other nodes cannot be listed';
  const own = nodeNameOf(snapshot);
  return nodes
    .filter(({ name }) => name !== own)
    .map(({ name, isControlPlane, address }) => {
      const pods = mirrorPods
        .filter(({ node }) => node === name)
        .flatMap(({ pod }) => unlessFailed(() => readPod(detached(pod, config.field))) ?? []);
      return { name, address, isControlPlane: isControlPlane || pods.length > 0, pods };
    });
}
