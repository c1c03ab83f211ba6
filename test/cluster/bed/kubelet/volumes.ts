// Where a pod's volumes are on the node.
import { existsSync, mkdirSync, rmSync, statSync, writeFileSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import type { V1HostPathVolumeSource, V1Volume } from '@kubernetes/client-node';
import type { StaticPod } from './manifests';

const IS_OF_TYPE: Record<string, (stats: Stats) => boolean> = {
  Directory: (stats) => stats.isDirectory(),
  DirectoryOrCreate: (stats) => stats.isDirectory(),
  File: (stats) => stats.isFile(),
  FileOrCreate: (stats) => stats.isFile(),
  Socket: (stats) => stats.isSocket(),
  CharDevice: (stats) => stats.isCharacterDevice(),
  BlockDevice: (stats) => stats.isBlockDevice(),
};

const directoryOf = (pod: StaticPod): string => `/var/lib/kubelet/pods/${pod.uid}`;

// Node's recursive mkdir reports a read-only filesystem as ENOENT.
function makeDirectories(path: string): void {
  if (!existsSync(dirname(path))) makeDirectories(dirname(path));
  mkdirSync(path);
}

function setUpHostPath({ path, type }: V1HostPathVolumeSource): string {
  if (!existsSync(path)) {
    // The runtime creates a path that has no type.
    if (!type || type === 'DirectoryOrCreate') makeDirectories(path);
    if (type === 'FileOrCreate') writeFileSync(path, '');
  }
  if (type && !(existsSync(path) && IS_OF_TYPE[type]?.(statSync(path))))
    throw new Error(`hostPath type check failed: ${path} is not a ${type}`);
  return path;
}

function setUp(pod: StaticPod, { name, hostPath, emptyDir }: V1Volume): string {
  try {
    if (hostPath) return setUpHostPath(hostPath);
    if (!emptyDir) throw new Error('only hostPath and emptyDir are supported');
    const path = `${directoryOf(pod)}/volumes/kubernetes.io~empty-dir/${name}`;
    mkdirSync(path, { recursive: true });
    return path;
  } catch (cause) {
    throw new Error(`MountVolume.SetUp failed for volume "${name}" : ${cause}`, { cause });
  }
}

/** Gives the path of each volume that a container mounts, by its name. The kubelet leaves the others alone. */
export function setUpVolumes(pod: StaticPod): Map<string, string> {
  const { containers, volumes = [] } = pod.manifest.spec;
  const mounted = containers.flatMap(({ volumeMounts }) => volumeMounts ?? []).map(({ name }) => name);
  const used = volumes.filter(({ name }) => mounted.includes(name));
  return new Map(used.map((volume) => [volume.name, setUp(pod, volume)]));
}

export function removeEmptyDirs(pod: StaticPod): void {
  rmSync(directoryOf(pod), { recursive: true, force: true });
}
