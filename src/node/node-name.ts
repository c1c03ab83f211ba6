import { hostname } from 'node:os';
import { unlessFailed } from '../errors';
import { bytesOf } from '../host/view';
import { KUBERNETES_DIR } from '../kubeadm/paths';
import { flagOf } from '../formats/located';
import type { Snapshot } from './snapshot';

/** The name of this host's Node, as far as the host tells. */
export function nodeNameOf({ host, node }: Snapshot): string | undefined {
  const text = (path: string): string | undefined => unlessFailed(() => bytesOf(host, path))?.toString();
  const name =
    (node?.kubelet && flagOf(node.kubelet.flags, 'hostname-override')?.value) ||
    /\bname: system:node:([^\s@]+)/.exec(text(`${KUBERNETES_DIR}/kubelet.conf`) ?? '')?.[1] ||
    (host.kind === 'live' ? hostname() : text('/etc/hostname'));
  return name?.trim().toLowerCase();
}
