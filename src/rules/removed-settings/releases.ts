// Every place that holds a program's settings, with the releases that will read them.
import { textAt } from '../../data';
import type { Action } from '../../finding';
import { entriesOf, removeEntry } from '../../formats/field';
import type { Field } from '../../formats/field';
import { etcdReleaseOf, releaseOf } from '../../kubeadm/accepted/release';
import { isOwnPatch } from '../../settings/persist/own-patches';
import { ETCD, isControlPlaneName, KUBELET } from '../../node/component';
import type { Component, ComponentName, ControlPlaneName, Flag } from '../../node/component';
import type { KubeadmConfig } from '../../node/config';
import { ETCD_TAGS, KNOWN_RELEASES } from '../../kubeadm/defaults';
import { defaultFlagsOf } from '../../kubeadm/generate';
import { KUBELET_TARGET } from '../../kubeadm/patches';
import type { Kubelet } from '../../node/kubelet';
import { nodeNameOf } from '../../node/node-name';
import { commandLineOf } from '../../node/pods/container-flags';
import { flagsAmong } from '../../node/pods/flag-words';
import { podOf } from '../../node/pods/pod';
import type { Pod } from '../../node/pods/pod';
import type { Flags } from '../../formats/located';
import { componentsOf } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { parseVersion } from '../../kubeadm/version';
import { patchedFlags } from '../../node/patch';

export interface Holder {
  component: ComponentName;
  /** For messages, after the program's name, as in " that kubeadm will write". */
  qualifier: string;
  /** The release that reads the settings now. Nothing if they are only stored, or it is not known. */
  running: number | undefined;
  /** Those that will read them, in order. */
  coming: number[];
  /** The release in which a fix must change nothing. */
  present: number | undefined;
  /** False where the release is a guess, or the words may be another program's. Then only a removal counts. */
  isExact: boolean;
  args: readonly Flag[];
  flags?: Flags;
  /** A KubeletConfiguration's featureGates. */
  gates?: Gate[];
  /** The KubeletConfiguration itself, or a patch of it. */
  config?: Field;
  /** Why we do not edit it. */
  owner?: string | undefined;
  /** Of a pod: where its files are found. */
  container?: Component;
}

export interface Gate {
  name: string;
  field: Field;
  state: boolean;
  removal: Action[];
}

type Span = Pick<Holder, 'running' | 'coming' | 'present'>;

