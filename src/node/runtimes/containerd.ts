// containerd's config, through its versions and its imports.
import { posix } from 'node:path';
import type { Json, Path } from '../../data';
import { PatcherError } from '../../errors';
import { hasMark } from '../../formats/byte-order-mark';
import { flagValues } from '../../formats/command-line';
import type { Field } from '../../formats/document';
import { child, itemsOf, textOf } from '../../formats/field';
import { locationOf } from '../../formats/source';
import { toml } from '../../formats/toml';
import type { Host } from '../../host/host';
import { installedVersionOf } from '../../host/programs';
import { firstRoot, glob, has, hostSource } from '../../host/view';
import { programIn, readService } from '../systemd/service';
import { readUnit } from '../systemd/unit';

export const CONTAINERD_UNIT = 'containerd.service';
const DEFAULT_CONFIG = '/etc/containerd/config.toml';
export const CRI_PLUGINS = new Map<unknown, string>([
  [1, 'cri'],
  [2, 'io.containerd.grpc.v1.cri'],
  [3, 'io.containerd.cri.v1.runtime'],
  [4, 'io.containerd.cri.v1.runtime'],
]);

export interface Containerd {
  /** The main file first. Each overrides those before it. */
  files: readonly Field[];
  /** Where its CRI plugin is turned off, if it is. */
  disabledAt?: Field | undefined;
  /** Of the program on disk, as in 1.7.24. Only a running host tells. */
  version(): string | undefined;
}

/** Nothing if containerd is not installed and `isAssumed` is false. */
export function readContainerd(host: Host, isAssumed: boolean): Containerd | undefined {
  const unit = readUnit(host, CONTAINERD_UNIT);
  const service = unit && readService(host, unit);
  const words = (service?.args ?? []).map(({ value }) => value.replace(/^-c(?==|$)/, '--config'));
  const path = flagValues(words, 'config').at(-1) ?? DEFAULT_CONFIG;
  if (!unit && !has(host, path) && !isAssumed) return undefined;

  const files = withImports(host, path);
  const disabledAt = files
    .flatMap((file) => itemsOf(file, 'disabled_plugins'))
    .find((each) => /(^|\.)cri$/.test(textOf(each) ?? ''));
  const program = (service && programIn(service, 'containerd')) ?? 'containerd';
  return { files, disabledAt, version: () => installedVersionOf(host, program) };
}

export function isContainerdConfig(root: Field): boolean {
  return [...CRI_PLUGINS.values()].some((plugin) => child(root, 'plugins', plugin).value !== undefined);
}

/** Breadth-first, as containerd reads them. */
function withImports(host: Host, main: string): Field[] {
  const paths = new Set([main]);
  const files: Field[] = [];
  for (const path of paths) {
    const source = hostSource(host, path, toml);
    if (hasMark(source.text)) {
      const message = 'containerd may reject this file: it starts with a byte order mark';
      throw new PatcherError('encoding', message, 'Save it as UTF-8 without one.', { file: path, line: 1 });
    }
    const root = firstRoot(source);
    if (!root) continue;
    files.push(root);
    const imports = itemsOf(root, 'imports').map((each) =>
      posix.resolve(posix.dirname(path), textOf(each) ?? ''),
    );
    for (const imported of imports.flatMap((pattern) => glob(host, pattern, 'containerd')))
      if (has(host, imported)) paths.add(imported);
  }
  return files;
}

export function isEmptyConfig(main: Field): boolean {
  return main.document.source.text.trim() === '';
}

export function configVersionOf(main: Field): Json {
  return child(main, 'version').value ?? (isEmptyConfig(main) ? 2 : 1);
}

/** A setting of the CRI plugin, where it takes effect; or else where it would be written. */
export function criSettingOf(containerd: Containerd, main: Field, ...path: Path): Field {
  const version = configVersionOf(main);
  const tableIn = (file: Field): Field => {
    const plugin = CRI_PLUGINS.get(child(file, 'version').value ?? version);
    if (plugin !== undefined) return child(file, 'plugins', plugin);
    throw new PatcherError(
      'unsupported',
      'unknown containerd config version',
      'Versions 1 to 4 are known, without quotes; for a newer one, update kubeadm-patcher.',
      locationOf(child(file, 'version')),
    );
  };
  const tables = containerd.files.map(tableIn).filter(({ value }) => value !== undefined);
  // In containerd 1, an import that has the plugin's table replaces all of it. containerd 2 merges them.
  const mergesDeeply =
    tables.length > 1 && (Number(version) >= 3 || containerd.version()?.startsWith('2.') === true);
  const fields = (mergesDeeply ? tables : [tables.at(-1) ?? tableIn(main)]).map((table) =>
    child(table, ...path),
  );
  return fields.findLast(({ value }) => value !== undefined) ?? fields[0] ?? main;
}
