// The values that the operator has asked for, checked before anything is read or written.
import { PatcherError } from '../errors';
import type { Location } from '../errors';
import { parseAddress, rangeOf } from '../host/addresses';
import { cleanPath } from '../host/files';

export interface Desired {
  /** For FlexVolume drivers. */
  flexVolumeDir?: string | undefined;
  cniBinDir?: string | undefined;
  cniConfDir?: string | undefined;
  /** An empty one removes the setting. */
  cniConfTemplate?: string | undefined;
  /** One address, or an IPv4 and an IPv6 address with a comma between them. */
  nodeIp?: string | undefined;
  /** Where the kubelet's data is kept. It is bind-mounted at /var/lib/kubelet. */
  kubeletRootDir?: string | undefined;
}

/** kubeadm writes flags unquoted, and systemd, Kubernetes and shells each expand something of their own. */
function specialCharacterIn(path: string): string | undefined {
  // Unicode's classes take milliseconds to compile, and few paths need them.
  return /^[\w/.-]*$/.test(path) ? undefined : /[^\p{L}\p{M}\p{N}_/.~+@=,:#-]/u.exec(path)?.[0];
}

/** Whether a path reaches every consumer as it is written. */
export function isPlainPath(path: string): boolean {
  return path.startsWith('/') && specialCharacterIn(path) === undefined;
}

export function wantsCni({ cniBinDir, cniConfDir, cniConfTemplate }: Desired): boolean {
  return (cniBinDir ?? cniConfDir ?? cniConfTemplate) !== undefined;
}

export function checkDesired(desired: Desired): Desired {
  const path = (name: string, value: string | undefined): string | undefined =>
    value === undefined ? value : checkPath(name, value);
  const { cniConfTemplate: template, nodeIp } = desired;
  return {
    flexVolumeDir: checkMountable('--flex-volume-dir', path('--flex-volume-dir', desired.flexVolumeDir)),
    cniBinDir: path('--cni-bin-dir', desired.cniBinDir),
    cniConfDir: path('--cni-conf-dir', desired.cniConfDir),
    cniConfTemplate: template === '' ? template : path('--cni-conf-template', template),
    nodeIp: nodeIp === undefined ? nodeIp : checkNodeIp('--node-ip', nodeIp),
    kubeletRootDir: path('--kubelet-root-dir', desired.kubeletRootDir),
  };
}

const SYSTEM_DIRECTORY =
  /^\/((dev|proc|sys)(\/.*)?|(usr\/(local\/)?)?(s?bin|lib(64|exec)?|share)|boot|etc|home|opt|root|run|tmp|usr|var|usr\/local|etc\/kubernetes(\/(manifests|pki))?|var\/lib(\/(kubelet|etcd))?)$/;

/** The controller manager gets the whole directory, to write in, and in place of its own. */
function checkMountable(name: string, path: string | undefined): string | undefined {
  if (path === undefined || !SYSTEM_DIRECTORY.test(path)) return path;
  throw new PatcherError(
    'unusable-value',
    `${name} "${path}" holds more than drivers`,
    'Name a directory of its own.',
  );
}

export function checkPath(name: string, path: string, location?: Location): string {
  const reject = (cause: string, remedy: string): PatcherError =>
    new PatcherError('unusable-value', `${name} ${JSON.stringify(path)} ${cause}`, remedy, location);
  if (!path.startsWith('/')) throw reject('is not an absolute path', 'Start it with a slash.');
  const special = specialCharacterIn(path);
  if (special !== undefined) {
    throw reject(
      `holds ${JSON.stringify(special)}, which kubeadm writes unquoted and systemd or Kubernetes would read differently`,
      'Use letters, digits and / . _ - + ~ @ = , : # only.',
    );
  }
  const names = path.split('/');
  if (names.includes('..')) throw reject('holds "..", which the kubelet rejects', 'Write the path out.');
  if (names.some((each) => Buffer.byteLength(each) > 255))
    throw reject('has a name that is too long', 'Shorten it.');
  if (cleanPath(path) === '/') throw reject('is the root directory', 'Name a directory of its own.');
  return cleanPath(path);
}

export function checkNodeIp(name: string, value: string, location?: Location): string {
  const cause = whyInvalidNodeIp(value);
  if (cause === undefined) return addressesIn(value).join(',');
  const remedy = 'Give one address, or an IPv4 and an IPv6 address with a comma between them.';
  throw new PatcherError('unusable-value', `${name} ${JSON.stringify(value)} ${cause}`, remedy, location);
}

/** Each in its one spelling. */
export function addressesIn(nodeIp: string): string[] {
  return nodeIp.split(',').map((part) => parseAddress(part.trim())?.text ?? part);
}

export function isUnspecified(address: string): boolean {
  return address === '0.0.0.0' || address === '::';
}

export function whyInvalidNodeIp(value: string): string | undefined {
  const addresses = value.split(',').map((part) => parseAddress(part.trim()));
  const [first, second] = addresses;
  if (addresses.includes(undefined)) return 'is not an IP address';
  if (addresses.length > 2 || first?.family === second?.family) return 'has two addresses of one family';
  const texts = addressesIn(value);
  if (second && texts.some(isUnspecified)) return 'pairs an unspecified address with another';
  const isUnusable = addresses.some(
    (each) => each && ['loopback', 'linkLocal', 'multicast'].includes(rangeOf(each)),
  );
  return isUnusable ? 'is a loopback, link-local or multicast address' : undefined;
}
