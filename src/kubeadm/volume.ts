// A hostPath with its mount.
// What the kubelet must find at a hostPath of each type. It rejects any other type but the empty one.
import { posix } from 'node:path';
import type { Field } from '../formats/document';
import { cleanPath, isWithin } from '../host/files';
import type { Host } from '../host/host';
import { probe } from '../host/view';

const HOST_PATH_TYPES = new Map([
  ['Directory', 'directory'],
  ['DirectoryOrCreate', 'directory'],
  ['File', 'file'],
  ['FileOrCreate', 'file'],
  ['Socket', 'other'],
  ['CharDevice', 'other'],
  ['BlockDevice', 'other'],
]);

export interface Volume {
  name: string;
  hostPath: string;
  mountPath: string;
  isReadOnly: boolean;
  /** The hostPath's `type`. Empty if it has none. */
  type: string;
  /** The part of the hostPath that is mounted, if not all of it. */
  subPath?: string | undefined;
}

export interface HostMount extends Volume {
  /** Where the hostPath is written. */
  field: Field;
  /** Its item of `volumeMounts` or `extraVolumes`. */
  entry?: Field | undefined;
  /** kubeadm adds it by itself. */
  isBuiltIn?: boolean;
  /** A flag of the container names something inside it. */
  holdsNamedFile?: boolean;
}

/** A host path, mounted at the same path and named after it, as kubeadm names its own. */
export function volumeAt(path: string, type: string, isReadOnly: boolean): Volume {
  const name = path
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(-60)
    .replace(/^-|-$/g, '');
  return { name, hostPath: path, mountPath: path, isReadOnly, type };
}

/** The innermost mount that holds a path of the container. */
export function mountHolding<M extends Volume>(mounts: readonly M[], path: string): M | undefined {
  return mounts
    .filter(({ mountPath }) => isWithin(path, cleanPath(mountPath)))
    .sort((a, b) => cleanPath(b.mountPath).length - cleanPath(a.mountPath).length)[0];
}

/** Where a path inside a mount lies on the host. */
export function hostPathOf(mount: Volume, path: string): string {
  const inside = path.slice(cleanPath(mount.mountPath).length);
  return cleanPath(posix.join(mount.hostPath, mount.subPath ?? '', inside));
}

/** Where the host has a container's `path`. Nothing if no mount holds it. */
export function hostPathIn(mounts: readonly HostMount[], path: string): string | undefined {
  const mount = mountHolding(mounts, path);
  return mount && hostPathOf(mount, path);
}

/** Why the kubelet or the runtime would fail to set up the volume, and so never start the pod. */
export function whyUnmountable(host: Host, { hostPath, type }: Volume): string | undefined {
  if (!hostPath.startsWith('/')) return `The hostPath "${hostPath}" is not an absolute path.`;
  if (/\/\.\.(\/|$)/.test(hostPath)) return 'The kubelet rejects a hostPath that holds "..".';
  const needed = HOST_PATH_TYPES.get(type);
  if (type !== '' && needed === undefined) return `The kubelet knows no hostPath of type ${type}.`;
  const { state, entry, reason = '' } = probe(host, hostPath);
  if (entry) {
    return entry.kind === (needed ?? entry.kind)
      ? undefined
      : `The volume's type is ${type}, but the path is not a ${needed === 'other' ? type : (needed ?? '')}.`;
  }
  if (state === 'blocked') return `${reason}, and the path does not exist.`;
  if (state === 'dangling') return `${reason}.`;
  // A profile does not say what exists.
  if (type === '' || type === 'DirectoryOrCreate' || host.kind === 'profile') return undefined;
  if (type !== 'FileOrCreate') return `The volume's type is ${type}, and the path does not exist.`;
  const parent = posix.dirname(hostPath);
  return probe(host, parent).entry
    ? undefined
    : `The kubelet creates the file, but not ${parent}, which is missing.`;
}

/** `usual`, or else that with the first number that makes it free. */
export function freeVolumeName(usual: string, isTaken: (name: string) => boolean): string {
  let name = usual;
  for (let suffix = 2; isTaken(name); suffix++) name = `${usual}-${suffix}`;
  return name;
}
