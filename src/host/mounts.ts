import { posix } from 'node:path';
import { PatcherError } from '../errors';
import { isWithin } from './files';

export interface Mount {
  id: string;
  parent: string;
  device: string;
  /** The directory of the filesystem that is mounted: not `/` for a bind mount or a subvolume. */
  root: string;
  point: string;
  type: string;
  /** The mount's own options, then its filesystem's. */
  options: string[];
}

/** Parses the format of /proc/self/mountinfo. */
export function parseMountinfo(text: string, file: string): Mount[] {
  const lines = text.split(/\r\n?|\n/);
  const mounts = lines.flatMap((line, index) => {
    if (line.trim() === '') return [];
    const fields = line.trim().split(/[ \t]+/);
    const [id = '', parent = '', device = '', root = '', point = ''] = fields.map(unescapeOctal);
    const separator = fields.indexOf('-', 6);
    const type = fields[separator + 1];
    if (!/^\d+$/.test(id) || separator < 0 || !type) throw notMountinfo(file, index + 1);
    // Split first: a comma inside an option's value is escaped.
    const options = [fields[5], fields.at(-1)].join().split(',').map(unescapeOctal);
    return [{ id, parent, device, root, point, type, options }];
  });
  if (mounts.length === 0) throw notMountinfo(file, 1);
  return mounts;
}

function unescapeOctal(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
}

function notMountinfo(file: string, line: number): PatcherError {
  const remedy =
    "Give a copy of the host's /proc/self/mountinfo, not saved as UTF-16; /proc/mounts and `mount` use other formats.";
  return new PatcherError('syntax', 'this is not a line of mountinfo', remedy, { file, line });
}

/** The mount that is visible at a link-free path. One may be stacked on another, or hidden by a later one above. */
export function mountAt(mounts: readonly Mount[], path: string): Mount | undefined {
  const onPath = mounts.filter(({ point }) => isWithin(path, point));
  const ids = new Set(onPath.map(({ id }) => id));
  let visible: Mount | undefined;
  for (const point of new Set(onPath.map((mount) => mount.point).sort())) {
    const here = onPath.filter((mount) => mount.point === point);
    const isAttached = ({ id, parent }: Mount): boolean =>
      parent === visible?.id || parent === id || !ids.has(parent);
    for (
      let next = here.findLast(isAttached);
      next;
      next = here.findLast(({ parent }) => parent === visible?.id)
    ) {
      visible = next;
      here.splice(here.indexOf(next), 1);
    }
  }
  return visible;
}

/** What the mount's filesystem itself calls a path that lies under the mount. */
export function pathInFilesystem(mount: Mount, path: string): string {
  return posix.join(mount.root, posix.relative(mount.point, path));
}

/** The caller's mounts, as a host whose filesystem is at `root` would see them. */
export function rebase(mounts: readonly Mount[], root: string): Mount[] {
  if (root === '/') return [...mounts];
  const holder = mountAt(mounts, root);
  const inside = mounts
    .filter((mount) => mount.point.startsWith(`${root}/`) && mountAt(mounts, mount.point) === mount)
    .map((mount) => ({ ...mount, point: mount.point.slice(root.length) }));
  const top = holder && { ...holder, point: '/', root: pathInFilesystem(holder, root) };
  // Only visible mounts are left, so their parents no longer matter.
  return [...(top ? [top] : []), ...inside].map((mount) => ({
    ...mount,
    parent: mount.id,
  }));
}

export function optionValue(mount: Mount, name: string): string | undefined {
  return mount.options.find((option) => option.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** Whether what is written to the mount is gone after a reboot. */
export function isVolatile(mounts: readonly Mount[], mount: Mount): boolean {
  const isInMemory = (each: Mount | undefined): boolean => /^(tmpfs|ramfs|devtmpfs)$/.test(each?.type ?? '');
  const upper = mount.type === 'overlay' ? optionValue(mount, 'upperdir') : undefined;
  return upper === undefined
    ? isInMemory(mount)
    : isWithin(upper, '/run') || isInMemory(mountAt(mounts, upper));
}