/** Each release after `from`, up to `to`. Beyond the tables, one stands for them all. */
export function stepsBetween(from: number | undefined, to: number | undefined): number[] {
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

export function holdersOf(snapshot: Snapshot): Holder[] {
  const { pods, configs, node, cluster } = snapshot;
  const stored = cluster?.isReadOnly === false ? cluster.config : undefined;
  return [
    ...pods.flatMap((pod) => podHolders(snapshot, pod)),
    ...(node?.kubelet ? kubeletHolders(snapshot, node.kubelet) : []),
    ...[...configs, ...(stored ? [stored] : [])].flatMap((config) => configHolders(snapshot, config)),
    ...patchHolders(snapshot),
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
    .map((each) => textAt(each?.generation?.cluster.field.value, 'etcd', 'local', 'imageTag'))
    .find(Boolean);
  const releases = steps.flatMap((step) => etcdReleaseOf(pinned ?? ETCD_TAGS[step]) ?? []);
  return [...new Set(releases)].filter((release) => running === undefined || release > running);
}

function podSpan(snapshot: Snapshot, name: ControlPlaneName, pod: Pod | undefined): Span {
  const container = pod?.containers.find((each) => each.name === name);
  const running = container && releaseOf(container, pod?.version?.text);
  const steps = stepsBetween(name === ETCD ? runningRelease(snapshot) : running, targetOf(snapshot));
  return { running, present: running, coming: name === ETCD ? etcdSteps(snapshot, running, steps) : steps };
}

function podHolders(snapshot: Snapshot, pod: Pod): Holder[] {
  return pod.containers.flatMap((container): Holder[] => {
    const { name, args, flags } = container;
    if (!isControlPlaneName(name)) return [];
    const span = podSpan(snapshot, name, pod);
    const isExact = !commandLineOf(container.field).script;
    const holder = { component: name, qualifier: '', ...span, isExact, args, flags, container };
    const writer = pod.version?.minor ?? runningRelease(snapshot);
    if (span.coming.length === 0 || writer === undefined) return [holder];
    // The next kubeadm drops its own flags by itself.
    const defaults = defaultFlagsOf(name, container, { first: writer, last: writer }, snapshot.host);
    const isDefault = (flag: Flag): boolean =>
      defaults.some((each) => each.name === flag.name && each.value === flag.value);
    return [
      { ...holder, args: args.filter((flag) => !isDefault(flag)) },
      { ...holder, args: args.filter(isDefault), coming: [] },
    ];
  });
}

function gatesIn(config: Field, caveats: readonly Action[] = []): Gate[] {
  return entriesOf(config, 'featureGates').flatMap(([name, field]) =>
    typeof field.value === 'boolean'
      ? [{ name, field, state: field.value, removal: [removeEntry(field), ...caveats] }]
      : [],
  );
}

function kubeletSpan(snapshot: Snapshot): Span {
  const nodes = snapshot.cluster?.nodes ?? [];
  const own = nodes.length > 0 ? nodeNameOf(snapshot) : undefined;
  const reported = parseVersion(nodes.find(({ name }) => name === own)?.kubeletVersion, 'image tag')?.minor;
  const running = reported ?? runningRelease(snapshot);
  const coming = stepsBetween(running, targetOf(snapshot));
  return { running, coming, present: running ?? (coming[0] === undefined ? undefined : coming[0] - 1) };
}

function kubeletHolders(snapshot: Snapshot, kubelet: Kubelet): Holder[] {
  const { service, flags, config, dropIns, instanceConfig } = kubelet;
  const base = { component: KUBELET, qualifier: '', ...kubeletSpan(snapshot) } as const;
  const words = service.args.map(({ value, carrier = service.execStart }) => ({
    value,
    field: carrier.field,
  }));
  const isExact = /(^|[/@:+!-])kubelet$/.test(service.words[0] ?? '');
  // `kubeadm upgrade` to 1.35 takes this out of its own file, and 1.35.0 fails if it finds the file empty.
  const isLeftToKubeadm = ({ name, field }: Pick<Flag, 'name' | 'field'>): boolean =>
    name === 'pod-infra-container-image' &&
    field.document.source.name.endsWith('/kubeadm-flags.env') &&
    (base.running ?? 0) < 35;
  const remove: Flags['remove'] = (name) =>
    flags
      .remove(name)
      .filter((action) => action.kind !== 'edit' || !isLeftToKubeadm({ name, field: action.field }));
  // Where several texts hold the flag, each would go on adding its items.
  const set: Flags['set'] = (name, value) => [
    ...(flags.all(name).length > 1 ? flags.remove(name) : []),
    ...flags.set(name, value),
  ];
  return [
    {
      ...base,
      isExact,
      args: flagsAmong(words, KUBELET).filter((flag) => !isLeftToKubeadm(flag)),
      flags: { ...flags, set, remove },
    },
    ...[config, ...dropIns, instanceConfig].flatMap((file) =>
      file ? [{ ...base, isExact: true, args: [], gates: gatesIn(file), config: file }] : [],
    ),
  ];
}

/** The next kubeadm run writes from it, be that an upgrade or a join at the present version. */
function configHolders(snapshot: Snapshot, config: KubeadmConfig): Holder[] {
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
  const isJudged =
    snapshot.node === undefined || componentsOf(snapshot).some((each) => each.config === config);
  const etcd = (): Partial<Holder> => {
    const coming = etcdSteps(snapshot, undefined, base.coming, config);
    return { coming, present: podSpan(snapshot, ETCD, podOf(snapshot.pods, ETCD)).running ?? coming[0] };
  };
  const caveats = config === snapshot.cluster?.config ? snapshot.cluster.caveats : [];
  return [
    ...(isJudged ? config.components : []).map(({ name, args, flags }) => ({
      ...base,
      ...(name === ETCD && etcd()),
      component: name,
      args: args.filter(({ isBuiltIn }) => !isBuiltIn),
      flags,
    })),
    ...config.registrations.map(({ args, flags }): Holder => ({ ...base, component: KUBELET, args, flags })),
    ...(config.kubelet
      ? [
          {
            ...base,
            component: KUBELET,
            args: [],
            gates: gatesIn(config.kubelet, caveats),
            config: config.kubelet,
          } as const,
        ]
      : []),
  ];
}

function patchHolders(snapshot: Snapshot): Holder[] {
  const { node, pods, configs } = snapshot;
  const patches = node?.patches?.all ?? configs.flatMap((config) => config.patches?.all ?? []);
  return patches.flatMap((patch): Holder[] => {
    const { target, field } = patch;
    const name = target === KUBELET_TARGET ? KUBELET : target;
    if (name !== KUBELET && !isControlPlaneName(name)) return [];
    const span = name === KUBELET ? kubeletSpan(snapshot) : podSpan(snapshot, name, podOf(pods, name));
    const own = name === ETCD ? undefined : snapshot.version?.minor;
    const coming = span.coming.length > 0 ? span.coming : [span.running ?? own ?? []].flat();
    const owner = isOwnPatch(patch) ? undefined : 'your own patch, which is never edited';
    const base = {
      component: name,
      qualifier: ' that kubeadm will patch',
      ...span,
      running: undefined,
      coming,
      isExact: true,
      owner,
    } as const;
    return [
      name === KUBELET
        ? { ...base, args: [], gates: gatesIn(field), config: field }
        : { ...base, ...patchedFlags(patch, name) },
    ];
  });
}
