// The control planes that a snapshot shows: this node's, those that kubeadm would write, and the other nodes'.
import { textAt } from '../../data';
import { attempt, PatcherError } from '../../errors';
import type { Host } from '../../host/host';
import { API_SERVER, CONTROL_PLANE, ETCD } from '../../kubeadm/components';
import type { ControlPlaneName } from '../../kubeadm/components';
import { hasLocalEtcd } from '../../kubeadm/generate';
import type { Patch } from '../../kubeadm/inputs';
import { perObject } from '../../memo';
import type { Component } from '../../node/component';
import { salted } from '../../node/files/contents';
import type { FileContents } from '../../node/files/contents';
import { runningComponents } from '../../node/files/in-use';
import { generate } from '../../node/generate';
import { peersOf, recordedFilesOf } from '../../node/peers';
import type { Peer, RecordedFiles } from '../../node/peers';
import { containerAmong } from '../../node/pods/pod';
import { configIn, failureIn, runningPodOf } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { settingsOf } from '../read';
import type { Setting } from '../setting';

type Pods = ReadonlyMap<ControlPlaneName, Component | string | undefined>;

export interface ControlPlane {
  /** Its files stand in for those that `files` lacks, on another node too. */
  host: Host;
  /** What each program has read, where that may differ from `host`. */
  files?: Partial<Record<ControlPlaneName, RecordedFiles['files']>>;
  /** Of another node: the paths among `files` that it has recorded for the API server that runs now. */
  recorded?: readonly string[];
  /** Of the fingerprints in `files`. */
  salt?: string | undefined;
  /** Each component's pod; or why it is not known. Nothing if there is none. */
  pods: Pods;
  /** Where the members of kubeadm's own etcd listen, each as host and port. */
  etcdAddresses: readonly string[];
}

export interface ControlPlanes {
  running: ControlPlane;
  /** The same after a restart, with its files as they are now. */
  restarted: ControlPlane;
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
  const all = [running, ...(typeof others === 'string' ? [] : others.map(({ pods }) => pods))];
  const etcdAddresses = all.flatMap(etcdAddressesIn);
  const salt = snapshot.cluster?.record?.salt;
  const files = unreadFiles(snapshot, salt ?? '');
  const of = (pods: Pods): ControlPlane => ({ host, pods, etcdAddresses, files, salt });
  const ofPeer = ({ peer, pods }: OtherControlPlane): [string, ControlPlane] => {
    const { files: theirs, isCurrent } = recordedFilesOf(snapshot, peer, API_SERVER);
    const recorded = isCurrent ? Object.keys(theirs) : [];
    return [
      peer.name,
      { ...of(pods), files: { ...files, [API_SERVER]: { ...files[API_SERVER], ...theirs } }, recorded },
    ];
  };
  const shared = generated(snapshot, []);
  const { all: patches = [], failure } = node?.patches ?? {};
  const next = patches.length > 0 ? generated(snapshot, patches) : shared;
  return {
    running: of(running),
    restarted: { ...of(running), files: {} },
    next: of(failure ? podsBy(() => `the patches cannot be read: ${failure.message}`) : next),
    shared: of(shared),
    peers: typeof others === 'string' ? others : new Map(others.map(ofPeer)),
  };
}

/** What the programs still have of the keys that have changed on disk, as far as that is known. */
function unreadFiles(snapshot: Snapshot, salt: string): NonNullable<ControlPlane['files']> {
  return Object.fromEntries(
    runningComponents(snapshot).flatMap(({ name, files }) => {
      const unread = files.flatMap((file): [string, FileContents][] => {
        const contents = file.use?.shared === 'keys' && file.unreadSince !== undefined && file.contents();
        return contents ? [[file.path, salted(contents, salt)]] : [];
      });
      return unread.length > 0 ? [[name, Object.fromEntries(unread)]] : [];
    }),
  );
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

interface OtherControlPlane {
  peer: Peer;
  pods: Pods;
}

function otherControlPlanes(snapshot: Snapshot): OtherControlPlane[] | string {
  const peers = peersOf(snapshot);
  if (peers === undefined || typeof peers === 'string') {
    const cluster = configIn(snapshot)?.inputs.cluster.field.value;
    // Without an endpoint, kubeadm joins no second control plane.
    const isAlone = cluster !== undefined && !textAt(cluster, 'controlPlaneEndpoint');
    return isAlone ? [] : (peers ?? 'the cluster was not read');
  }
  return peers
    .filter(({ isControlPlane }) => isControlPlane)
    .map((peer) => ({
      peer,
      pods: podsBy(
        (name) =>
          containerAmong(peer.pods, name) ?? (name === ETCD ? undefined : `${peer.name} shows no ${name}`),
      ),
    }));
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
