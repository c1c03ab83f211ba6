import { posix } from 'node:path';
import { listAt, parseJson, textAt } from '../../data';
import { PatcherError } from '../../errors';
import type { Action } from '../../finding';
import type { Field } from '../../formats/field';
import { flagOf } from '../../formats/located';
import type { Flags } from '../../formats/located';
import { locationOf } from '../../formats/source';
import { cleanPath } from '../../host/files';
import type { Host } from '../../host/host';
import { bytesOf, isExecutableFile, namesIn, probe } from '../../host/view';
import { DEFAULT_CNI_BIN_DIR, DEFAULT_CNI_CONF_DIR, KUBELET_UNIT } from '../../kubeadm/paths';

/** A path in effect. It has no field if it is the default. */
export interface PathSetting {
  value: string;
  field?: Field | undefined;
}

/** A program that loads CNI plugins: containerd, CRI-O, or a kubelet before 1.24. */
export interface CniLoader {
  name: 'containerd' | 'CRI-O' | 'the kubelet';
  /** Absent for a configuration that is not this node's own. */
  unit: string | undefined;
  binDirs: PathSetting[];
  confDir: PathSetting;
  setBinDirs(directories: readonly string[]): Action[];
  setConfDir(directory: string): Action[];
  /** Of containerd: a `bin_dir` beside a `bin_dirs` of the operator's own. */
  rival?: PathSetting | undefined;
  /** Only containerd has one. */
  template?: PathSetting & { set(path: string): Action[] };
}

export function pathSetting(setting: PathSetting | undefined, fallback: string): PathSetting {
  return { value: cleanPath(setting?.value ?? fallback), field: setting?.field };
}

/** A key of a runtime's config, whose type it would reject rather than ignore. */
export function typed(runtime: CniLoader['name'], field: Field, type: 'string' | 'list'): Field {
  const { value } = field;
  if (value === undefined || (type === 'list' ? Array.isArray(value) : typeof value === 'string'))
    return field;
  const message = `${runtime} rejects this: ${String(field.key)} is not a ${type}`;
  const remedy = `Write it as ${type === 'list' ? '["/path"]' : '"/path"'}.`;
  throw new PatcherError('syntax', message, remedy, locationOf(field));
}

export function kubeletLoader(flags: Flags, isOwn: boolean): CniLoader {
  const binDirs = flagOf(flags, 'cni-bin-dir');
  return {
    name: 'the kubelet',
    unit: isOwn ? KUBELET_UNIT : undefined,
    binDirs: (binDirs?.value ?? DEFAULT_CNI_BIN_DIR)
      .split(',')
      .map((value) => ({ value: cleanPath(value), field: binDirs?.field })),
    confDir: pathSetting(
      flagOf(flags, 'cni-conf-dir') ?? flagOf(flags, 'network-plugin-dir'),
      DEFAULT_CNI_CONF_DIR,
    ),
    setBinDirs: (directories) => flags.set('cni-bin-dir', directories.join(',')),
    setConfDir: (directory) => flags.set('cni-conf-dir', directory),
  };
}

export function usesCniFlags(flags: Flags): boolean {
  return ['network-plugin', 'network-plugin-dir', 'cni-bin-dir', 'cni-conf-dir'].some((name) =>
    flagOf(flags, name),
  );
}

/** The regular files in a directory, or links to them. */
export function filesIn(host: Host, directory: string): string[] {
  return namesIn(host, directory).filter(
    (name) => probe(host, posix.join(directory, name)).entry?.kind === 'file',
  );
}

function isNetworkFile(name: string): boolean {
  return /\.(conf|conflist|json)$/.test(name);
}

export interface Network {
  /** The name of its file. */
  file: string;
  /** The plugins that it runs. */
  plugins: string[];
}

/** The network that a runtime uses: the first by name. */
export function networkIn(host: Host, confDir: string): Network | undefined {
  const file = filesIn(host, confDir).find(isNetworkFile);
  if (file === undefined) return undefined;
  const data = parseJson(bytesOf(host, posix.join(confDir, file))?.toString() ?? '');
  const plugins = [data, ...listAt(data, 'plugins')].flatMap((each) => [
    textAt(each, 'type'),
    textAt(each, 'ipam', 'type'),
  ]);
  return { file, plugins: [...new Set(plugins.filter((plugin) => plugin !== undefined))] };
}

export function holdsPlugin(host: Host, directory: string, plugin: string): boolean {
  return isExecutableFile(host, posix.join(directory, plugin));
}
