import { AGENT, NAMESPACE } from '../../cluster/fleet';
import { REPAIR_LEASE } from '../../cluster/repair-lease';
import type { JsonObject } from '../../data';
import { PatcherError } from '../../errors';
import { versionOption } from '../../kubeadm/version';
import { selectedRules } from '../../change/options';
import type { RuleOptions } from '../../change/options';

const HOST_ROOT = '/host';
// `readOnly` spares the filesystems beneath a volume, unless the runtime has `recursiveReadOnly`. So those that are
// often separate get volumes of their own.
const HOST_VOLUMES = { host: '', etc: '/etc', run: '/run', usr: '/usr', var: '/var' };
const LABELS = { 'app.kubernetes.io/name': AGENT };
// Long enough for a transaction that has begun to prove its change, or to undo it.
const SECONDS_TO_FINISH = 30 * 60;

/** What every node is asked. Desired values are left out: they are one operator's decision about one node. */
export interface FleetOptions extends Pick<RuleOptions, 'kubernetesVersion' | 'ignore'> {
  /** Fix the nodes, one at a time. */
  repair?: boolean | undefined;
  /** With `repair`: also bring the stored configuration to them. */
  apply?: boolean | undefined;
  /** In milliseconds, for each changed pod or service. */
  timeout?: number | undefined;
}

export interface ManifestOptions extends FleetOptions {
  image: string;
}

/** The objects that run an agent on every node, in the order in which they can be applied. */
export function fleetManifest(options: ManifestOptions): JsonObject[] {
  checkOptions(options);
  const metadata = { name: AGENT, namespace: NAMESPACE, labels: LABELS };
  const rbac = 'rbac.authorization.k8s.io';
  // Pod Security counts a hostPath as privileged, even a read-only one.
  const podSecurity = Object.fromEntries(
    ['enforce', 'audit', 'warn'].map((mode) => [`pod-security.kubernetes.io/${mode}`, 'privileged']),
  );
  return [
    {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: NAMESPACE, labels: { ...LABELS, ...podSecurity } },
    },
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    { apiVersion: `${rbac}/v1`, kind: 'Role', metadata, rules: permissions(options) },
    {
      apiVersion: `${rbac}/v1`,
      kind: 'RoleBinding',
      metadata,
      roleRef: { apiGroup: rbac, kind: 'Role', name: AGENT },
      subjects: [{ kind: 'ServiceAccount', name: AGENT, namespace: NAMESPACE }],
    },
    {
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      metadata,
      spec: {
        selector: { matchLabels: LABELS },
        // Nothing depends on these pods, and one dead node must not hold up the others.
        updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: '100%' } },
        template: { metadata: { labels: LABELS }, spec: podSpec(options) },
      },
    },
  ];
}

/** The options as flags, for the agent and for the command that it runs. */
export function flagsOf({ kubernetesVersion, ignore = [], timeout }: FleetOptions): string[] {
  return [
    ...(kubernetesVersion === undefined ? [] : [`--kubernetes-version=${kubernetesVersion}`]),
    ...(ignore.length === 0 ? [] : [`--ignore=${ignore.join()}`]),
    ...(timeout === undefined ? [] : [`--timeout=${timeout / 1000}s`]),
  ];
}

/** A mistake should show here, and not in the log of every pod. */
function checkOptions(options: ManifestOptions): void {
  selectedRules(options);
  versionOption(options.kubernetesVersion);
  if (!/^[\w[][\w.:/@[\]-]*$/.test(options.image)) {
    const remedy = 'Write it as registry.example/kubeadm-patcher:TAG.';
    throw new PatcherError('usage', `--image "${options.image}" is not an image reference`, remedy);
  }
  if (options.apply && !options.repair)
    throw new PatcherError('usage', '--apply changes the nodes, so it needs --repair', 'Give both.');
  if (options.timeout !== undefined && !options.repair)
    throw new PatcherError('usage', 'nothing is awaited without --repair', 'Leave --timeout out.');
}

function permissions({ repair }: FleetOptions): JsonObject[] {
  const leases = { apiGroups: ['coordination.k8s.io'], resources: ['leases'] };
  return [
    { ...leases, verbs: ['create', 'patch'] },
    ...(repair ? [{ ...leases, resourceNames: [REPAIR_LEASE], verbs: ['get', 'delete'] }] : []),
    // For the number of nodes, which sets the pace.
    { apiGroups: ['apps'], resources: ['daemonsets'], resourceNames: [AGENT], verbs: ['get'] },
  ];
}

function podSpec(options: ManifestOptions): JsonObject {
  return {
    serviceAccountName: AGENT,
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    tolerations: [{ operator: 'Exists' }],
    // Neither CNI nor the cluster's DNS need work.
    hostNetwork: true,
    dnsPolicy: 'Default',
    ...(options.repair && { hostPID: true, terminationGracePeriodSeconds: SECONDS_TO_FINISH }),
    containers: [container(options)],
    volumes: [
      ...Object.entries(HOST_VOLUMES).map(([name, path]) => ({
        name,
        hostPath: { path: path || '/', type: 'Directory' },
      })),
      { name: 'tmp', emptyDir: { medium: 'Memory', sizeLimit: '1Mi' } },
    ],
  };
}

function container(options: ManifestOptions): JsonObject {
  const { image, repair, apply } = options;
  const identity = { NODE_NAME: 'spec.nodeName', POD_NAME: 'metadata.name', POD_UID: 'metadata.uid' };
  const reader = {
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'], add: ['DAC_READ_SEARCH'] },
    seccompProfile: { type: 'RuntimeDefault' },
    // SELinux lets no other type of container read the host's files.
    seLinuxOptions: { type: 'spc_t' },
  };
  return {
    name: 'agent',
    image,
    args: [
      'fleet',
      'agent',
      `--root=${HOST_ROOT}`,
      ...(repair ? ['--repair'] : []),
      ...(apply ? ['--apply'] : []),
      ...flagsOf(options),
    ],
    env: Object.entries(identity).map(([name, fieldPath]) => ({
      name,
      valueFrom: { fieldRef: { fieldPath } },
    })),
    // A transaction must not be killed for its memory.
    resources: { requests: { cpu: '10m', memory: '96Mi' }, ...(!repair && { limits: { memory: '256Mi' } }) },
    securityContext: {
      runAsUser: 0,
      readOnlyRootFilesystem: true,
      ...(repair ? { privileged: true } : reader),
    },
    volumeMounts: [
      ...Object.entries(HOST_VOLUMES).map(([name, path]) => ({
        name,
        mountPath: HOST_ROOT + path,
        readOnly: true,
        recursiveReadOnly: 'IfPossible',
      })),
      { name: 'tmp', mountPath: '/tmp' },
    ],
  };
}
