// What `preflight` learns from the running machine, for a pod that only has the machine's files under a root.
import { join } from 'node:path';
import { isWithin } from '../../host/files';
import type { Host } from '../../host/host';
import { realPathOf } from '../../host/open';
import type { HostOptions } from '../../host/open';
import { versionPrintedBy } from '../../host/programs';
import { isKnownToHave } from '../../host/view';
import { KUBELET_ROOT } from '../../kubeadm/paths';
import { parseVersion } from '../../kubeadm/version';

export const HOST_PATH = [
  '/usr/local/sbin',
  '/usr/local/bin',
  '/usr/sbin',
  '/usr/bin',
  '/sbin',
  '/bin',
  '/opt/bin',
];

/** The mounts are those of the host's first process: the pod's own table calls everything read-only. */
export function hostAt(root: string): HostOptions {
  return { root, mountinfo: join(root, 'proc/1/mountinfo') };
}

/** kubeadm needs no library, so the host's runs here as well. */
export function kubeadmVersionOn(host: Host): string | undefined {
  const path = HOST_PATH.map((directory) => `${directory}/kubeadm`).find((each) => isKnownToHave(host, each));
  const printed = path && versionPrintedBy(realPathOf(host, path), 'version', '--output=short');
  return parseVersion(printed, 'kubeadm')?.text;
}

/**
 * The mounts that hold what the rules read, as one text. A volume that is read-only throughout is not told of
 * later mounts, so once this changes the pod sees files that the host no longer does.
 */
export function layoutOf(host: Host): string {
  const matters = (point: string): boolean =>
    isWithin(KUBELET_ROOT, point) || ['/etc', '/opt', '/usr'].some((top) => isWithin(point, top));
  return host
    .mounts()
    .flatMap(({ point, device, root }) => (matters(point) ? [`${point} ${device} ${root}`] : []))
    .join('\n');
}
