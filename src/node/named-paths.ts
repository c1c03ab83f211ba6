// The paths that a control-plane component opens: those in its flags, and those in the files that they name.
import { posix } from 'node:path';
import { unlessFailed } from '../errors';
import { flagName } from '../formats/command-line';
import type { Field } from '../formats/document';
import { child, itemsOf, textOf } from '../formats/field';
import { locatedAt } from '../formats/located';
import type { Located } from '../formats/located';
import { holdsPlaceholder } from '../formats/template';
import { yaml } from '../formats/yaml';
import { cleanPath } from '../host/files';
import type { Host } from '../host/host';
import { firstRoot, hostSource } from '../host/view';
import type { ControlPlaneName, Flag } from '../kubeadm/components';
import { factsOf } from '../kubeadm/flags';
import type { PathFlag } from '../kubeadm/flags/facts';
import { PATH_FIELDS } from '../kubeadm/flags/file-fields';
import { hostPathIn } from '../kubeadm/volume';
import { flagOf } from './component';
import type { Component } from './component';

// Streams, abstract sockets, and what every container has.
const NO_PATH = /^(|-|default|stdout|stderr|systemd\/journal|\/?@.*|\/(dev|proc|sys)\/.*)$/;

/** How many files may name each other in turn. */
export const DEEPEST = 4;

export interface NamedPath {
  /** As the container sees it. */
  path: string;
  /** For messages: a flag, or a field and its file. */
  label: string;
  field: Field;
  /** Nothing for a flag that the table lacks, whose value only looks like a path. */
  use: PathFlag | undefined;
  /** The flag that leads to it. */
  flag: Flag;
}

export function pathsInFlags(component: Component, name: ControlPlaneName): NamedPath[] {
  const { args } = component;
  return args.flatMap((flag, index) => {
    const key = flagName(flag.name);
    const { path: use, repeats } = factsOf(name, key);
    if (use === false || (!use && !flag.value.startsWith('/'))) return [];
    const isOverridden = !repeats && args.findLastIndex((each) => each.name === flag.name) > index;
    if (isOverridden || holdsPlaceholder(flag.value)) return [];
    const value = flag.value.includes('$(') ? (flagOf(component, key)?.value ?? '') : flag.value;
    const values = use?.list ? value.replace(use.list === 'sni' ? /:.*/ : /$/, '').split(',') : [value];
    return values
      .filter((each) => !NO_PATH.test(each) && !each.includes('$'))
      .map((each) => ({
        path: absolute(textOf(component.field, 'workingDir'), each),
        label: `--${key}`,
        field: flag.field,
        use,
        flag,
      }));
  });
}

/** With those in the files that the container can read. */
export function allPathsOf(component: Component, name: ControlPlaneName, host: Host): NamedPath[] {
  const follow = (named: NamedPath, depth: number): NamedPath[] => {
    const file = depth > 0 ? hostPathIn(component.mounts, named.path) : undefined;
    const inner = file === undefined ? undefined : unlessFailed(() => pathsInFile(host, file, named));
    return [named, ...(inner ?? []).flatMap((each) => follow(each, depth - 1))];
  };
  return pathsInFlags(component, name).flatMap((named) => follow(named, DEEPEST));
}

/** A top-level setting of a file that the container reads. Nothing if that cannot be read. */
export function settingInFile(
  host: Host,
  component: Component,
  path: string,
  key: string,
): Located | undefined {
  const root = fileIn(host, component, path);
  return root && locatedAt(child(root, key));
}

/** The `apiVersion` of each webhook plugin's config, inside the admission config or in a file of its own. */
export function webhookAdmissionApisOf(host: Host, apiServer: Component): Located[] {
  const path = flagOf(apiServer, 'admission-control-config-file')?.value;
  const root = path === undefined ? undefined : fileIn(host, apiServer, path);
  return (root ? itemsOf(root, 'plugins') : [])
    .filter((plugin) => /^(Mutating|Validating)AdmissionWebhook$/.test(textOf(plugin, 'name') ?? ''))
    .flatMap((plugin) => {
      const own = absolute(posix.dirname(path ?? ''), textOf(plugin, 'path') ?? '');
      const inline = locatedAt(child(plugin, 'configuration', 'apiVersion'));
      return inline ?? settingInFile(host, apiServer, own, 'apiVersion') ?? [];
    });
}

export function fileIn(host: Host, { mounts }: Component, path: string): Field | undefined {
  const file = hostPathIn(mounts, path);
  return file === undefined ? undefined : unlessFailed(() => firstRoot(hostSource(host, file, yaml)));
}

/** `file` is where the host has what `named` names. Throws if it cannot be read. */
export function pathsInFile(host: Host, file: string, { path, use, flag }: NamedPath): NamedPath[] {
  // Such a file holds keys, so none of its lines is ever shown.
  const root = use?.holds && firstRoot({ ...hostSource(host, file, yaml), isConfidential: true });
  if (!use?.holds || !root) return [];
  return Object.entries(PATH_FIELDS[use.holds]).flatMap(([pattern, inner]) =>
    fieldsAt(root, pattern.split('.')).flatMap((field) => {
      const value = textOf(field)?.replace(/^unix:\/\//, '') ?? '';
      if (NO_PATH.test(value) || (use.holds === 'kubeconfig' && !isInContext(root, field))) return [];
      const label = `\`${String(field.key)}\` in ${posix.basename(path)}`;
      return [{ path: absolute(posix.dirname(path), value), label, field, use: inner, flag }];
    }),
  );
}

function absolute(directory: string | undefined, path: string): string {
  return cleanPath(path.startsWith('/') ? path : `${directory ?? ''}/${path}`);
}

function fieldsAt(field: Field, [key, ...rest]: string[]): Field[] {
  if (key === undefined) return [field];
  return (key === '*' ? itemsOf(field) : [child(field, key)]).flatMap((member) => fieldsAt(member, rest));
}

/** A kubeconfig's other clusters and users are never opened. A webhook's may have no context at all. */
function isInContext(root: Field, { parent }: Field): boolean {
  const context = itemsOf(root, 'contexts').find(
    (each) => textOf(each, 'name') === textOf(root, 'current-context'),
  );
  return (
    !context ||
    !parent?.parent ||
    textOf(context, 'context', String(parent.key)) === textOf(parent.parent, 'name')
  );
}
