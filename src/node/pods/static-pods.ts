// The manifests directory, as the kubelet reads it.
import { posix } from 'node:path';
import { group } from 'd3-array';
import { attempt, PatcherError } from '../../errors';
import { unifiedDiff } from '../../formats/diff';
import { rootOf } from '../../formats/field';
import { documentRanges, parseDocument } from '../../formats/source';
import { yaml } from '../../formats/yaml';
import { resolve, unfollowed } from '../../host/files';
import type { Host } from '../../host/host';
import { hostSource, namesIn } from '../../host/view';
import { isPod, readPod } from './pod';
import type { Pod } from './pod';

const KUBELET_LIMIT = 10 * 1024 * 1024;

export interface Manifest {
  path: string;
  text: string;
  pod: Pod;
}

export interface StaticPod {
  original: Manifest;
  /** Other files that define the same pod, by name: moved out in this order, none gets to run in between. */
  copies: Manifest[];
  /** The kubelet runs the one whose name sorts last. */
  running: Manifest;
}

export function readStaticPods(host: Host, path: string): { pods: StaticPod[]; failures: PatcherError[] } {
  const paths = attempt(() => manifestPaths(host, path));
  if (paths instanceof PatcherError) return { pods: [], failures: [paths] };
  const results = paths.map((each) => attempt(() => readManifest(host, each)));
  const manifests = results.flatMap((each) => (each instanceof PatcherError ? [] : (each ?? [])));
  const byId = group(manifests, ({ pod }) => pod.id);
  return {
    pods: [...byId.values()].flatMap((same) => staticPodOf(host, same)),
    failures: results.filter((result) => result instanceof PatcherError),
  };
}

function manifestPaths(host: Host, path: string): string[] {
  // An empty --pod-manifest-path turns static pods off.
  if (path === '') return [];
  if (resolve(host.files, path).entry?.kind === 'file') return [path];
  return namesIn(host, path).map((name) => posix.join(path, name));
}

function readManifest(host: Host, path: string): Manifest | undefined {
  if (resolve(host.files, path).entry?.kind !== 'file') return undefined;
  const source = hostSource(host, path, yaml);
  if (Buffer.byteLength(source.text) >= KUBELET_LIMIT) {
    const message = 'the kubelet rejects a manifest of 10 MiB or more';
    throw new PatcherError('limit', message, 'Shorten it, or move it out of the directory.', { file: path });
  }
  const [first] = documentRanges(source);
  const root = first && rootOf(parseDocument(source, first, 0));
  if (root && isPod(root)) return { path, text: source.text, pod: readPod(root) };
  if (!/\b(kube-(controller-manager|apiserver|scheduler)|etcd)\.(ya?ml|json)$/.test(path)) return undefined;
  const message = 'the kubelet rejects this manifest: its first document is not a Pod';
  throw new PatcherError('syntax', message, 'It needs `apiVersion: v1` and `kind: Pod`, spelled so.', {
    file: path,
    line: 1,
  });
}

function staticPodOf(host: Host, manifests: Manifest[]): StaticPod[] {
  const rank = ({ path, pod }: Manifest): number =>
    posix.basename(path) === `${pod.name}.yaml`
      ? 0
      : path.length + (/\.(ya?ml|json)$/.test(path) ? 0 : 10_000);
  const [original] = manifests.toSorted((a, b) => rank(a) - rank(b));
  const running = manifests.at(-1);
  if (!original || !running) return [];
  // The original may be a link to one of the others, which then must stay.
  const isLinkedTo = ({ path }: Manifest): boolean =>
    resolve(host.files, original.path).path === unfollowed(host.files, path);
  return [
    { original, copies: manifests.filter((other) => other !== original && !isLinkedTo(other)), running },
  ];
}

export function differenceBetween(original: Manifest, copy: Manifest): string {
  return unifiedDiff(
    { name: original.path, text: original.text },
    { name: copy.path, text: copy.text },
    {},
  ).trimEnd();
}
