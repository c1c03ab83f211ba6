// Which directories are named anywhere, and the one that a broken or missing setting should take.
import { posix } from 'node:path';
import { PatcherError } from '../../errors';
import type { Action, RuleFinding } from '../../finding';
import { cleanPath, isWithin } from '../../host/files';
import type { Host } from '../../host/host';
import { distributionOf, has, namesIn, probe } from '../../host/view';
import { KUBELET } from '../../kubeadm/components';
import { DEFAULT_FLEX_VOLUME_DIR, VOLUME_PLUGIN_DIR } from '../../kubeadm/flex-volume';
import type { Component } from '../../node/component';
import type { KubeadmConfig } from '../../node/config';
import { isPlainPath } from '../../node/desired';
import { flexVolumeUseOf } from '../../node/flex-volume-use';
import type { Snapshot } from '../../node/snapshot';
import { cancelledUses } from '../../node/systemd/flags';
import type { PathInEffect } from '../../settings/cni/loader';
import { kubeletsDeciding, optionOf } from '../../settings/kubelet-options';

export const CANDIDATES = [
  '/var/lib/kubelet/volumeplugins',
  '/opt/libexec/kubernetes/kubelet-plugins/volume/exec',
  '/etc/kubernetes/kubelet-plugins/volume/exec',
  '/home/kubernetes/flexvolume',
];

export interface Choice {
  /** Nothing if no directory would work. */
  directory: string | undefined;
  hasDrivers: boolean;
  /** Of this node's kubelet, and of those that a named config generates. */
  kubeletDirectories: string[];
  inUse: (PathInEffect & { user: string })[];
}

export function works(host: Host, directory: string): boolean {
  if (!directory.startsWith('/')) return false;
  const { state, entry } = probe(host, directory);
  return entry ? entry.kind === 'directory' : state !== 'blocked';
}

export function whyNot(host: Host, directory: string): string {
  if (!directory.startsWith('/')) return `"${directory}" is not an absolute path.`;
  const { entry, reason = '' } = probe(host, directory);
  const distribution = distributionOf(host);
  return entry
    ? `${directory} is not a directory.`
    : `${reason}${distribution ? ` on ${distribution}` : ''}, and ${directory} does not exist.`;
}

/** Each driver is a directory named `vendor~driver`. */
export function holdsDrivers(host: Host, directory: string): boolean {
  return (
    works(host, directory) &&
    namesIn(host, directory).some(
      (name) => probe(host, posix.join(directory, name)).entry?.kind === 'directory',
    )
  );
}

export function chooseDirectory(snapshot: Snapshot): Choice {
  const { host, desired, pods, configs, node, cluster } = snapshot;
  const kubelet = node?.kubelet;
  const local = kubelet?.isConfigured ? usedBy(kubelet) : [];
  const manifests = pods.flatMap(({ containers }) => containers.flatMap(usedBy));
  const generated = configs.flatMap((config) => kubeletsDeciding(config, VOLUME_PLUGIN_DIR)).flatMap(usedBy);
  const named = [
    ...[cluster?.config, ...configs, node?.givenConfig].flatMap((config) => (config ? namedIn(config) : [])),
    ...local,
    ...(kubelet ? cancelledUses(kubelet.service, VOLUME_PLUGIN_DIR.flag) : []),
    ...manifests,
  ].map(({ value }) => cleanPath(value));
  const isDeliberate = (directory: string): boolean =>
    directory !== DEFAULT_FLEX_VOLUME_DIR || holdsDrivers(host, directory);
  const chosen =
    checkedDesired(host, desired.flexVolumeDir) ??
    named.find((directory) => isPlainPath(directory) && works(host, directory) && isDeliberate(directory)) ??
    firstUsable(host);
  return {
    directory: chosen,
    hasDrivers:
      node !== undefined && [...named, chosen ?? ''].some((directory) => holdsDrivers(host, directory)),
    kubeletDirectories: [...local, ...generated].map(({ value }) => value),
    inUse: [
      ...manifests,
      ...local,
      ...configs.flatMap(({ components }) => components.flatMap(usedBy)),
      ...generated.filter(({ field }) => field !== undefined || !cluster),
    ],
  };
}

export function kubeletDirectory(kubelet: Component): string {
  return cleanPath(optionOf(kubelet, VOLUME_PLUGIN_DIR).value ?? DEFAULT_FLEX_VOLUME_DIR);
}

/** A kubelet's default has no field. */
function usedBy(component: Component): Choice['inUse'] {
  const user = component.isGenerated ? `the generated ${component.name}` : component.subject;
  if (component.name === KUBELET) {
    const { value, field } = optionOf(component, VOLUME_PLUGIN_DIR);
    return [{ user, value: kubeletDirectory(component), field: value === undefined ? value : field }];
  }
  const { directory, flag, volumes = [] } = flexVolumeUseOf(component) ?? {};
  return directory === undefined ? [] : [{ user, value: directory, field: (flag ?? volumes[0])?.field }];
}

function namedIn(config: KubeadmConfig): Choice['inUse'] {
  const pods = config.components.flatMap((each) => (each.patched ? [each.patched, each] : [each]));
  return [...pods, ...kubeletsDeciding(config, VOLUME_PLUGIN_DIR)]
    .flatMap(usedBy)
    .filter(({ field }) => field);
}

function checkedDesired(host: Host, directory: string | undefined): string | undefined {
  if (directory === undefined || works(host, directory)) return directory;
  const message = `--flex-volume-dir cannot work on this host: ${whyNot(host, directory)}`;
  throw new PatcherError('unusable-value', message, 'Name a writable directory, or leave the option out.');
}

function firstUsable(host: Host): string | undefined {
  if (works(host, DEFAULT_FLEX_VOLUME_DIR)) return DEFAULT_FLEX_VOLUME_DIR;
  const lasting = CANDIDATES.filter((directory) => {
    const { isWritable, isPersistent } = probe(host, directory);
    return isWritable && isPersistent && works(host, directory);
  });
  return lasting.find((directory) => probe(host, directory).isExecutable) ?? lasting[0];
}

/** The remedy that sends a setting to `directory`, and creates that if it is missing. */
export function moveTo(
  { host, node }: Snapshot,
  directory: string | undefined,
  edit: (directory: string) => Action[],
  does = 'moves it to',
): RuleFinding['remedy'] {
  if (directory === undefined) {
    return `None of ${CANDIDATES.join(', ')} is writable and persistent. Name a directory with \`--flex-volume-dir\`.`;
  }
  const { resolved } = probe(host, directory);
  // Under /usr it is left to the kubelet.
  const isMade = node && !has(host, directory) && !isWithin(resolved, '/usr');
  return {
    does: `${does} ${directory}`,
    actions: [...(isMade ? [{ kind: 'mkdir', path: resolved } as const] : []), ...edit(directory)],
  };
}

/** A link whose target is missing, as on Flatcar before its kubelet has first started. */
export function createTarget(host: Host, directory: string): RuleFinding['remedy'] | undefined {
  const { state, resolved } = probe(host, directory);
  return state === 'dangling'
    ? { does: `creates ${resolved}`, actions: [{ kind: 'mkdir', path: resolved }] }
    : undefined;
}
