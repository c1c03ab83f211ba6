// Everything that the rules look at: what is in effect, and where each value comes from.
import type { PatcherError } from '../errors';
import type { Action } from '../finding';
import type { CniLoader } from './cni/loader';
import type { Component } from './component';
import type { Host } from './host-view';
import type { KubeadmConfig } from './kubeadm/config';
import type { Kubelet } from './kubelet';
import type { Pod } from './pods/pod';
import type { StaticPod } from './pods/static-pods';
import type { Workload } from './pods/workload';
import type { KubernetesVersion } from './version';
import type { Desired } from './desired';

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
  /** Read on demand: a runtime's broken file is no reason to leave the controller manager down. */
  cniLoaders(): CniLoader[];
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
  hasHook: boolean;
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
  /** Warnings that go with any edit. */
  caveats: Action[];
}

/** A component, and whether it runs now or kubeadm will write it from a config. */
export interface Placed {
  component: Component;
  config?: KubeadmConfig;
  isStored?: boolean;
  /** Its config is stored, and serves nodes that differ from this one. */
  isShared?: boolean;
}

export function componentsOf(snapshot: Snapshot, ...names: string[]): Placed[] {
  const { pods, configs, cluster } = snapshot;
  const stored = cluster?.config && judgesControlPlane(snapshot) ? cluster.config : undefined;
  const isShared = cluster?.isMixed ?? false;
  const placed: Placed[] = [
    ...pods.flatMap(({ containers }) => containers.map((component) => ({ component }))),
    ...configs.flatMap((config) => config.components.map((component) => ({ component, config }))),
    ...(stored
      ? stored.components.map((component) => ({ component, config: stored, isStored: true, isShared }))
      : []),
  ];
  return placed.filter(({ component }) => names.length === 0 || names.includes(component.name));
}

/** A worker's filesystem says nothing about what works on a control plane. */
function judgesControlPlane({ pods, node, cluster, desired }: Snapshot): boolean {
  const isWorker = node?.kubelet?.isConfigured === true && !pods.some(({ isControlPlane }) => isControlPlane);
  return cluster?.isReadOnly === false && (!isWorker || desired.flexVolumeDir !== undefined);
}

/** For messages: "kube-apiserver", or "the kube-apiserver that kubeadm will write". */
export function subjectOf({ component, config }: Placed): string {
  return config ? `the ${component.name} that kubeadm will write` : component.name;
}
