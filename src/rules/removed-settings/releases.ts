// Which releases read each component's settings, now and after an upgrade.
import { textAt } from '../../data';
import type { Field } from '../../formats/document';
import { COMPONENTS, ETCD, isControlPlaneName, KUBELET } from '../../kubeadm/components';
import type { ComponentName, ControlPlaneName, Flag } from '../../kubeadm/components';
import { ETCD_TAGS, KNOWN_RELEASES } from '../../kubeadm/defaults';
import { parseVersion } from '../../kubeadm/version';
import { commandLineIn } from '../../node/component';
import type { Component } from '../../node/component';
import type { KubeadmConfig } from '../../node/config';
import { defaultFlagsOf } from '../../node/config/node-facts';
import { kubeletIn } from '../../node/kubelet';
import type { Kubelet } from '../../node/kubelet';
import { componentInPatch } from '../../node/patch';
import { containerIn, podOf } from '../../node/pods/pod';
import type { Pod } from '../../node/pods/pod';
import { etcdReleaseOf, releaseOf } from '../../node/pods/release';
import { judgedConfigs, nodeNameOf } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { isOwnPatch } from '../../settings/write/own-patches';

export interface Reading extends Span {
  component: Component;
  name: ComponentName;
  /** For messages, after the program's name and release, as in " that kubeadm will set up". */
  qualifier: string;
  /** False where the release is a guess, or the words may be another program's. Then only a removal counts. */
  isExact: boolean;
  /** Those that are ours to judge. kubeadm looks after its own. */
  args: readonly Flag[];
  /** Why we do not edit it. */
  owner?: string | undefined;
}

interface Span {
  /** The release that reads the settings now. Nothing if they are only stored, or it is not known. */
  running: number | undefined;
  /** Those that will read them, in order. */
  coming: number[];
  /** The release in which a fix must change nothing. */
  present: number | undefined;
}

/** Each release after `from`, up to `to`. Beyond the tables, one stands for them all. */
function stepsBetween(from: number | undefined, to: number | undefined): number[] {
  if (to === undefined || from === to) return [];
  if (from === undefined || to < from) return [to];
  const known = Array.from(
    { length: Math.max(0, Math.min(to, KNOWN_RELEASES.last) - from) },
    (_, step) => from + step + 1,
  );
  return to > KNOWN_RELEASES.last ? [...known, to] : known;
}

export function runningRelease({ pods }: Snapshot): number | undefined {
  return pods.find(({ version }) => version)?.version?.minor;
}

export function readingsOf(snapshot: Snapshot): Reading[] {
  const { pods, configs, node, cluster } = snapshot;
  const stored = cluster?.isReadOnly === false ? cluster.config : undefined;
  return [
    ...pods.flatMap((pod) => podReadings(snapshot, pod)),
    ...(node?.kubelet ? kubeletReadings(snapshot, node.kubelet) : []),
    ...[...configs, ...(stored ? [stored] : [])].flatMap((config) => configReadings(snapshot, config)),
    ...patchReadings(snapshot),
  ];
}

/** Under `patch`, a file is judged against its own version unless another is asked for. */
function targetOf({ node, version }: Snapshot): number | undefined {
  return node || version?.source === '--kubernetes-version' ? version?.minor : undefined;
}

/** etcd's own releases, unless the configuration holds it at one. */
function etcdSteps(
  snapshot: Snapshot,
  running: number | undefined,
  steps: readonly number[],
  config?: KubeadmConfig,
): number[] {
  const pinned = [config, snapshot.cluster?.config, ...(config ? [] : snapshot.configs)]
    .map((each) => textAt(each?.inputs?.cluster.field.value, 'etcd', 'local', 'imageTag'))
    .find(Boolean);
  const releases = steps.flatMap((step) => etcdReleaseOf(pinned ?? ETCD_TAGS[step]) ?? []);
  return [...new Set(releases)].filter((release) => running === undefined || release > running);
}

function podSpan(snapshot: Snapshot, name: ControlPlaneName, pod: Pod | undefined): Span {
  const container = containerIn(pod, name);
  const running = container && releaseOf(container, pod?.version?.text);
  const steps = stepsBetween(name === ETCD ? runningRelease(snapshot) : running, targetOf(snapshot));
  return { running, present: running, coming: name === ETCD ? etcdSteps(snapshot, running, steps) : steps };
}

