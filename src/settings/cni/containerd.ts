// containerd's CNI settings, through its config versions and its imports.
import { posix } from 'node:path';
import type { Path } from '../../data';
import { PatcherError } from '../../errors';
import { refuse } from '../../finding';
import type { Action } from '../../finding';
import { hasMark } from '../../formats/byte-order-mark';
import { flagValues } from '../../formats/command-line';
import type { Field } from '../../formats/document';
import { child, itemsOf, set, textOf } from '../../formats/field';
import { locatedAt } from '../../formats/located';
import { locationOf } from '../../formats/source';
import { toml } from '../../formats/toml';
import { cleanPath } from '../../host/files';
import type { Host } from '../../host/host';
import { run } from '../../host/programs';
import { firstRoot, glob, has, hostSource } from '../../host/view';
import { DEFAULT_CNI_BIN_DIR, DEFAULT_CNI_CONF_DIR } from '../../kubeadm/paths';
import { readService } from '../../node/systemd/service';
import { readUnit } from '../../node/systemd/unit';
import { pathInEffect, setList, typed } from './loader';
import type { CniLoader } from './loader';

const UNIT = 'containerd.service';
const DEFAULT_CONFIG = '/etc/containerd/config.toml';
const CRI_PLUGINS = new Map<unknown, string>([
  [1, 'cri'],
  [2, 'io.containerd.grpc.v1.cri'],
  [3, 'io.containerd.cri.v1.runtime'],
  [4, 'io.containerd.cri.v1.runtime'],
]);

/** Nothing if containerd is not installed and `isAssumed` is false, or if its CRI plugin is off. */
export function readContainerd(host: Host, isAssumed: boolean): CniLoader | undefined {
  const unit = readUnit(host, UNIT);
  const args = (unit && readService(host, unit)?.args) ?? [];
  const words = args.map(({ value }) => value.replace(/^-c(?==|$)/, '--config'));
  const path = flagValues(words, 'config').at(-1) ?? DEFAULT_CONFIG;
  if (!unit && !has(host, path) && !isAssumed) return undefined;

  const files = withImports(host, path);
  const isDisabled = files.some((file) =>
    itemsOf(file, 'disabled_plugins').some((each) => /(^|\.)cri$/.test(textOf(each) ?? '')),
  );
  const isVersion2 = (): boolean =>
    host.kind === 'live' && /\sv?2\./.test(run('containerd', ['--version']).output);
  return isDisabled ? undefined : containerdLoader(files, UNIT, isVersion2);
}

export function isContainerdConfig(root: Field): boolean {
  return [...CRI_PLUGINS.values()].some((plugin) => child(root, 'plugins', plugin).value !== undefined);
}

/** Breadth-first, as containerd reads them. Each overrides those before it. */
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

export function containerdLoader(
  files: readonly Field[],
  unit?: string,
  isVersion2 = (): boolean => false,
): CniLoader | undefined {
  const [main] = files;
  if (!main) return undefined;
  const isEmpty = main.document.source.text.trim() === '';
  const version = child(main, 'version').value ?? (isEmpty ? 2 : 1);
  const pluginPath = (file: Field): Path => {
    const plugin = CRI_PLUGINS.get(child(file, 'version').value ?? version);
    if (plugin !== undefined) return ['plugins', plugin];
    const remedy = 'Versions 1 to 4 are known, without quotes; for a newer one, update kubeadm-patcher.';
    throw new PatcherError(
      'unsupported',
      'unknown containerd config version',
      remedy,
      locationOf(child(file, 'version')),
    );
  };
  const withPlugin = files.filter((file) => child(file, ...pluginPath(file)).value !== undefined);
  // In containerd 1, an import that has the plugin's table replaces all of it. containerd 2 merges them.
  const mergesDeeply = withPlugin.length > 1 && (Number(version) >= 3 || isVersion2());
  const tables = (mergesDeeply ? withPlugin : [withPlugin.at(-1) ?? main]).map((file) =>
    child(file, ...pluginPath(file), 'cni'),
  );
  const fieldOf = (key: string, type: 'string' | 'list' = 'string'): Field => {
    const fields = tables.map((table) => child(table, key));
    return typed(
      'containerd',
      fields.findLast(({ value }) => value !== undefined) ?? fields[0] ?? main,
      type,
    );
  };
  const write = (edits: Action[]): Action[] => {
    // Without a version, containerd 1 would silently ignore the table.
    if (isEmpty) return [set(child(main, 'version'), 2), ...edits];
    const longNamed = child(main, 'plugins', CRI_PLUGINS.get(2) ?? '');
    return version === 1 && longNamed.value !== undefined ? refuse(lacksVersion(longNamed)) : edits;
  };

  const [single, several, confDir, template] = [
    fieldOf('bin_dir'),
    fieldOf('bin_dirs', 'list'),
    fieldOf('conf_dir'),
    fieldOf('conf_template'),
  ];
  const listed = itemsOf(several).flatMap((each) => locatedAt(each) ?? []);
  const usesList = listed.length > 0 && !locatedAt(single);
  return {
    name: 'containerd',
    unit,
    binDirs: usesList
      ? listed.map(({ value, field }) => ({ value: cleanPath(value), field }))
      : [pathInEffect(locatedAt(single), DEFAULT_CNI_BIN_DIR)],
    rival: listed.some(({ value }) => cleanPath(value) !== DEFAULT_CNI_BIN_DIR)
      ? locatedAt(single)
      : undefined,
    confDir: pathInEffect(locatedAt(confDir), DEFAULT_CNI_CONF_DIR),
    setBinDirs: (directories) =>
      write(usesList ? setList(several, directories) : [set(single, directories[0] ?? '')]),
    setConfDir: (directory) => write([set(confDir, directory)]),
    template: { value: textOf(template) ?? '', field: template, set: (path) => write([set(template, path)]) },
  };
}

/** A second CRI table, under the short name, would compete with this one wherever it is read. */
function lacksVersion(table: Field): PatcherError {
  const message = 'this table belongs to config version 2, which the file does not declare';
  const remedy = 'containerd 1 ignores it. Check its settings, and put `version = 2` at the top.';
  return new PatcherError('unsafe-edit', message, remedy, locationOf(table));
}
