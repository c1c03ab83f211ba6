// Reads a container as its program would. It remembers which settings were asked for, so that a loss can name them.
import { posix } from 'node:path';
import { isObject } from '../../data';
import type { JsonObject } from '../../data';
import { attempt, PatcherError, unlessFailed } from '../../errors';
import type { Field } from '../../formats/document';
import { itemsOf, textOf } from '../../formats/field';
import { yaml } from '../../formats/yaml';
import { cleanPath, isWithin } from '../../host/files';
import { firstRoot, hostSource, isKnownToHave, probe } from '../../host/view';
import type { ControlPlaneName } from '../../kubeadm/components';
import { factsOf, itemsIn } from '../../kubeadm/flags';
import { hostPathOf, mountHolding } from '../../kubeadm/volume';
import { documentOf } from '../../node/component';
import type { Component } from '../../node/component';
import { contentsOf, salted } from '../../node/files/contents';
import type { FileContents } from '../../node/files/contents';
import { settingsOf } from '../read';
import type { ControlPlane } from './control-planes';

export interface NamedFile {
  /** Where the host has it; or would have, if the path were mounted. */
  hostPath: string;
  isMounted: boolean;
  exists: boolean;
}

export interface ReadFile extends NamedFile {
  /** As the container sees it. */
  path: string;
  /** With the control plane's salt. Nothing if it cannot be read. */
  contents: FileContents | undefined;
}

export interface Inquiry {
  controlPlane: ControlPlane;
  component: Component;
  /** The names of the settings that have been asked for. */
  consulted: Set<string>;
  /** The uses of a flag that count; or else its default, which an empty use replaces too. */
  values(flag: string): string[];
  /** The same, with each list taken apart. */
  items(flag: string): string[];
  /** Where a path leads from this container, or from another of its pod. Equal places hold the same files. */
  place(path: string, from?: Field): string | undefined;
  file(path: string): NamedFile;
  /** Those that a flag names, with what the program has of them. */
  files(flag: string): ReadFile[];
  /** By setting: what its files held, of those that have been asked for. */
  digests: Map<string, string>;
}

export function inquiryInto(controlPlane: ControlPlane, name: ControlPlaneName): Inquiry | undefined {
  const container = controlPlane.pods.get(name);
  if (typeof container !== 'object') return undefined;
  const { host, salt = '' } = controlPlane;
  const pod = documentOf(container);
  const consulted = new Set<string>();
  const absolute = (path: string): string => {
    if (!posix.isAbsolute(path)) consulted.add('workingDir');
    return posix.resolve(textOf(container.field, 'workingDir') ?? '/', path);
  };
  const onHost = (path: string): string => unlessFailed(() => probe(host, path).resolved) ?? path;

  const values = (flag: string): string[] => {
    consulted.add(`--${flag}`);
    const { repeats, follows, default: usual = [] } = factsOf(name, flag);
    const uses = container.uses(flag).slice(repeats ? 0 : -1);
    // The kubelet puts a variable's value in place of `$(NAME)`.
    for (const [, name = ''] of uses.flatMap(({ field }) => [
      ...(textOf(field) ?? '').matchAll(/\$\(([^)]+)\)/g),
    ]))
      if (settingsOf(container).has(`env ${name}`)) consulted.add(`env ${name}`);
    const given = uses.map(({ value }) => value).filter(Boolean);
    if (given.length === 0 && follows !== undefined) return values(follows);
    return uses.length > 0 || usual === 'unknown' ? given : [...usual];
  };
  const place = (given: string, from = container.field): string | undefined => {
    const path = absolute(given);
    const [mount] = itemsOf(from, 'volumeMounts')
      .map((field) => ({ field, at: cleanPath(textOf(field, 'mountPath') ?? '') }))
      .filter(({ at }) => isWithin(path, at))
      .sort((a, b) => b.at.length - a.at.length);
    if (!mount) return undefined;
    if (from === container.field) consulted.add(`mount ${mount.at}`);
    const volume = textOf(mount.field, 'name') ?? '';
    const source = itemsOf(pod, 'spec', 'volumes').find((each) => textOf(each, 'name') === volume);
    const hostPath = source && textOf(source, 'hostPath', 'path');
    const inside = posix.join('/', textOf(mount.field, 'subPath') ?? '', path.slice(mount.at.length));
    return hostPath === undefined ? `${volume}:${inside}` : onHost(cleanPath(hostPath + inside));
  };
  const file = (given: string): NamedFile => {
    const path = absolute(given);
    const mount = mountHolding(container.mounts, path);
    if (mount) consulted.add(`mount ${cleanPath(mount.mountPath)}`);
    const hostPath = mount ? hostPathOf(mount, path) : path;
    return {
      hostPath: onHost(hostPath),
      isMounted: mount !== undefined,
      exists: isKnownToHave(host, hostPath),
    };
  };
  const items = (flag: string): string[] =>
    itemsIn(factsOf(name, flag), values(flag)).map((item) => item.trim());
  const digests = new Map<string, string>();
  const files = (flag: string): ReadFile[] => {
    const found = values(flag).map((given) => {
      const [path, named] = [absolute(given), file(given)];
      const onDisk = contentsOf(host, named.hostPath, factsOf(name, flag).path || undefined);
      const read = controlPlane.files?.[name]?.[path];
      return { ...named, path, contents: read ?? (onDisk && salted(onDisk, salt)) };
    });
    digests.set(`--${flag}`, found.map(({ contents }) => contents?.digest).join());
    return found;
  };
  return { controlPlane, component: container, consulted, values, items, place, file, files, digests };
}

/** Its fields, or why it has none. It holds keys, and a parser's message may quote them, so only the line is given. */
export function fieldsIn({ controlPlane }: Inquiry, { hostPath, exists }: NamedFile): JsonObject | string {
  const root = attempt(() => firstRoot(hostSource(controlPlane.host, hostPath, yaml)));
  if (root instanceof PatcherError)
    return root.code === 'syntax'
      ? `line ${root.location?.line ?? 1} of ${hostPath} is not YAML that we can read`
      : `${hostPath} cannot be read: ${root.message}`;
  if (isObject(root?.value)) return root.value;
  return `${hostPath} ${exists ? 'holds no settings' : 'is not on this node'}`;
}

/** A component cannot start without the files that it names, and then reads nothing at all. */
export function unmounted(files: readonly NamedFile[]): string[] {
  return files.flatMap(({ isMounted, hostPath }) => (isMounted ? [] : [`unmounted ${hostPath}`]));
}
