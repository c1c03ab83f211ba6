// Everything that the rules look at: what is in effect, and where each value comes from.
import { hostname } from 'node:os';
import type { MirrorPod } from '../cluster/mirror-pods';
import type { ClusterRecord } from '../cluster/record';
import type { ClusterNode } from '../cluster/state';
import type { JsonObject } from '../data';
import { unlessFailed } from '../errors';
import type { PatcherError } from '../errors';
import type { Field, Source } from '../formats/document';
import { holdsPlaceholder } from '../formats/template';
import type { Host } from '../host/host';
import { bytesOf } from '../host/view';
import { KUBELET } from '../kubeadm/components';
import type { ComponentName } from '../kubeadm/components';
import type { Patches } from '../kubeadm/patches';
import { KUBERNETES_DIR } from '../kubeadm/paths';
import type { KubernetesVersion } from '../kubeadm/version';
import { flagOf, isStored } from './component';
import type { Component } from './component';
import { registrationsIn } from './config';
import type { ControlPlaneConfig, KubeadmConfig } from './config';
import type { Owner } from './config/owners';
import type { Desired } from './desired';
import type { Kubelet } from './kubelet';
import { isRejected, isWhole, podOf } from './pods/pod';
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
  /** The containerd and CRI-O configs among named files. */
  runtimeConfigs?: Field[];
  /** Absent when only named files are looked at. */
  node?: NodeState;
  cluster?: StoredState | undefined;
  /** What could not be read. */
  failures: PatcherError[];
}

export interface NodeState {
  staticPods: StaticPod[];
  kubelet: Kubelet | undefined;
  /** The config that a running kubeadm was given. Its values are adopted, and it is never edited. */
  givenConfig: KubeadmConfig | undefined;
  patches: Patches | undefined;
  hasHook: boolean;
  /** systemd runs the kubelet, or is about to. Asked only if its root is to move. */
  isKubeletActive: boolean;
  /** It is a running machine, and not an image. Its /proc and /run then tell what is in effect. */
  isRunning: boolean;
  /** Whether the file is as a plan would leave it, and not as it is. */
  isPlanned(file: Source): boolean;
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
  /** The objects of CoreDNS and kube-proxy, or why they cannot be read. */
  addOns: JsonObject | string | undefined;
  record: ClusterRecord | undefined;
  /** Another tool that writes them. */
  owner: Owner | undefined;
}

/** Every container that runs or that kubeadm will write. */
export function componentsOf(snapshot: Snapshot, { isRequested = false } = {}): Component[] {
  return [
    ...snapshot.pods.flatMap(({ containers }) => containers),
    ...judgedConfigs(snapshot, isRequested).flatMap(({ components }) => components),
  ];
}

/** A worker's filesystem says nothing of what works on a control plane, so there the stored config is left out. */
export function judgedConfigs(
  { pods, configs, node, cluster }: Snapshot,
  isRequested = false,
): KubeadmConfig[] {
  const isWorker = node?.kubelet?.isConfigured === true && !pods.some(({ isControlPlane }) => isControlPlane);
  const stored = cluster?.isReadOnly === false && (!isWorker || isRequested) ? cluster.config : undefined;
  return stored ? [...configs, stored] : configs;
}

/** An upgrade reads the stored configuration, so that comes first. */
export function configIn({ cluster, configs }: Snapshot): ControlPlaneConfig | undefined {
  return [cluster?.config, ...configs].find((each): each is ControlPlaneConfig => each?.inputs !== undefined);
}

/** A change to it would reach nodes that differ from this one. */
export function servesOtherHosts({ cluster }: Snapshot, component: Component): boolean {
  return isStored(component) && cluster?.isMixed === true;
}

/** The kubelet refuses its pod. */
export function isInRejectedPod({ pods }: Snapshot, component: Component): boolean {
  return pods.some((pod) => pod.containers.includes(component) && isRejected(pod));
}

/** Not a fragment, nor one that a template's value or a patch out of sight may add to. */
export function isFullyKnown(snapshot: Snapshot, component: Component): boolean {
  const pod = snapshot.pods.find(({ containers }) => containers.includes(component));
  if (pod) return (snapshot.node !== undefined || isWhole(pod)) && !isRejected(pod);
  const config = judgedConfigs(snapshot).find(({ components }) => components.includes(component));
  return !config?.patches?.failure && !component.mounts.some(({ mountPath }) => holdsPlaceholder(mountPath));
}

/** Why the component's own file could not be read. */
export function failureIn({ failures }: Snapshot, name: ComponentName): string | undefined {
  const file = name === KUBELET ? /\/config\.yaml$/ : new RegExp(`/${name}\\.(ya?ml|json)$`);
  const failure = failures.find(({ location }) => file.test(location?.file ?? ''));
  return failure && `${failure.location?.file ?? ''}: ${failure.message}`;
}

/** A stray copy of the component's manifest may be the one that the kubelet runs. */
export function runningPodOf({ pods, node }: Snapshot, component: string): Pod | undefined {
  const pod = podOf(pods, component);
  return node?.staticPods.find(({ original }) => original.pod === pod)?.running.pod ?? pod;
}

/** The name of this host's Node, as far as the host tells. */
export function nodeNameOf({ host, node }: Snapshot): string | undefined {
  const text = (path: string): string | undefined => unlessFailed(() => bytesOf(host, path))?.toString();
  const name =
    (node?.kubelet && flagOf(node.kubelet, 'hostname-override')?.value) ||
    /\bname: system:node:([^\s@]+)/.exec(text(`${KUBERNETES_DIR}/kubelet.conf`) ?? '')?.[1] ||
    (host.kind === 'live' ? hostname() : text('/etc/hostname'));
  return name?.trim().toLowerCase();
}

/** Nothing unless the cluster's nodes can be listed. */
export function ownNodeOf(snapshot: Snapshot): ClusterNode | undefined {
  const nodes = snapshot.cluster?.nodes ?? [];
  const own = nodes.length > 0 ? nodeNameOf(snapshot) : undefined;
  return nodes.find(({ name }) => name === own);
}

/** kubeadm has set this node up as one. */
export function hasControlPlane({ node, pods }: Snapshot): boolean {
  return node !== undefined && pods.some(({ isControlPlane }) => isControlPlane);
}

/** The node's own, and those to which a named config gives flags. */
export function kubeletsOf({ node, configs }: Snapshot): Component[] {
  return [...(node?.kubelet ? [node.kubelet] : []), ...registrationsIn(configs)];
}
