// What the rules need to know of a cluster.
import { isObject, listAt, textAt, valueAt } from '../data';
import type { Json, JsonObject } from '../data';
import { readAddOns } from './add-ons';
import { ApiError, caught, collect, connect, except } from './api';
import type { Api } from './api';
import { readStored } from './config-maps';
import type { StoredText } from './config-maps';
import type { KubeconfigChoice } from './kubeconfig';
import { readMirrorPods } from './mirror-pods';
import type { MirrorPod } from './mirror-pods';
import { readRecord } from './record';
import type { ClusterRecord } from './record';

const KUBELET_PORT = 10250;

export interface ClusterNode {
  name: string;
  created: number;
  isControlPlane: boolean;
  /** The first of each type. */
  addresses: Record<string, string | undefined>;
  kubeletPort: number;
  osImage: string;
  kubeletVersion: string | undefined;
  /** As in containerd://1.7.24. */
  runtimeVersion: string | undefined;
  isFromClusterApi: boolean;
}

export interface ClusterState {
  /** Absent if no kubeconfig got an answer. */
  api?: Api;
  /** The one that was let in. */
  kubeconfig?: string;
  /** A kubelet's credentials can read the two ConfigMaps, and no more. */
  isReadOnly: boolean;
  kubeadm?: StoredText | undefined;
  kubelet?: StoredText | undefined;
  record?: ClusterRecord | undefined;
  /** Absent if they may not be listed. */
  nodes?: ClusterNode[] | undefined;
  /** Why they could not be. */
  unlisted?: ApiError | undefined;
  /** Or why they cannot be listed. Absent with a kubelet's credentials. */
  mirrorPods?: MirrorPod[] | string | undefined;
  /** Or why they cannot be read. Absent with a kubelet's credentials. */
  addOns?: JsonObject | string | undefined;
  /** Why the kubeconfig's own server was not used. */
  detour?: ApiError | undefined;
  failures: ApiError[];
}

export interface Access extends Pick<KubeconfigChoice, 'requestTimeout'> {
  /** This node's own API server, for when the load balancer is down. */
  ownServer?: () => string | undefined;
}

/** Never throws. */
export async function readCluster(
  kubeconfigs: readonly string[],
  { requestTimeout, ownServer }: Access = {},
): Promise<ClusterState> {
  const { state, silent } = await readThrough(kubeconfigs, { requestTimeout });
  const server = silent && ownServer?.();
  if (!server || new URL(server).host === new URL(silent).host) return state;
  const { state: direct } = await readThrough(kubeconfigs, { requestTimeout, server });
  return direct.kubeadm ? { ...direct, detour: state.failures[0] } : state;
}

/** Uses the first kubeconfig that is let in: after a failed init, admin.conf is Forbidden. `silent` is a server that is down. */
async function readThrough(
  kubeconfigs: readonly string[],
  choice: KubeconfigChoice,
): Promise<{ state: ClusterState; silent?: string }> {
  let firstFailure: ApiError | undefined;
  for (const kubeconfig of kubeconfigs) {
    const api = await connect({ ...choice, kubeconfig }).catch(caught);
    const kubeadm = api instanceof ApiError ? api : await readKubeadmConfig(api).catch(caught);
    const status = kubeadm instanceof ApiError ? kubeadm.status : 200;
    if (!(api instanceof ApiError) && ![undefined, 401, 403].includes(status)) {
      const state = await readRest(api, kubeadm, kubeconfig.endsWith('/kubelet.conf'));
      // A control plane that had to fall back on the kubelet's credentials has a problem of its own.
      const failures = state.isReadOnly && firstFailure ? [firstFailure, ...state.failures] : state.failures;
      return {
        state: { ...state, kubeconfig, failures },
        ...((status ?? 0) >= 502 && { silent: api.server }),
      };
    }
    if (kubeadm instanceof ApiError) firstFailure ??= kubeadm;
    // They all name the same server, so there is no use in waiting for it again.
    if (!(api instanceof ApiError) && status === undefined)
      return {
        state: { isReadOnly: true, failures: firstFailure ? [firstFailure] : [] },
        silent: api.server,
      };
  }
  return { state: { isReadOnly: true, failures: firstFailure ? [firstFailure] : [] } };
}

export function readKubeadmConfig(api: Api): Promise<StoredText> {
  return readStored(api, 'kubeadm-config', ['ClusterConfiguration', 'MasterConfiguration']);
}

