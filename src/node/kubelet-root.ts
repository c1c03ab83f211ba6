// What lies at /var/lib/kubelet, now and after a reboot, and whether its data could be moved.
import { posix } from 'node:path';
import { cleanPath, isWithin, resolve, unfollowed } from '../host/files';
import type { Host } from '../host/host';
import { mountAt, optionValue, pathInFilesystem } from '../host/mounts';
import type { Mount } from '../host/mounts';
import { holdersOf, processesNamed } from '../host/processes';
import { freeBytes, usageOf } from '../host/space';
import { bytesOf, filesBelow, has, probe } from '../host/view';
import { KUBELET_ROOT, KUBELET_UNIT, UNITS_DIR } from '../kubeadm/paths';
import { FSTAB, readFstab } from './fstab';
import type { Kubelet } from './kubelet';
import { readUnit, unitNameOf, valuesOf } from './systemd/unit';

export const ROOT_MOUNT_UNIT = 'var-lib-kubelet.mount';

export interface KubeletRoot {
  /** After links. */
  path: string;
  /** /var/lib/kubelet itself is a symbolic link. */
  isLink: boolean;
  isOwnFilesystem: boolean;
  /** The directory that is bind-mounted there now. */
  boundFrom: string | undefined;
  /** What a mount unit or fstab puts there, and whether that happens before the kubelet starts. */
  declared: { source: string; file: string; isAtBoot: boolean } | undefined;
}

export function readKubeletRoot(host: Host, kubelet: Kubelet | undefined): KubeletRoot {
  const { path } = resolve(host.files, KUBELET_ROOT);
  const mount = mountAt(host.mounts(), path);
  const isMountPoint = mount?.point === path;
  const source = isMountPoint ? sourceOf(host.mounts(), mount) : undefined;
  const declared = fromUnit(host) ?? fromFstab(host);
  return {
    path,
    isLink: host.files.entry(unfollowed(host.files, KUBELET_ROOT))?.kind === 'link',
    isOwnFilesystem: isMountPoint && source === undefined,
    // The kubelet binds its root onto itself, to share it.
    boundFrom: source === path ? undefined : source,
    declared: declared && { ...declared, isAtBoot: declared.isAtBoot || isRequiredBy(kubelet) },
  };
}

/** The directory that a bind mount shows. Nothing for a filesystem or subvolume of its own. */
function sourceOf(mounts: readonly Mount[], mount: Mount): string | undefined {
  if (optionValue(mount, 'subvol') === mount.root) return undefined;
  const sources = mounts
    .slice(0, mounts.indexOf(mount))
    .filter((other) => other.device === mount.device && isWithin(mount.root, other.root))
    .filter((other) => !isWithin(other.point, mount.point))
    .map((other) => posix.join(other.point, posix.relative(other.root, mount.root)));
  if (sources.includes(mount.point)) return mount.point;
  // Of several names, the shortest is the one that people use: on ostree, /var/x and not its name under /sysroot.
  return sources.sort((a, b) => a.length - b.length)[0] ?? (mount.root === '/' ? undefined : mount.root);
}

/** Whether two paths lead to one directory, through links or through different mounts of its filesystem. */
export function isSamePlace(host: Host, a: string, b: string): boolean {
  const placeOf = (name: string): string => {
    const { path } = resolve(host.files, name);
    const mount = mountAt(host.mounts(), path);
    return mount ? `${mount.device}:${pathInFilesystem(mount, path)}` : path;
  };
  return placeOf(a) === placeOf(b);
}

function isRequiredBy(kubelet: Kubelet | undefined): boolean {
  const wordsOf = (key: string): string[] =>
    kubelet ? valuesOf(kubelet.service.unit, 'Unit', key).flatMap(({ value }) => value.split(/\s+/)) : [];
  return (
    wordsOf('RequiresMountsFor').some((path) => isWithin(cleanPath(path), KUBELET_ROOT)) ||
    ['Requires', 'BindsTo', 'Wants'].flatMap(wordsOf).includes(ROOT_MOUNT_UNIT)
  );
}

function fromUnit(host: Host): KubeletRoot['declared'] {
  const unit = readUnit(host, ROOT_MOUNT_UNIT);
  const what = unit && valuesOf(unit, 'Mount', 'What').at(-1);
  const file = what?.field.document.source.name;
  // A unit under /run is gone after a reboot, or else is generated from fstab.
  if (!what || file === undefined || isWithin(file, '/run')) return undefined;
  const isEnabled = ['local-fs.target', 'multi-user.target', KUBELET_UNIT].some((target) =>
    ['wants', 'requires'].some((kind) => has(host, `${UNITS_DIR}/${target}.${kind}/${ROOT_MOUNT_UNIT}`)),
  );
  return { source: cleanPath(what.value), file, isAtBoot: isEnabled };
}

function fstabEntryFor(host: Host, point: string): { source: string; isAtBoot: boolean } | undefined {
  const entry = readFstab(host).findLast((each) => cleanPath(each.point) === point);
  return entry && { source: cleanPath(entry.source), isAtBoot: !entry.options.includes('noauto') };
}

function fromFstab(host: Host): KubeletRoot['declared'] {
  const entry = fstabEntryFor(host, KUBELET_ROOT);
  return entry && { ...entry, file: FSTAB };
}

/** A mount point at or above `to`, and not above `from`, for which fstab or a unit has a disk that is not there now. */
export function absentMountAbove(host: Host, to: string, from: string): string | undefined {
  for (let point = to; !isWithin(from, point); point = posix.dirname(point)) {
    const isDeclared = fstabEntryFor(host, point) ?? readUnit(host, unitNameOf(point, 'mount'));
    if (isDeclared && mountAt(host.mounts(), point)?.point !== point) return point;
  }
  return undefined;
}

/** The first of the files at or below `names` that both directories hold, with different contents. */
export function firstConflict(
  host: Host,
  from: string,
  to: string,
  names: readonly string[],
): string | undefined {
  const isFile = (path: string): boolean => probe(host, path).entry?.kind === 'file';
  return names
    .flatMap((name) => [name, ...filesBelow(host, `${to}/${name}`).map((inner) => `${name}/${inner}`)])
    .find((name) => {
      const [own, other] = [`${from}/${name}`, `${to}/${name}`];
      return isFile(own) && isFile(other) && !bytesOf(host, own)?.equals(bytesOf(host, other) ?? Buffer.of());
    });
}

/** Why the data under a directory is in use. Open files would keep the old view after a move. */
export function whyInUse(host: Host, directory: string): string | undefined {
  if (host.kind === 'live' && processesNamed('kubelet').length > 0) return 'the kubelet is running';
  const beneath = host.mounts().find(({ point }) => point !== directory && isWithin(point, directory));
  if (beneath) return `${beneath.point} is mounted beneath it`;
  const holders = host.kind === 'live' ? holdersOf(directory) : [];
  return holders.length > 0 ? `it is held open by ${holders.join(', ')}` : undefined;
}

/** How many more bytes a copy would need than are free. */
export function spaceShortfall(host: Host, from: string, to: string): number {
  return Math.max(0, usageOf(host, from).bytes - usageOf(host, to).bytes - freeBytes(host, to));
}
