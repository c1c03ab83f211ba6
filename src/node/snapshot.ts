// Everything that the rules look at: what is in effect, and where each value comes from.
import type { MirrorPod } from '../cluster/mirror-pods';
import type { ClusterNode } from '../cluster/state';
import type { PatcherError } from '../errors';
import type { Action } from '../finding';
import type { Host } from '../host/host';
import type { Patches } from '../kubeadm/patches';
import type { KubernetesVersion } from '../kubeadm/version';
import type { CniLoader } from '../settings/cni/loader';
import { KUBELET } from './component';
import type { Component, ComponentName } from './component';
import type { KubeadmConfig } from './config';
import type { Owner } from './config/owners';
import type { Desired } from './desired';
import type { Kubelet } from './kubelet';
import type { Pod } from './pods/pod';
import type { StaticPod } from './pods/static-pods';
import type { Workload } from './pods/workload';

export interface Snapshot {
  host: Host;
  desired: Desired;
  /** The version that kubeadm will install next. */
  version: KubernetesVersion | undefined;
  /** Static pods, without their stray copies. */
  pods: Pod[];
  /** The kubeadm configs that were named, and may be edited. */
  configs: KubeadmConfig[];
  workloads: Workload[];
  /** Throws only when asked: a runtime's broken file is no reason to leave the controller manager down. */
  cniLoaders: () => CniLoader[];
  /** Of the image that named files are meant for. They are followed, and never edited. */
  hostCniLoaders?: CniLoader[] | undefined;
  /** Absent when only named files are looked at. */
  node?: NodeState;
  cluster?: StoredState | undefined;
  /** What could not be read. */
  problems: PatcherError[];
}

export interface NodeState {
  staticPods: StaticPod[];
  kubelet: Kubelet | undefined;
  /** The config that a running kubeadm was given. Its values are adopted, and it is never edited. */
  reference: KubeadmConfig | undefined;
  patches: Patches | undefined;
  hasHook: boolean;
  /** systemd runs the kubelet, or is about to. Asked only if its root is to move. */
  isKubeletActive: boolean;
  /** Nothing if they are not known, as under --root. */
  addresses(): string[] | undefined;
}

/** The two ConfigMaps from which kubeadm regenerates every node's files. */
export interface StoredState {
  config: KubeadmConfig | undefined;
  /** Only a kubelet's credentials are at hand. */
  isReadOnly: boolean;
  /** The nodes run, or may run, more than one distribution. */
  isMixed: boolean;
  /** Absent if they may not be listed. */
  nodes: ClusterNode[] | undefined;
  /** Or why they cannot be listed. */
  mirrorPods: MirrorPod[] | string;
  /** Another tool that writes them. */
  owner: Owner | undefined;
  /** Warnings that go with any edit. */
  caveats: Action[];
}

/** A component, and whether it runs now or kubeadm will write it from a config. */
export interface Placed {
  component: Component;
  /** The same after kubeadm's patches, if any apply. Only `component` can be changed. */
  patched?: Component | undefined;
  /** Its manifest, if it has one. */
  pod?: Pod;
  config?: KubeadmConfig;
  isStored?: boolean;
  /** Its config is stored, and serves nodes that differ from this one. */
  isShared?: boolean;
}

/** A worker's filesystem says nothing of what works on a control plane, so there the stored config is left out. */
export function componentsOf(snapshot: Snapshot, { isRequested = false } = {}): Placed[] {
  const { pods, configs, node, cluster } = snapshot;
  const isWorker = node?.kubelet?.isConfigured === true && !pods.some(({ isControlPlane }) => isControlPlane);
  const stored = cluster?.isReadOnly === false && (!isWorker || isRequested) ? cluster.config : undefined;
  const generatedBy = (config: KubeadmConfig): Placed[] =>
    config.components.map((component) => ({ component, patched: component.patched, config }));
  return [
    ...pods.flatMap((pod) => pod.containers.map((component) => ({ component, pod }))),
    ...configs.flatMap(generatedBy),
    ...(stored ? generatedBy(stored) : []).map((each) => ({
      ...each,
      isStored: true,
      isShared: cluster?.isMixed ?? false,
    })),
  ];
}

/** Why the component's own file could not be read. */
export function problemWith({ problems }: Snapshot, name: ComponentName): string | undefined {
  const file = name === KUBELET ? /\/config\.yaml$/ : new RegExp(`/${name}\\.(ya?ml|json)$`);
  const problem = problems.find(({ location }) => file.test(location?.file ?? ''));
  return problem && `${problem.location?.file ?? ''}: ${problem.message}`;
}

/** For messages: "kube-apiserver", or "the kube-apiserver that kubeadm will write". */
export function subjectOf({ component, config }: Placed): string {
  return config ? `the ${component.name} that kubeadm will write` : component.name;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** "a", "a and b", or "a, b and c". */
export function inWords(items: readonly string[]): string {
  return [items.slice(0, -1).join(', '), ...items.slice(-1)].filter(Boolean).join(' and ');
}
