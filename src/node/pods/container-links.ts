// Symbolic links as a container follows them: through its own mounts, with nothing of the host between those.
import { posix } from 'node:path';
import { cleanPath, isWithin, listDirectory, resolve } from '../../host/files';
import type { Entry } from '../../host/files';
import type { Host } from '../../host/host';
import type { Volume } from '../../kubeadm/volume';

const DEEPEST = 4;
const DIRECTORY: Entry = { kind: 'directory', mode: 0o755, uid: 0 };

export interface DanglingLink {
  link: string;
  /** The path at which the container's view runs out. */
  missing: string;
}

const selfContained = new WeakMap<Host, Map<string, boolean>>();

/** The links under `directories` that resolve on the host, but not in a container that has only `volumes`. */
export function danglingLinks(
  host: Host,
  volumes: readonly Volume[],
  directories: readonly Volume[],
): DanglingLink[] {
  // Every component mounts the same few directories. If their links stay among them, one scan serves for all.
  const own = volumes.filter(({ mountPath }) =>
    directories.some((directory) => isWithin(cleanPath(mountPath), cleanPath(directory.mountPath))),
  );
  const key = JSON.stringify(
    [own, directories].map((each) => each.map(({ hostPath, mountPath }) => [hostPath, mountPath])),
  );
  const known = selfContained.get(host) ?? new Map<string, boolean>();
  const isSelfContained = known.get(key) ?? scan(host, own, directories).length === 0;
  selfContained.set(host, known.set(key, isSelfContained));
  return isSelfContained ? [] : scan(host, volumes, directories);
}

function scan(host: Host, volumes: readonly Volume[], directories: readonly Volume[]): DanglingLink[] {
  const container = containerFiles(host, volumes);
  return directories.flatMap(({ hostPath, mountPath }) => {
    const [outside, inside] = [resolve(host.files, hostPath).path, resolve(container, mountPath).path];
    return linksUnder(host, outside, DEEPEST)
      .filter((name) => !resolve(container, name, inside).entry && resolve(host.files, name, outside).entry)
      .map((name) => ({ link: posix.join(mountPath, name), missing: resolve(container, name, inside).path }));
  });
}

/** Where a path leads inside a container that has only `volumes`. */
export function resolveInContainer(host: Host, volumes: readonly Volume[], path: string): string {
  return resolve(containerFiles(host, volumes), path).path;
}

/** The links that `resolveInContainer` follows, and last its result. */
export function routeInContainer(host: Host, volumes: readonly Volume[], path: string): string[] {
  const files = containerFiles(host, volumes);
  const links: string[] = [];
  const entry = (step: string): Entry | undefined => {
    if (files.entry(step)?.kind === 'link') links.push(step);
    return files.entry(step);
  };
  const { path: target } = resolve({ entry }, path);
  return [...links, target];
}

function containerFiles(host: Host, volumes: readonly Volume[]): { entry(path: string): Entry | undefined } {
  const mounts = volumes
    .filter(({ hostPath }) => hostPath.startsWith('/'))
    .map(({ hostPath, mountPath, subPath = '' }) => ({
      point: cleanPath(mountPath),
      source: resolve(host.files, posix.join(hostPath, subPath)).path,
    }))
    .sort((a, b) => b.point.length - a.point.length);
  const look = (path: string): Entry | undefined => {
    const mount = mounts.find(({ point }) => isWithin(path, point));
    const entry = mount && host.files.entry(mount.source + path.slice(mount.point.length));
    // The runtime creates the directories above a mount point.
    return entry ?? (mounts.some(({ point }) => isWithin(point, path)) ? DIRECTORY : undefined);
  };
  const known = new Map<string, Entry | undefined>();
  return { entry: (path) => (known.has(path) ? known : known.set(path, look(path))).get(path) };
}

function linksUnder(host: Host, directory: string, depth: number): string[] {
  return listDirectory(host.files, directory).flatMap((name) => {
    const kind = host.files.entry(`${directory}/${name}`)?.kind;
    if (kind === 'link') return [name];
    // Keys are no business of ours, and only root may list them.
    if (kind !== 'directory' || depth === 0 || name === 'private') return [];
    return linksUnder(host, `${directory}/${name}`, depth - 1).map((inner) => `${name}/${inner}`);
  });
}
