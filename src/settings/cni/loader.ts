import { posix } from 'node:path';
import { listAt, parseJson, textAt } from '../../data';
import { PatcherError } from '../../errors';
import type { Action } from '../../finding';
import type { Field } from '../../formats/document';
import { insert, itemsOf, remove, set, textOf } from '../../formats/field';
import { locationOf } from '../../formats/source';
import { cleanPath } from '../../host/files';
import type { Host } from '../../host/host';
import { bytesOf, isExecutableFile, namesIn, probe } from '../../host/view';
import { DEFAULT_CNI_BIN_DIR, DEFAULT_CNI_CONF_DIR, KUBELET_UNIT } from '../../kubeadm/paths';
import { flagOf } from '../../node/component';
import type { Component } from '../../node/component';
import { flag } from '../desired';
import { write } from '../write';

/** A path in effect. It has no field if it is the default. */
export interface PathInEffect {
  value: string;
  field?: Field | undefined;
}

/** A program that loads CNI plugins: containerd, CRI-O, or a kubelet before 1.24. */
export interface CniLoader {
  name: 'containerd' | 'CRI-O' | 'the kubelet';
  /** Absent for a configuration that is not this node's own. */
  unit: string | undefined;
  binDirs: PathInEffect[];
  confDir: PathInEffect;
  setBinDirs(directories: readonly string[]): Action[];
  setConfDir(directory: string): Action[];
  /** Of containerd: a `bin_dir` beside a `bin_dirs` of the operator's own. */
  rival?: PathInEffect | undefined;
  /** Only containerd has one. */
  template?: PathInEffect & { set(path: string): Action[] };
}

export function pathInEffect(setting: PathInEffect | undefined, fallback: string): PathInEffect {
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

export function kubeletLoader(kubelet: Component): CniLoader {
  const binDirs = flagOf(kubelet, 'cni-bin-dir');
  return {
    name: 'the kubelet',
    unit: kubelet.isGenerated ? undefined : KUBELET_UNIT,
    binDirs: (binDirs?.value ?? DEFAULT_CNI_BIN_DIR)
      .split(',')
      .map((value) => ({ value: cleanPath(value), field: binDirs?.field })),
    confDir: pathInEffect(
      flagOf(kubelet, 'cni-conf-dir') ?? flagOf(kubelet, 'network-plugin-dir'),
      DEFAULT_CNI_CONF_DIR,
    ),
    setBinDirs: (directories) => write(kubelet, [flag('cni-bin-dir', directories.join(','))]),
    setConfDir: (directory) => write(kubelet, [flag('cni-conf-dir', directory)]),
  };
}

export function usesCniFlags(kubelet: Component): boolean {
  return ['network-plugin', 'network-plugin-dir', 'cni-bin-dir', 'cni-conf-dir'].some((name) =>
    flagOf(kubelet, name),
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

/** Makes a list of strings equal to `values`, leaving the items that stay, and their comments, where they are. */
export function setList(list: Field, values: readonly string[]): Action[] {
  const items = itemsOf(list);
  const kept = items.filter((item) => values.includes(textOf(item) ?? ''));
  if (kept.length === 0) return [set(list, [...values])];
  const positionOf = (value: string): number => items.findIndex((item) => item.value === value);
  const isReordered = values
    .filter((value) => positionOf(value) >= 0)
    .some((value, index) => kept[index]?.value !== value);
  if (isReordered) return [set(list, [...values])];
  return [
    ...items.filter((item) => !kept.includes(item)).map(remove),
    ...values.flatMap((value, index) => {
      const next = values
        .slice(index)
        .map(positionOf)
        .find((position) => position >= 0);
      return positionOf(value) >= 0 ? [] : [insert(list, value, next)];
    }),
  ];
}
