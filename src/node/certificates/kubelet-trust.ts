// Whether the API server would accept this node's kubelet, by the files alone.
import { API_SERVER } from '../../kubeadm/components';
import { hostPathIn } from '../component';
import { pathSettingOf, switchOf } from '../kubelet';
import { containerAmong } from '../pods/pod';
import type { Snapshot } from '../snapshot';
import { certificateDirectoryOf } from '.';
import { certificatesAt } from './pem';

export const KUBELET_CA_FLAG = 'kubelet-certificate-authority';

/** The host's path of the CA by which the API server verifies kubelets. Without one, it verifies none. */
export function kubeletCaOf({ pods }: Snapshot): string | undefined {
  const apiServer = containerAmong(pods, API_SERVER);
  return apiServer && hostPathIn(apiServer, KUBELET_CA_FLAG)?.hostPath;
}

/** Only a kubelet that signs for itself is sure to be refused. */
export function whyKubeletUntrusted(snapshot: Snapshot): string | undefined {
  const { host, node } = snapshot;
  const [ca, kubelet] = [kubeletCaOf(snapshot), node?.kubelet];
  if (ca === undefined || !kubelet?.isConfigured) return undefined;
  if (pathSettingOf(kubelet, 'tls-cert-file', 'tlsCertFile')) return undefined;
  if (switchOf(kubelet, 'rotate-server-certificates', 'serverTLSBootstrap') === true) return undefined;
  const roots = certificatesAt(host, ca);
  const chain = certificatesAt(host, `${certificateDirectoryOf(kubelet)}/kubelet.crt`);
  const isTrusted = chain.some((each) => roots.some((root) => each.verify(root.publicKey)));
  return isTrusted || roots.length === 0 ? undefined : "this node's kubelet has signed its own certificate";
}
