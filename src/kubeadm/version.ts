import { PatcherError } from '../errors';
import { tagIn } from '../host/containers/image';

export interface KubernetesVersion {
  text: string;
  minor: number;
  source: '--kubernetes-version' | 'kubeadm' | 'kubernetesVersion' | 'image tag';
}

/** Minor versions of Kubernetes 1, both ends included: all that are possible, when the exact one is unknown. */
export interface Releases {
  first: number;
  last: number;
}

export const ANY_RELEASE: Releases = { first: 0, last: Infinity };

export const only = (minor: number): Releases => ({ first: minor, last: minor });
export const since = (minor: number): Releases => ({ first: minor, last: Infinity });
export const until = (minor: number): Releases => ({ first: 0, last: minor });

/** Nothing for a label such as `stable`, which names no version. */
export function parseVersion(
  text: string | undefined,
  source: KubernetesVersion['source'],
): KubernetesVersion | undefined {
  const minor = /^(?:v|stable-|latest-)?1\.(\d+)(?:$|\.\d|[-+])/.exec(text ?? '')?.[1];
  return text === undefined || minor === undefined ? undefined : { text, minor: Number(minor), source };
}

export function versionOption(text: string | undefined): KubernetesVersion | undefined {
  const version = parseVersion(text, '--kubernetes-version');
  if (version || text === undefined) return version;
  throw new PatcherError(
    'usage',
    `--kubernetes-version "${text}" is not a version`,
    'Write it as v1.34.3 or 1.34.',
  );
}

export function versionOfImage(image: string | undefined): KubernetesVersion | undefined {
  return parseVersion(tagIn(image ?? ''), 'image tag');
}

/** The version if it is one of `releases`. If not, some other kubeadm will read the file. */
export function narrow(releases: Releases, version: KubernetesVersion | undefined): Releases {
  const exact = version && { first: version.minor, last: version.minor };
  return exact && overlaps(releases, exact) ? exact : releases;
}

export function overlaps(a: Releases, b: Releases): boolean {
  return a.first <= b.last && b.first <= a.last;
}

export function allWithin(releases: Releases, bounds: Releases): boolean {
  return bounds.first <= releases.first && releases.last <= bounds.last;
}

/** Up to here the kubelet loads CNI plugins itself. */
export const LAST_WITH_CNI_FLAGS = 23;
