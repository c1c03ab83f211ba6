// A systemd unit with its drop-ins, in the order that systemd reads them.
import { posix } from 'node:path';
import type { Field, Source } from '../../formats/document';
import { child, itemsOf, textOf } from '../../formats/field';
import type { Located } from '../../formats/located';
import { unitFile } from '../../formats/unit-file';
import { resolve, unfollowed } from '../../host/files';
import type { Host } from '../../host/host';
import { firstRoot, hostSource, namesIn } from '../../host/view';
import { UNITS_DIR } from '../../kubeadm/paths';

// A file hides those of the same name further down.
export const SEARCH_PATH = [
  '/etc/systemd/system.control',
  '/run/systemd/system.control',
  '/run/systemd/generator.early',
  UNITS_DIR,
  '/run/systemd/system',
  '/run/systemd/generator',
  '/usr/local/lib/systemd/system',
  '/usr/lib/systemd/system',
  '/lib/systemd/system',
];

export interface Directive extends Located {
  section: string;
  key: string;
}

export interface Unit {
  name: string;
  directives: Directive[];
  /** File names, in order. */
  dropIns: string[];
}

/** Nothing if it has neither a file nor a drop-in. */
export function readUnit(host: Host, name: string): Unit | undefined {
  const directories = SEARCH_PATH.filter((directory) => resolve(host.files, directory).entry);
  const main = directories
    .map((directory) => posix.join(directory, name))
    .find((path) => host.files.entry(unfollowed(host.files, path)));
  const dropIns = new Map<string, string>();
  const collect = (folder: string): void => {
    for (const directory of directories.map((each) => posix.join(each, folder))) {
      for (const file of namesIn(host, directory)) {
        if (file.endsWith('.conf') && !dropIns.has(file)) dropIns.set(file, posix.join(directory, file));
      }
    }
  };
  collect(`${name}.d`);
  if (main === undefined && dropIns.size === 0) return undefined;
  // Such as service.d, which applies to every service.
  collect(`${posix.extname(name).slice(1)}.d`);

  const names = [...dropIns.keys()].sort();
  const directives = [main, ...names.map((each) => dropIns.get(each))]
    .filter((path) => path !== undefined)
    // A link to /dev/null masks the file.
    .filter((path) => resolve(host.files, path).entry?.kind === 'file')
    .flatMap((path) => directivesOf(hostSource(host, path, unitFile)));
  return { name, directives, dropIns: names };
}

export function directivesOf(source: Source): Directive[] {
  const root = firstRoot(source);
  return (root ? itemsOf(root) : []).map((item: Field) => ({
    section: textOf(item, 'section') ?? '',
    key: textOf(item, 'key') ?? '',
    value: textOf(item, 'value') ?? '',
    field: child(item, 'value'),
  }));
}

/** The assignments of a key that are in effect: an empty one cancels all before it. */
export function valuesOf(unit: Unit, section: string, key: string): Directive[] {
  const all = unit.directives.filter((directive) => directive.section === section && directive.key === key);
  return all.slice(all.findLastIndex(({ value }) => value === '') + 1);
}

export function dropInPath(unit: string, file: string): string {
  return posix.join(UNITS_DIR, `${unit}.d`, file);
}

/** The name of the unit for a device or a mount point. */
export function unitNameOf(path: string, type: 'mount' | 'swap'): string {
  const escaped = path
    .slice(1)
    .replace(/^\.|[^\w:./]/g, (character) => `\\x${Buffer.from(character).toString('hex')}`);
  return `${escaped.replaceAll('/', '-')}.${type}`;
}