function podReadings(snapshot: Snapshot, pod: Pod): Reading[] {
  return pod.containers.flatMap((container): Reading[] => {
    const { name, args } = container;
    if (!isControlPlaneName(name)) return [];
    const span = podSpan(snapshot, name, pod);
    const isExact = !commandLineIn(container)?.script;
    const reading = { component: container, name, qualifier: '', ...span, isExact, args };
    const writer = pod.version?.minor ?? runningRelease(snapshot);
    if (span.coming.length === 0 || writer === undefined) return [reading];
    // The next kubeadm drops its own flags by itself.
    const defaults = defaultFlagsOf(name, container, { first: writer, last: writer }, snapshot.host);
    const isDefault = (flag: Flag): boolean =>
      defaults.some((each) => each.name === flag.name && each.value === flag.value);
    return [
      { ...reading, args: args.filter((flag) => !isDefault(flag)) },
      { ...reading, args: args.filter(isDefault), coming: [] },
    ];
  });
}

function kubeletSpan(snapshot: Snapshot): Span {
  const nodes = snapshot.cluster?.nodes ?? [];
  const own = nodes.length > 0 ? nodeNameOf(snapshot) : undefined;
  const reported = parseVersion(nodes.find(({ name }) => name === own)?.kubeletVersion, 'image tag')?.minor;
  const running = reported ?? runningRelease(snapshot);
  const coming = stepsBetween(running, targetOf(snapshot));
  return { running, coming, present: running ?? (coming[0] === undefined ? undefined : coming[0] - 1) };
}

function kubeletReadings(snapshot: Snapshot, kubelet: Kubelet): Reading[] {
  const { service, config, dropIns, instanceConfig } = kubelet;
  const base = { name: KUBELET, qualifier: '', ...kubeletSpan(snapshot) } as const;
  const files = [config, ...dropIns, instanceConfig].filter((file) => file !== undefined);
  return [
    {
      ...base,
      component: { ...kubelet, config: undefined },
      isExact: /(^|[/@:+!-])kubelet$/.test(service.words[0] ?? ''),
      args: kubelet.args.filter(({ name, field }) => !isLeftToKubeadm(name, field, base.running)),
    },
    ...files.map((file) => ({ ...base, component: kubeletIn(file), isExact: true, args: [] })),
  ];
}

/** `kubeadm upgrade` to 1.35 takes this flag out of its own file, and 1.35.0 fails if it finds the file empty. */
export function isLeftToKubeadm(flag: string, { document }: Field, running = 0): boolean {
  return (
    flag === 'pod-infra-container-image' &&
    document.source.name.endsWith('/kubeadm-flags.env') &&
    running < 35
  );
}

/** The next kubeadm run writes from it, be that an upgrade or a join at the present version. */
function configReadings(snapshot: Snapshot, config: KubeadmConfig): Reading[] {
  const target = config.version?.minor ?? config.releases.first;
  const present = snapshot.node ? runningRelease(snapshot) : undefined;
  const steps = stepsBetween(present, target);
  const base = {
    qualifier: ' that kubeadm will set up',
    running: undefined,
    present: present ?? config.statedVersion?.minor ?? target,
    coming: steps.length > 0 ? steps : [target],
    isExact: config.version !== undefined,
  };
  const etcd = (): Partial<Reading> => {
    const coming = etcdSteps(snapshot, undefined, base.coming, config);
    return { coming, present: podSpan(snapshot, ETCD, podOf(snapshot.pods, ETCD)).running ?? coming[0] };
  };
  const pods = !snapshot.node || judgedConfigs(snapshot).includes(config) ? config.components : [];
  return [...pods, ...config.kubelets].flatMap((component): Reading[] => {
    const name = COMPONENTS.find((each) => each === component.name);
    const args = component.args.filter(({ isBuiltIn }) => !isBuiltIn);
    return name ? [{ ...base, ...(name === ETCD && etcd()), component, name, args }] : [];
  });
}

function patchReadings(snapshot: Snapshot): Reading[] {
  const { node, pods, configs } = snapshot;
  const patches = node?.patches?.all ?? configs.flatMap((config) => config.patches?.all ?? []);
  return patches.flatMap((patch): Reading[] => {
    const component = componentInPatch(patch);
    const name = COMPONENTS.find((each) => each === component?.name);
    if (!component || !name) return [];
    const { running, coming, present } =
      name === KUBELET ? kubeletSpan(snapshot) : podSpan(snapshot, name, podOf(pods, name));
    const own = name === ETCD ? undefined : snapshot.version?.minor;
    return [
      {
        component,
        name,
        qualifier: ' that kubeadm will patch',
        running: undefined,
        coming: coming.length > 0 ? coming : [running ?? own ?? []].flat(),
        present,
        isExact: true,
        args: component.args,
        owner: isOwnPatch(patch) ? undefined : 'your own patch, which is never edited',
      },
    ];
  });
}
