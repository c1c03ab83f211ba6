// The control planes that a snapshot shows: this node's, those that kubeadm would write, and the other nodes'.
import { textAt } from '../../data';
import { attempt, PatcherError } from '../../errors';
import type { Host } from '../../host/host';
import { CONTROL_PLANE, ETCD } from '../../kubeadm/components';
import type { ControlPlaneName } from '../../kubeadm/components';
import { hasLocalEtcd } from '../../kubeadm/generate';
import type { Patch } from '../../kubeadm/inputs';
import { perObject } from '../../memo';
import type { Component } from '../../node/component';
import { generate } from '../../node/generate';
import { peersOf } from '../../node/peers';
import { containerAmong } from '../../node/pods/pod';
import { configIn, failureIn, runningPodOf } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { settingsOf } from '../read';
import type { Setting } from '../setting';

type Pods = ReadonlyMap<ControlPlaneName, Component | string | undefined>;

export interface ControlPlane {
  /** Another node's files cannot be seen, so this node's copies stand in for them. */
  host: Host;
  /** Each component's pod; or why it is not known. Nothing if there is none. */
  pods: Pods;
  /** Where the members of kubeadm's own etcd listen, each as host and port. */
  etcdAddresses: readonly string[];
}

export interface ControlPlanes {
  running: ControlPlane;
  /** As kubeadm will next write it, given this node's patches. */
  next: ControlPlane;
  /** As the stored configuration alone has it: after a plain upgrade, and on a node that joins. */
  shared: ControlPlane;
  /** By the names of their nodes; or why they are not known. */
  peers: ReadonlyMap<string, ControlPlane> | string;
}

export const controlPlanesOf: (snapshot: Snapshot) => ControlPlanes = perObject(read);

export function settingIn(
  { pods }: ControlPlane,
  component: ControlPlaneName,
  name: string,
): Setting | undefined {
  const container = pods.get(component);
  return typeof container === 'object' ? settingsOf(container).get(name) : undefined;
}

function read(snapshot: Snapshot): ControlPlanes {
  const { host, node } = snapshot;
  const running = podsBy((name) => runningPod(snapshot, name));
  const others = otherControlPlanes(snapshot);
  const all = [running, ...(typeof others === 'string' ? [] : others.values())];
  const etcdAddresses = all.flatMap(etcdAddressesIn);
  const of = (pods: Pods): ControlPlane => ({ host, pods, etcdAddresses });
  const shared = generated(snapshot, []);
  const { all: patches = [], failure } = node?.patches ?? {};
  const next = patches.length > 0 ? generated(snapshot, patches) : shared;
  return {
    running: of(running),
    next: of(failure ? podsBy(() => `the patches cannot be read: ${failure.message}`) : next),
    shared: of(shared),
    peers: typeof others === 'string' ? others : new Map([...others].map(([name, pods]) => [name, of(pods)])),
  };
}

function podsBy(find: (name: ControlPlaneName) => Component | string | undefined): Pods {
  return new Map(CONTROL_PLANE.map((name) => [name, find(name)]));
}

function runningPod(snapshot: Snapshot, name: ControlPlaneName): Component | string | undefined {
  const own = runningPodOf(snapshot, name);
  return containerAmong(own ? [own] : snapshot.pods, name) ?? failureIn(snapshot, name);
}

/** The settings that bear on data come from the configuration, so the defaults of any release will do. */
function generated(snapshot: Snapshot, patches: readonly Patch[]): Pods {
  const inputs = configIn(snapshot)?.inputs;
  return podsBy((name) => {
    if (!inputs) return 'the stored configuration was not read';
    if (name === ETCD && !hasLocalEtcd(inputs.cluster)) return undefined;
    const container = attempt(() => generate(name, { ...inputs, patches }));
    return container instanceof PatcherError ? container.message : container;
  });
}

function otherControlPlanes(snapshot: Snapshot): Map<string, Pods> | string {
  const peers = peersOf(snapshot);
  if (peers === undefined || typeof peers === 'string') {
    const cluster = configIn(snapshot)?.inputs.cluster.field.value;
    // Without an endpoint, kubeadm joins no second control plane.
    const isAlone = cluster !== undefined && !textAt(cluster, 'controlPlaneEndpoint');
    return isAlone ? new Map() : (peers ?? 'the cluster was not read');
  }
  return new Map(
    peers
      .filter(({ isControlPlane }) => isControlPlane)
      .map(({ name: node, pods }) => [
        node,
        podsBy(
          (name) => containerAmong(pods, name) ?? (name === ETCD ? undefined : `${node} shows no ${name}`),
        ),
      ]),
  );
}

function etcdAddressesIn(pods: Pods): string[] {
  const etcd = pods.get(ETCD);
  const urls = ['listen-client-urls', 'advertise-client-urls'].flatMap((flag) =>
    typeof etcd === 'object' ? etcd.uses(flag).flatMap(({ value }) => value.split(',')) : [],
  );
  return urls.map((url) => addressIn(url).replace(/^(0\.0\.0\.0|\[::\]):/, '127.0.0.1:'));
}

export function addressIn(url: string): string {
  return url.replace(/^\w+:\/\/|\/$/g, '').replace(/^(localhost|\[::1\]):/, '127.0.0.1:');
}
