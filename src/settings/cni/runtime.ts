import { textOf } from '../../formats/field';
import { flagOf } from '../../formats/located';
import type { Host } from '../../host/host';
import { LAST_WITH_CNI_FLAGS } from '../../kubeadm/version';
import { effective } from '../../node/kubelet';
import type { Kubelet } from '../../node/kubelet';
import { readContainerd } from './containerd';
import { readCrio } from './crio';
import { kubeletLoader, usesCniFlags } from './loader';
import type { CniLoader } from './loader';

const ENDPOINT = { flag: 'container-runtime-endpoint', field: 'containerRuntimeEndpoint', since: 0 };

/**
 * The programs on this node that load CNI plugins. With `isRequested`, the runtime that the kubelet names
 * counts even if none of its files is found.
 */
export function readCniLoaders(host: Host, kubelet: Kubelet | undefined, isRequested: boolean): CniLoader[] {
  const endpoint = kubelet && endpointOf(kubelet);
  const isOld = kubelet && (kubelet.release ?? 0) <= LAST_WITH_CNI_FLAGS && usesCniFlags(kubelet.flags);
  // Docker leaves networking to the kubelet, though a containerd runs beneath it.
  const usesDocker =
    isOld && flagOf(kubelet.flags, 'container-runtime')?.value !== 'remote' && endpoint === undefined;
  const mayBe = (name: string): boolean => !usesDocker && (endpoint?.includes(name) ?? true);
  const isAssumed = isRequested && endpoint !== undefined;
  return [
    mayBe('containerd') ? readContainerd(host, isAssumed) : undefined,
    mayBe('crio') ? readCrio(host, isAssumed) : undefined,
    isOld ? kubeletLoader(kubelet.flags, true) : undefined,
  ].filter((loader) => loader !== undefined);
}

function endpointOf(kubelet: Kubelet): string | undefined {
  const instance = kubelet.instanceConfig;
  return effective(kubelet, ENDPOINT)?.value ?? (instance && textOf(instance, ENDPOINT.field));
}
