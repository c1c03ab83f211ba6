// One reading of a node and its cluster, from which snapshots are made.
import type { StoredText } from '../cluster/config-maps';
import { readCluster } from '../cluster/state';
import type { Access, ClusterState } from '../cluster/state';
import type { Json } from '../data';
import { PatcherError, unlessFailed } from '../errors';
import { findingFrom } from '../finding';
import type { Finding } from '../finding';
import type { Source } from '../formats/document';
import { serverUrl } from '../host/addresses';
import type { Host } from '../host/host';
import { ownSource, readOwnFile } from '../host/named-file';
import { openHost } from '../host/open';
import { runAsync, versionIn } from '../host/programs';
import { isActive } from '../host/services';
import { has } from '../host/view';
import { API_SERVER } from '../kubeadm/components';
import { KUBELET_UNIT, MANIFESTS_DIR } from '../kubeadm/paths';
import { parseVersion, versionOption } from '../kubeadm/version';
import type { KubernetesVersion } from '../kubeadm/version';
import { nodeFactsOf } from '../node/config/node-facts';
import { podOf } from '../node/pods/pod';
import { readStaticPods } from '../node/pods/static-pods';
import { readNode } from '../node/read-node';
import { runningKubeadm } from '../node/running-kubeadm';
import type { Snapshot } from '../node/snapshot';
import { componentStart } from '../rules/component-start';
import { draftHost } from './draft';
import { desiredOf, isIgnored, waitPolicyOf } from './options';
import type { ClusterOptions, PreflightOptions, WaitOptions } from './options';
import { plannedText } from './plan';
import type { Plan } from './plan';
import { counting } from './progress';
import { Rehearsals } from './rehearsal';

// Never $KUBECONFIG or ~/.kube, which may name another cluster.
const OWN_KUBECONFIGS = ['admin.conf', 'super-admin.conf', 'kubelet.conf'].map(
  (name) => `/etc/kubernetes/${name}`,
);

const DETOUR = "This node's own API server was used instead. Check the load balancer.";

export interface Inspection {
  host: Host;
  /** It is a running machine, with addresses and services, and not an image. */
  isRunning: boolean;
  cluster: ClusterState | undefined;
  /** This machine's kubeadm, and its version. */
  kubeadm: string;
  installed: KubernetesVersion | undefined;
  /** There is a kubeadm, and nothing tells which release it will install. */
  whyNoVersion: string | undefined;
  notChecked: string[];
  /** What stood in the way of reading the cluster. */
  findings: Finding[];
  rehearsals: Rehearsals;
  /** The node as `plan` would leave it. */
  snapshot(plan: Plan, liveWorkloads?: readonly Json[]): Snapshot;
}

export interface InspectionContext {
  /** The config of a running kubeadm, for its values. */
  givenConfig?: Source | undefined;
  /** The kubeadm that is about to run, if it is not the one on the PATH. */
  kubeadm?: string | undefined;
  /** kubeadm is running, and waits for us: look at neither it nor the cluster. */
  isLocalOnly?: boolean;
  /** For a pod, which sees a running host under a root: the host's kubeconfigs as the pod can use them, and its kubeadm's version. */
  fromPod?: { kubeconfigs: string[]; kubeadm?: string | undefined };
  /** Those of an earlier reading by the same command. */
  rehearsals?: Rehearsals | undefined;
}

