import { posix } from 'node:path';
import type { ClusterState } from '../cluster/state';
import type { Json } from '../data';
import { attempt, PatcherError, unlessFailed } from '../errors';
import type { Source } from '../formats/document';
import { rootOf } from '../formats/field';
import { whereIs } from '../formats/located';
import { parseDocuments, prospectiveDocument } from '../formats/source';
import { yaml } from '../formats/yaml';
import { ownAddresses } from '../host/addresses';
import type { Host } from '../host/host';
import { bytesOf, isKnownToHave, namesIn } from '../host/view';
import { kubeadmDocument } from '../kubeadm/api';
import { DEFAULT_PATCHES_DIR, patchesDirectoryIn, readPatches } from '../kubeadm/patches';
import type { Patches } from '../kubeadm/patches';
import { KUBELET_CONFIG, MANIFESTS_DIR } from '../kubeadm/paths';
import type { KubernetesVersion } from '../kubeadm/version';
import { readKubeadmConfig } from './config';
import type { ConfigContext, KubeadmConfig } from './config';
import { readStoredState } from './config/stored-state';
import type { Desired } from './desired';
import { hookCommandOf } from './hook';
import { effective, readKubelet, STATIC_POD_PATH } from './kubelet';
import type { Kubelet } from './kubelet';
import { readStaticPods } from './pods/static-pods';
import { readWorkload } from './pods/workload';
import type { Workload } from './pods/workload';
import type { Snapshot } from './snapshot';

export interface NodeInputs {
  host: Host;
  desired: Desired;
  /** From --kubernetes-version, or the installed kubeadm. */
  version: KubernetesVersion | undefined;
  config?: Source | undefined;
  givenConfig?: Source | undefined;
  /** The directory of kubeadm's patches, if a command line names one. */
  patches?: string | undefined;
  isKubeletActive: boolean;
  cluster?: ClusterState | undefined;
  liveWorkloads?: readonly Json[] | undefined;
  isRunning: boolean;
  isPlanned?: (file: Source) => boolean;
}

export function readNode(inputs: NodeInputs): Snapshot {
  const { host, desired } = inputs;
  const failures: PatcherError[] = [];
  const found = kubeletOrFailure(inputs, failures);
  const manifests = (found && effective(found, STATIC_POD_PATH)?.value) ?? MANIFESTS_DIR;
  const { pods: staticPods, failures: unreadable } = readStaticPods(host, manifests);
  failures.push(...unreadable);
  const pods = staticPods.map(({ original }) => original.pod);

  const isControlPlane = pods.some((pod) => pod.isControlPlane);
  if (found && !isControlPlane) failures.push(...unreadManifests(host, found, manifests));

  const running = pods.find(({ version }) => version)?.version;
  const patches = patchesOf(inputs);
  const context = { host, version: inputs.version, fallbackVersion: running, pods, patches };
  const cluster = inputs.cluster?.api && readStoredState(inputs.cluster, context, isControlPlane, failures);
  const given = readNamedConfig(inputs.config, context);
  const version = inputs.version ?? given?.version ?? cluster?.config?.version ?? running;

  // Mid-upgrade the kubelet is the last to move, so the oldest known version is the one to write for.
  const minors = [running, version].flatMap((each) => each?.minor ?? []);
  const kubelet = found && { ...found, release: minors.length > 0 ? Math.min(...minors) : undefined };
  return {
    host,
    desired,
    version,
    pods,
    configs: given ? [given] : [],
    workloads: (inputs.liveWorkloads ?? []).flatMap(liveWorkload),
    node: {
      staticPods,
      kubelet,
      givenConfig: unlessFailed(() => readNamedConfig(inputs.givenConfig, context)),
      patches,
      isKubeletActive: inputs.isKubeletActive,
      hasHook: hookCommandOf(host) !== undefined,
      isRunning: inputs.isRunning,
      isPlanned: inputs.isPlanned ?? (() => false),
      addresses: inputs.isRunning ? ownAddresses : () => undefined,
    },
    cluster,
    failures,
  };
}

function patchesOf({ host, patches, config }: NodeInputs): Patches | undefined {
  const documents = (config && unlessFailed(() => parseDocuments(config))) ?? [];
  const named = patches ?? patchesDirectoryIn(documents.map(rootOf));
  if (named !== undefined) return readPatches(host, posix.resolve(host.kind === 'live' ? '.' : '/', named));
  return isKnownToHave(host, DEFAULT_PATCHES_DIR) ? readPatches(host, DEFAULT_PATCHES_DIR) : undefined;
}

/** A kubelet that cannot be read stops nothing else, unless the operator asked to change it. */
function kubeletOrFailure({ host, desired }: NodeInputs, failures: PatcherError[]): Kubelet | undefined {
  const kubelet = attempt(() => readKubelet(host));
  if (!(kubelet instanceof PatcherError)) return kubelet;
  if (desired.nodeIp !== undefined || desired.kubeletRootDir !== undefined) throw kubelet;
  failures.push(kubelet);
  return undefined;
}

/** Unless static pods are turned off, which is no accident. */
function unreadManifests(host: Host, kubelet: Kubelet, read: string): PatcherError[] {
  const unread = read === MANIFESTS_DIR || read === '' ? [] : readStaticPods(host, MANIFESTS_DIR).pods;
  if (!unread.some(({ original }) => original.pod.isControlPlane)) return [];
  const message = `the kubelet does not run the control plane in ${MANIFESTS_DIR}: it reads static pods from ${read}`;
  const remedy = `Set ${STATIC_POD_PATH.field} to ${MANIFESTS_DIR}, or remove the manifests if they are left over.`;
  return [new PatcherError('unsupported', message, remedy, whereIs(effective(kubelet, STATIC_POD_PATH)))];
}

function readNamedConfig(source: Source | undefined, context: ConfigContext): KubeadmConfig | undefined {
  if (!source) return undefined;
  const roots = parseDocuments(source).map(rootOf);
  const config = readKubeadmConfig(roots, context);
  // An UpgradeConfiguration is kubeadm's, but names no more than its patches.
  if (config || roots.some((root) => kubeadmDocument(root))) return config;
  const remedy = 'Name the file that you give to `kubeadm --config`; for other files, use `patch`.';
  throw new PatcherError('usage', 'this is not a kubeadm config', remedy, { file: source.name, line: 1 });
}

export function liveWorkload(data: Json): Workload[] {
  const source: Source = { name: 'the cluster', text: '', format: yaml, home: { kind: 'file', path: '' } };
  return [readWorkload(rootOf(prospectiveDocument(source, data)), true) ?? []].flat();
}

/** The files that kubeadm writes and the hook watches, as one text that changes when any of them does. */
export function kubeadmOutputOf(host: Host): string {
  const names = unlessFailed(() => namesIn(host, MANIFESTS_DIR)) ?? [];
  const paths = [...names.map((name) => `${MANIFESTS_DIR}/${name}`), KUBELET_CONFIG];
  return paths.map((path) => `${path}\n${String(attempt(() => bytesOf(host, path)))}`).join('\n');
}