async function readRest(
  api: Api,
  kubeadm: StoredText | ApiError,
  isReadOnly: boolean,
): Promise<ClusterState> {
  const [record, kubelet, nodes, mirrorPods, addOns] = await Promise.all([
    readRecord(api).catch(caught),
    readKubeletConfig(api, kubeadm instanceof ApiError ? '' : kubeadm.text).catch(caught),
    isReadOnly ? undefined : collect(api, '/api/v1/nodes', factsOf).catch(caught),
    isReadOnly ? undefined : readMirrorPods(api).catch(caught),
    isReadOnly ? undefined : readAddOns(api).catch((error: unknown) => caught(error).message),
  ]);
  const unlessRefused = <T>(result: T | ApiError): T | undefined =>
    result instanceof ApiError ? undefined : result;
  return {
    api,
    isReadOnly,
    // Without the record, a node that is behind would be taken for an edited one.
    kubeadm: record instanceof ApiError ? undefined : unlessRefused(kubeadm),
    record: unlessRefused(record)?.record,
    kubelet: unlessRefused(kubelet),
    nodes: unlessRefused(nodes),
    unlisted: nodes instanceof ApiError ? nodes : undefined,
    mirrorPods:
      mirrorPods instanceof ApiError
        ? `the other nodes' pods cannot be listed: ${mirrorPods.message}`
        : mirrorPods,
    addOns,
    // If both are missing, the cause is one.
    failures: [kubeadm, kubelet, record].filter((result) => result instanceof ApiError).slice(0, 1),
  };
}

async function readKubeletConfig(api: Api, kubeadmConfig: string): Promise<StoredText | undefined> {
  const minor = Number(/^kubernetesVersion: *["']?v?1\.(\d+)/m.exec(kubeadmConfig)?.[1] ?? Infinity);
  // kubeadm stores it from 1.11, under a versioned name up to 1.23. In 1.23 and 1.24 a feature gate decides.
  if (minor < 11) return undefined;
  const [unversioned, versioned] = ['kubelet-config', `kubelet-config-1.${minor}`];
  const [usual, other] = minor < 24 ? [versioned, unversioned] : [unversioned, versioned];
  return readStored(api, usual, ['kubelet']).catch((error: unknown) => {
    if (minor > 24) throw error;
    return readStored(api, other, ['kubelet']).catch(() => Promise.reject(caught(error)));
  });
}

function factsOf(node: Json): ClusterNode[] {
  const osImage = textAt(node, 'status', 'nodeInfo', 'osImage') ?? '';
  const machine = textAt(node, 'metadata', 'annotations', 'cluster.x-k8s.io/machine');
  const addresses = Object.fromEntries(
    listAt(node, 'status', 'addresses')
      .toReversed()
      .map((each) => [textAt(each, 'type') ?? '', textAt(each, 'address')]),
  );
  const isControlPlane = ['control-plane', 'master'].some(
    (role) => textAt(node, 'metadata', 'labels', `node-role.kubernetes.io/${role}`) !== undefined,
  );
  return [
    {
      name: textAt(node, 'metadata', 'name') ?? '',
      created: Date.parse(textAt(node, 'metadata', 'creationTimestamp') ?? ''),
      isControlPlane,
      addresses,
      kubeletPort:
        Number(valueAt(node, ['status', 'daemonEndpoints', 'kubeletEndpoint', 'Port'])) || KUBELET_PORT,
      osImage,
      kubeletVersion: textAt(node, 'status', 'nodeInfo', 'kubeletVersion'),
      runtimeVersion: textAt(node, 'status', 'nodeInfo', 'containerRuntimeVersion'),
      isFromClusterApi: machine !== undefined,
    },
  ];
}

const WORKLOADS = {
  DaemonSet: '/apis/apps/v1/daemonsets',
  Deployment: '/apis/apps/v1/deployments',
  StatefulSet: '/apis/apps/v1/statefulsets',
  ReplicaSet: '/apis/apps/v1/replicasets',
  CronJob: '/apis/batch/v1/cronjobs',
  Job: '/apis/batch/v1/jobs',
  Pod: '/api/v1/pods',
};

/** The workloads that `isRelevant` accepts, without those that another workload or a kubelet has made. */
export async function readWorkloads(api: Api, isRelevant: (workload: Json) => boolean): Promise<Json[]> {
  const isDerived = (item: Json): boolean =>
    valueAt(item, ['metadata', 'annotations', 'kubernetes.io/config.mirror']) !== undefined ||
    listAt(item, 'metadata', 'ownerReferences').some((owner) =>
      Object.hasOwn(WORKLOADS, textAt(owner, 'kind') ?? ''),
    );
  const lists = Object.entries(WORKLOADS).map(([kind, path]) =>
    collect(api, path, (item) =>
      isObject(item) && !isDerived(item) ? [{ ...item, kind }].filter(isRelevant) : [],
    )
      // An old server keeps CronJobs under another version.
      .catch(except(404)),
  );
  return (await Promise.all(lists)).flatMap((list) => list ?? []);
}
