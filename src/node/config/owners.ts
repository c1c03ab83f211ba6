// The tools that write kubeadm's stored configuration themselves.
import type { ClusterState } from '../../cluster/state';
import type { Action } from '../../finding';
import type { Host } from '../../host/host';
import { isKnownToHave } from '../../host/view';

export interface Owner {
  name: 'Cluster API' | 'kubespray';
  /** It leaves this on every node. */
  path: string;
  isSeenIn(cluster: ClusterState): boolean;
  remedy: string;
}

const OWNERS: Owner[] = [
  {
    name: 'Cluster API',
    path: '/run/cluster-api',
    isSeenIn: ({ nodes = [] }) => nodes.some(({ isFromClusterApi }) => isFromClusterApi),
    remedy:
      'Set it in the KubeadmControlPlane too (spec.kubeadmConfigSpec: extraArgs, extraVolumes and kubeletExtraArgs); `kubeadm-patcher patch` does that.',
  },
  {
    name: 'kubespray',
    path: '/etc/kubernetes/kubelet.env',
    isSeenIn: ({ kubeadm }) => /^certificatesDir: \/etc\/kubernetes\/ssl\b/m.test(kubeadm?.text ?? ''),
    remedy:
      'Set it in the inventory too: kubelet_flexvolumes_plugins_dir, or apiserver_extra_volumes and its kin.',
  },
];

export function ownerOf(cluster: ClusterState, host: Host): Owner | undefined {
  return OWNERS.find((each) => each.isSeenIn(cluster) || isKnownToHave(host, each.path));
}

export function caveatsOf(owner: Owner | undefined): Action[] {
  if (!owner) return [];
  const message = `${owner.name} owns this cluster's configuration, and will overwrite the change`;
  return [{ kind: 'caveat', message, remedy: owner.remedy }];
}
