import type { Volume } from './component';
import { cleanPath, isWithin, probe } from './host-view';
import type { Host } from './host-view';
import type { Releases } from './version';

export const CA_CERTS = '/etc/ssl/certs';

/** What kubeadm mounts beside /etc/ssl/certs if it exists, and in which releases. */
export const optionalCaDirectories: Record<string, Releases> = {
  '/etc/ca-certificates': { first: 11, last: Infinity },
  '/etc/pki': { first: 0, last: 30 },
  '/etc/pki/ca-trust': { first: 31, last: Infinity },
  '/etc/pki/tls/certs': { first: 31, last: Infinity },
  '/usr/local/share/ca-certificates': { first: 11, last: Infinity },
  '/usr/share/ca-certificates': { first: 11, last: Infinity },
};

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
  return Object.keys(optionalCaDirectories).findLast(
    (directory) => directory !== '/etc/pki' && isWithin(path, directory),
  );
}

/** Under kubeadm's own name for it: with another, an upgrade would mount the path twice. */
export function caVolume(path: string, type = 'DirectoryOrCreate'): Volume {
  const label = path
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(-63)
    .replace(/^-|-$/g, '');
  return {
    name: path === CA_CERTS ? 'ca-certs' : label,
    hostPath: path,
    mountPath: path,
    isReadOnly: true,
    type,
  };
}
