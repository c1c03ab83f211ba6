import { cleanPath, isWithin } from '../host/files';
import type { Host } from '../host/host';
import { probe } from '../host/view';
import { CA_DIRECTORIES } from '../kubeadm/defaults';
import { volumeAt } from '../kubeadm/volume';
import type { Volume } from '../kubeadm/volume';

const CA_CERTS = '/etc/ssl/certs';

// Where other distributions and installers keep certificates.
const OTHER_CA_DIRECTORIES =
  /^\/(usr|var|etc)(\/local)?(\/share|\/lib)?\/(ssl|openssl|pki|ca-certificates)(\/|$)/;

export function isCaDirectory(path: string): boolean {
  const clean = cleanPath(path);
  // A component's own keys may be kept beside the trust store.
  return (
    OTHER_CA_DIRECTORIES.test(clean) &&
    !/\/(private|etcd|kube\w*)\b/.test(clean) &&
    !/\.(key|crt|pem)$/.test(clean)
  );
}

export function isAbsentCaMount(host: Host, { hostPath }: Volume): boolean {
  return isCaDirectory(hostPath) && probe(host, hostPath).state === 'blocked';
}

/** The smallest directory that kubeadm knows and that holds the path. */
export function kubeadmCaDirectory(path: string): string | undefined {
  return CA_DIRECTORIES.findLast(
    (directory) => ![CA_CERTS, '/etc/pki'].includes(directory) && isWithin(path, directory),
  );
}

/** Under kubeadm's own name for it: with another, an upgrade would mount the path twice. */
export function caVolume(path: string, type = 'DirectoryOrCreate'): Volume {
  return { ...volumeAt(path, type, true), ...(path === CA_CERTS && { name: 'ca-certs' }) };
}
