import { unlessFailed } from '../../errors';
import type { Host } from '../../host/host';
import { LAST_WITH_CNI_FLAGS } from '../../kubeadm/version';
import { perObject } from '../../memo';
import { flagOf } from '../../node/component';
import { wantsCni } from '../../node/desired';
import { readKubelet, runtimeEndpointOf } from '../../node/kubelet';
import type { Kubelet } from '../../node/kubelet';
import { CONTAINERD_UNIT, isContainerdConfig, readContainerd } from '../../node/runtimes/containerd';
import { readCrio } from '../../node/runtimes/crio';
import type { Snapshot } from '../../node/snapshot';
import { containerdLoader } from './containerd';
import { crioLoader, isCrioConfig, nodeCrioLoader } from './crio';
import { kubeletLoader, usesCniFlags } from './loader';
import type { CniLoader } from './loader';

/** The node's, or those in named files. Throws only when asked: a runtime's broken file must stop no other rule. */
export const cniLoadersOf = perObject(
  ({ host, desired, node, runtimeConfigs = [] }: Snapshot): CniLoader[] => {
    if (node) return readCniLoaders(host, node.kubelet, wantsCni(desired));
    return [
      ...runtimeConfigs
        .filter(isContainerdConfig)
        .flatMap((root) => containerdLoader({ files: [root], version: () => undefined }) ?? []),
      ...runtimeConfigs.filter(isCrioConfig).map((root) => crioLoader([root], root)),
    ];
  },
);

/** Those of the image that named files are meant for. They are followed, and never edited. */
export const imageCniLoaders = perObject((host: Host): CniLoader[] => {
  const kubelet = host.kind === 'image' && unlessFailed(() => readKubelet(host));
  return kubelet === false ? [] : (unlessFailed(() => readCniLoaders(host, kubelet, false)) ?? []);
});

/**
 * The programs on this node that load CNI plugins. With `isRequested`, the runtime that the kubelet names
 * counts even if none of its files is found.
 */
function readCniLoaders(host: Host, kubelet: Kubelet | undefined, isRequested: boolean): CniLoader[] {
  const endpoint = kubelet && runtimeEndpointOf(kubelet);
  const isOld = kubelet && (kubelet.release ?? 0) <= LAST_WITH_CNI_FLAGS && usesCniFlags(kubelet);
  // Docker leaves networking to the kubelet, though a containerd runs beneath it.
  const usesDocker =
    isOld && flagOf(kubelet, 'container-runtime')?.value !== 'remote' && endpoint === undefined;
  const mayBe = (name: string): boolean => !usesDocker && (endpoint?.includes(name) ?? true);
  const isAssumed = isRequested && endpoint !== undefined;
  const crio = mayBe('crio') ? readCrio(host, isAssumed) : undefined;
  return [
    mayBe('containerd') ? containerdLoader(readContainerd(host, isAssumed), CONTAINERD_UNIT) : undefined,
    crio && nodeCrioLoader(host, crio),
    isOld ? kubeletLoader(kubelet) : undefined,
  ].filter((loader) => loader !== undefined);
}