export async function inspect(
  options: PreflightOptions,
  context: InspectionContext = {},
): Promise<Inspection> {
  const desired = desiredOf(options);
  const host = openHost(options);
  const config = options.config === undefined ? undefined : ownSource(options.config);
  const stated = versionOption(options.kubernetesVersion);
  const kubeconfigs = context.isLocalOnly
    ? 'kubeadm is running'
    : kubeconfigsFor(host, options, context.fromPod);
  const { kubeadm = 'kubeadm' } = context;
  const [answer, state] = await Promise.all([
    context.isLocalOnly ? undefined : installedVersion(host, kubeadm),
    typeof kubeconfigs === 'string'
      ? undefined
      : counting(
          { message: 'reading the cluster' },
          options,
          readCluster(kubeconfigs, accessFrom(host, options)),
        ),
  ]);
  const installed = typeof answer === 'object' ? answer : undefined;
  const whyNoVersion = !stated && typeof answer === 'string' ? answer : undefined;
  const version = stated ?? installed ?? parseVersion(context.fromPod?.kubeadm, 'kubeadm');
  // Until init has stored its configuration there is no cluster, and so nothing amiss with it.
  const isUnborn = state && !state.kubeadm && host.kind === 'live' && runningKubeadm()?.verb === 'init';
  const cluster = isUnborn ? undefined : state;
  const unread = typeof kubeconfigs === 'string' ? kubeconfigs : '`kubeadm init` is still creating it';
  const isRunning = host.kind === 'live' || context.fromPod !== undefined;
  const isKubeletActive =
    host.kind === 'live' && desired.kubeletRootDir !== undefined && isActive(KUBELET_UNIT);

  return {
    host,
    isRunning,
    cluster,
    kubeadm,
    installed,
    whyNoVersion,
    notChecked: [
      ...(whyNoVersion ? [`the installed release (${whyNoVersion})`] : []),
      ...(cluster ? [] : [`the cluster (${unread})`]),
      ...(cluster?.kubeadm && cluster.unlisted ? [`the cluster's nodes (${cluster.unlisted.message})`] : []),
      ...(host.hasKnownMounts ? [] : ["the image's mounts (give --mountinfo or --os)"]),
    ],
    findings: [
      ...(cluster?.failures ?? []).map((failure) => findingFrom('cluster', failure)),
      ...(cluster?.detour ? [{ ...findingFrom('cluster', cluster.detour, 'warning'), remedy: DETOUR }] : []),
    ],
    rehearsals: context.rehearsals ?? rehearsalsFor(options, context),
    snapshot: (plan, liveWorkloads) => {
      const drafted = (stored: StoredText | undefined): StoredText | undefined =>
        stored && { ...stored, text: plannedText(plan, { kind: 'configmap', ...stored }) ?? stored.text };
      return readNode({
        host: draftHost(host, plan),
        desired,
        version,
        config: config && {
          ...config,
          text: plannedText(plan, { kind: 'file', path: config.name }) ?? config.text,
        },
        givenConfig: context.givenConfig,
        patches: options.patches,
        isKubeletActive,
        cluster: cluster && {
          ...cluster,
          kubeadm: drafted(cluster.kubeadm),
          kubelet: drafted(cluster.kubelet),
        },
        liveWorkloads,
        isRunning,
        isPlanned: ({ home }) => home.kind !== 'embedded' && plannedText(plan, home) !== undefined,
      });
    },
  };
}

export function rehearsalsFor(
  options: PreflightOptions & WaitOptions,
  { isLocalOnly = false, fromPod }: InspectionContext = {},
): Rehearsals {
  const isImage = options.root !== undefined && !fromPod;
  const obstacle = fromPod && 'this pod is not privileged';
  return new Rehearsals({
    isOff: isImage || isLocalOnly || isIgnored(componentStart, options),
    obstacle: options.rehearsal === false ? '--no-rehearsal' : obstacle,
    onProgress: waitPolicyOf(options).onProgress,
  });
}

function accessFrom(host: Host, { requestTimeout }: ClusterOptions): Access {
  const ownServer = (): string | undefined => {
    const pods = readStaticPods(host, MANIFESTS_DIR).pods.map(({ original }) => original.pod);
    const { address, port } = nodeFactsOf(host, pods);
    return podOf(pods, API_SERVER) && serverUrl(address, port);
  };
  return { requestTimeout, ...(host.kind === 'live' && { ownServer }) };
}

/** The kubeconfigs to try, in order; or why there are none. */
function kubeconfigsFor(
  host: Host,
  { kubeconfig, offline }: ClusterOptions,
  fromPod?: InspectionContext['fromPod'],
): string[] | string {
  if (offline && kubeconfig !== undefined) {
    throw new PatcherError('usage', '--offline contradicts --kubeconfig', 'Give one of them.');
  }
  if (offline) return '--offline';
  if (kubeconfig !== undefined) {
    // A mistyped path is bad usage, not an unreachable cluster.
    readOwnFile(kubeconfig);
    return [kubeconfig];
  }
  if (host.kind !== 'live' && !fromPod) return '--root without --kubeconfig';
  const present = fromPod?.kubeconfigs ?? ownKubeconfigs(host);
  return present.length > 0 ? present : 'this node has no kubeconfig yet';
}

/** One that the caller may not see counts too, so that the failure to read it is reported. */
export function ownKubeconfigs(host: Host): string[] {
  return OWN_KUBECONFIGS.filter((path) => unlessFailed(() => has(host, path)) ?? true);
}

/** Nothing if there is no kubeadm; or why it has not told its version. */
async function installedVersion(
  host: Host,
  kubeadm: string,
): Promise<KubernetesVersion | string | undefined> {
  if (host.kind !== 'live') return undefined;
  const outcome = await runAsync(kubeadm, ['version', '--output=short'], {}, 30_000);
  if (outcome.isMissing) return undefined;
  const cause = outcome.isOk ? 'it prints no version' : outcome.complaint.replace(/\n.*/s, '');
  return parseVersion(versionIn(outcome), 'kubeadm') ?? `\`kubeadm version\` fails: ${cause}`;
}
