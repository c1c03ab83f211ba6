// Which releases read each component's settings, now and after an upgrade.
import { textAt } from '../../data';
import { COMPONENTS, ETCD, isControlPlaneName, KUBELET } from '../../kubeadm/components';
import type { ComponentName, ControlPlaneName, Flag } from '../../kubeadm/components';
import { ETCD_TAGS } from '../../kubeadm/defaults';
import { commandLineIn } from '../../node/component';
import type { Component } from '../../node/component';
import type { KubeadmConfig } from '../../node/config';
import { defaultFlagsOf } from '../../node/config/node-facts';
import { isLeftToKubeadm, kubeletIn, programOf } from '../../node/kubelet';
import type { Kubelet } from '../../node/kubelet';
import { componentInPatch } from '../../node/patch';
import { containerAmong, containerIn, podOf } from '../../node/pods/pod';
import type { Pod } from '../../node/pods/pod';
import { etcdReleaseOf, releaseOf } from '../../node/pods/release';
import { kubeletSpan, runningRelease, stepsBetween, targetOf } from '../../node/releases';
import type { Span } from '../../node/releases';
import { judgedConfigs } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { isOwnPatch } from '../../settings/write/own-patches';

export interface Reading extends Span {
  component: Component;
  /** The other settings that the program gets, where `component` holds only some. Later ones win. */
  whole: Component[];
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
    const reading = { component: container, whole: [container], name, qualifier: '', ...span, isExact, args };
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

function kubeletReadings(snapshot: Snapshot, kubelet: Kubelet): Reading[] {
  const { config, dropIns, instanceConfig } = kubelet;
  const base = { name: KUBELET, qualifier: '', ...kubeletSpan(snapshot) } as const;
  const whole = layersOf(kubelet);
  const files = [config, ...dropIns, instanceConfig].filter((file) => file !== undefined);
  return [
    {
      ...base,
      whole,
      component: { ...kubelet, config: undefined },
      isExact: programOf(kubelet) !== undefined,
      args: kubelet.args.filter(({ name, field }) => !isLeftToKubeadm(name, field, base.running)),
    },
    ...files.map((file) => ({ ...base, whole, component: kubeletIn(file), isExact: true, args: [] })),
  ];
}

/** Its config, its drop-ins and its flags, in the order in which they override each other. */
export function layersOf(kubelet: Kubelet): Component[] {
  const files = [kubelet.config ?? [], kubelet.dropIns].flat();
  return [...files.map(kubeletIn), { ...kubelet, config: undefined }];
}

/** The Kubernetes release that brings one of a reading's coming releases. They differ for etcd. */
export function upgradeTo(
  snapshot: Snapshot,
  { name }: Pick<Reading, 'name'>,
  release: number,
): number | undefined {
  if (name !== ETCD) return release;
  const steps = stepsBetween(runningRelease(snapshot), targetOf(snapshot));
  return steps.find((step) => etcdSteps(snapshot, undefined, [step]).includes(release));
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
    const whole = [component.patched ?? component];
    return name ? [{ ...base, ...(name === ETCD && etcd()), component, whole, name, args }] : [];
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
    const actual = name === KUBELET ? node?.kubelet : containerAmong(pods, name);
    return [
      {
        component,
        whole: [...(actual ? [actual] : []), component],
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
