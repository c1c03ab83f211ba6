// The static pods that kubeadm writes: a function of its config, its release and a few facts of the node.
import { posix } from 'node:path';
import { listAt, textAt, valueAt } from '../data';
import type { Json, JsonObject } from '../data';
import { flagName } from '../formats/command-line';
import { nanosecondsIn } from '../formats/duration';
import { child } from '../formats/field';
import { withPort } from '../host/addresses';
import { componentField } from './api';
import type { Section } from './api';
import { backported, BACKPORTED_ETCD_FLAGS, BACKPORTED_SPEC } from './backports';
import { API_SERVER, CONTROL_PLANE, CONTROLLER_MANAGER, ETCD, SCHEDULER } from './components';
import type { ControlPlaneName, Flag } from './components';
import {
  ADDRESS_ANNOTATION,
  ADDRESS_ANNOTATIONS,
  CA_DIRECTORIES,
  DEFAULT_FLAGS,
  DEFAULT_METADATA,
  DEFAULT_PROBES,
  DEFAULT_REQUESTS,
  DEFAULT_SPEC,
  DEFAULT_VOLUMES,
  ETCD_ANNOTATION,
  NAMED_PROBE_PORT,
  PROBE_TIMES,
} from './defaults';
import type { DefaultVolume, Row, Values } from './defaults';
import { extraArgsOf, inKubeadmOrder } from './extra-args';
import { extraVolumesOf } from './extra-volumes';
import type { KubeadmInputs } from './inputs';
import { mergePatch } from './patch-types';
import { etcdTagOf, valuesOf } from './values';
import { allWithin, overlaps, since, until } from './version';
import type { Releases } from './version';
import type { HostMount } from './volume';

export function inRelease<T>(rows: readonly Row<T>[], releases: Releases): Record<string, T> {
  const current = rows.filter(([, , when]) => !when || overlaps(releases, when));
  return Object.fromEntries(current.map(([name, value]) => [name, value]));
}

export function hasLocalEtcd({ field }: Section): boolean {
  return !valueAt(field.value, ['etcd', 'external']);
}

export function podNamesIn(cluster: Section): ControlPlaneName[] {
  return CONTROL_PLANE.filter((name) => name !== ETCD || hasLocalEtcd(cluster));
}

/** In kubeadm's order. A default stands at the extraArgs that could replace it. */
export function generateFlags(name: ControlPlaneName, inputs: KubeadmInputs): Flag[] {
  const { cluster, kubeadm } = inputs;
  const field = componentField(cluster, name, 'Args');
  const extra = extraArgsOf(field, cluster.api);
  const defaults = Object.entries({
    ...inRelease(DEFAULT_FLAGS[name](valuesOf(inputs)), kubeadm.releases),
    ...(name === ETCD && backported(BACKPORTED_ETCD_FLAGS, inputs)),
  });
  const kept = defaults.flatMap(([flag, value]) =>
    value === undefined || extra.some((each) => each.name === flag)
      ? []
      : [{ name: flag, value, field, isBuiltIn: true }],
  );
  return inKubeadmOrder<Flag>(kept, extra, kubeadm);
}

/** Sorted by name. An extra volume replaces any earlier one of its name. */
export function generateMounts(name: ControlPlaneName, inputs: KubeadmInputs): HostMount[] {
  const { cluster, kubeadm, facts } = inputs;
  const values = valuesOf(inputs);
  const args = componentField(cluster, name, 'Args');
  const rows = [
    ...DEFAULT_VOLUMES[name](values),
    ...(name === API_SERVER && !hasLocalEtcd(cluster) ? externalEtcdVolumes(values) : []),
  ];
  const builtIn = rows.flatMap(
    ([volume, { path, isWritable, type, ifPresent, follows }, when]): HostMount[] => {
      if ((when && !overlaps(kubeadm.releases, when)) || (ifPresent && !facts.hasDirectory(path))) return [];
      const flag = extraArgsOf(args, cluster.api).findLast((each) => each.name === follows);
      const dataDir = child(cluster.field, 'etcd', 'local', 'dataDir');
      const hostPath = flag?.value ?? path;
      return [
        {
          name: volume,
          hostPath,
          mountPath: hostPath,
          isReadOnly: !isWritable,
          type: type ?? 'DirectoryOrCreate',
          field: flag?.field ?? (dataDir.value === path ? dataDir : args),
          isBuiltIn: true,
        },
      ];
    },
  );
  const mounts = new Map([...builtIn, ...extraVolumesOf(cluster, name)].map((each) => [each.name, each]));
  return [...mounts.values()].sort(byName);
}

/** Whether kubeadm is sure to mount a volume of this name by itself, at whatever path a flag names. */
export function followsFlag(name: ControlPlaneName, volume: string, inputs: KubeadmInputs): boolean {
  const { cluster, kubeadm } = inputs;
  const given = extraArgsOf(componentField(cluster, name, 'Args'), cluster.api).map((flag) => flag.name);
  // The program takes underscores for dashes, and kubeadm does not.
  const isMisspelt = (flag: string): boolean =>
    given.some((each) => each !== flag && flagName(each) === flag);
  return DEFAULT_VOLUMES[name](valuesOf(inputs)).some(
    ([each, { follows }, when]) =>
      each === volume && follows && !isMisspelt(follows) && when && allWithin(kubeadm.releases, when),
  );
}

/** kubeadm compares these paths as text, so to it /etc/etcd holds /etc/etcd-ca. */
function externalEtcdVolumes({
  certificatesDir,
  etcdClient: { caFile, certFile, keyFile },
}: Values): Row<DefaultVolume>[] {
  const directories = [caFile, certFile, keyFile]
    .flatMap((file) => (file?.startsWith('/') ? [posix.dirname(file)] : []))
    .filter(
      (directory) => ![certificatesDir, ...CA_DIRECTORIES].some((mounted) => directory.startsWith(mounted)),
    );
  return [...new Set(directories)]
    .filter((directory, _, all) => !all.some((other) => other !== directory && directory.startsWith(other)))
    .sort()
    .map((path, index) => [`etcd-certs-${index}`, { path }]);
}

/** Before any patch. */
export function generatePod(name: ControlPlaneName, inputs: KubeadmInputs): JsonObject {
  const { releases } = inputs.kubeadm;
  const flags = generateFlags(name, inputs);
  const mounts = generateMounts(name, inputs);
  const env = generateEnv(name, inputs);
  const requests = inRelease(DEFAULT_REQUESTS[name], releases);
  // The probes follow a flag's last entry, even where sorting lets another win.
  const given = extraArgsOf(componentField(inputs.cluster, name, 'Args'), inputs.cluster.api);
  const container: JsonObject = {
    command: [name, ...flags.map((flag) => `--${flag.name}=${flag.value}`)],
    ...(env.length > 0 && { env }),
    image: imageOf(name, inputs),
    imagePullPolicy: 'IfNotPresent',
    name,
    resources: Object.keys(requests).length > 0 ? { requests } : {},
    ...generateProbes(name, [...flags, ...given], inputs),
    // kubeadm sorts every list of mounts but etcd's.
    volumeMounts: (name === ETCD ? mounts.toReversed() : mounts).map((mount) => ({
      mountPath: mount.mountPath,
      name: mount.name,
      ...(mount.isReadOnly && { readOnly: true }),
    })),
  };
  const annotations = overlaps(releases, ADDRESS_ANNOTATIONS) && annotationsOf(name, inputs);
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      ...(annotations && { annotations }),
      ...inRelease(DEFAULT_METADATA, releases),
      labels: { component: name, tier: 'control-plane' },
      name,
      namespace: 'kube-system',
    },
    spec: {
      containers: [container],
      ...inRelease(DEFAULT_SPEC, releases),
      ...backported(BACKPORTED_SPEC, inputs),
      volumes: mounts.map((mount) => ({
        hostPath: { path: mount.hostPath, type: mount.type },
        name: mount.name,
      })),
    },
    status: {},
  };
}

function annotationsOf(name: ControlPlaneName, inputs: KubeadmInputs): JsonObject | undefined {
  const { address, port, etcdUrls } = valuesOf(inputs);
  if (name === ETCD) return { [ETCD_ANNOTATION]: etcdUrls.client };
  return name === API_SERVER ? { [ADDRESS_ANNOTATION]: withPort(address, port) } : undefined;
}

function imageOf(name: ControlPlaneName, inputs: KubeadmInputs): string {
  const { cluster, kubeadm } = inputs;
  const usual = overlaps(kubeadm.releases, since(25)) ? 'registry.k8s.io' : 'k8s.gcr.io';
  const shared = textAt(cluster.field.value, 'imageRepository') || usual;
  if (name !== ETCD)
    return `${shared}/${name}:${kubeadm.version?.replace(/^v?/, 'v').replace('+', '_') ?? 'latest'}`;
  return `${textAt(cluster.field.value, 'etcd', 'local', 'imageRepository') || shared}/etcd:${etcdTagOf(inputs)}`;
}

/** kubeadm also copies its own proxy variables. The next run may lack them, as under sudo, so none is counted on. */
function generateEnv(name: ControlPlaneName, { cluster }: KubeadmInputs): Json[] {
  const all = listAt(componentField(cluster, name, 'Envs').value);
  const named = new Map(all.map((variable) => [textAt(variable, 'name') ?? '', variable]));
  return [...named.keys()].sort().map((key) => withApiVersion(named.get(key) ?? null));
}

function withApiVersion(variable: Json): Json {
  const reference = valueAt(variable, ['valueFrom', 'fieldRef']);
  if (!reference || textAt(reference, 'apiVersion')) return variable;
  return mergePatch(variable, { valueFrom: { fieldRef: { apiVersion: 'v1' } } });
}

/** The container's probes, and the port that they name. They follow `flags`. */
export function generateProbes(
  name: ControlPlaneName,
  flags: readonly Flag[],
  inputs: KubeadmInputs,
): JsonObject {
  const { releases } = inputs.kubeadm;
  const { host, port, scheme } = probeTarget(name, flags, inputs);
  const isNamed = overlaps(releases, NAMED_PROBE_PORT);
  const times = inRelease(PROBE_TIMES(startupSecondsOf(inputs)), releases);
  const probes = Object.entries(inRelease(DEFAULT_PROBES[name], releases)).map(
    ([probe, path]): [string, Json] => [
      probe,
      {
        ...times[probe],
        httpGet: { ...(host && { host }), path, port: isNamed ? 'probe-port' : port, scheme },
        timeoutSeconds: 15,
      },
    ],
  );
  return {
    ...Object.fromEntries(probes),
    ...(isNamed && { ports: [{ containerPort: port, name: 'probe-port', protocol: 'TCP' }] }),
  };
}

/** Later releases take this timeout from an InitConfiguration, which is not stored, and so upgrade with the default. */
function startupSecondsOf({ cluster, kubeadm }: KubeadmInputs): number | undefined {
  if (!allWithin(kubeadm.releases, until(29))) return undefined;
  const timeout = nanosecondsIn(textAt(cluster.field.value, 'apiServer', 'timeoutForControlPlane') ?? '0');
  return timeout ? timeout / 1e9 : undefined;
}

function probeTarget(
  name: ControlPlaneName,
  flags: readonly Flag[],
  { facts }: KubeadmInputs,
): { host: string; port: number; scheme: string } {
  const flag = (key: string): string => flags.findLast((each) => each.name === key)?.value ?? '';
  // Without a host, the kubelet probes the node's own address.
  const specific = (address: string): string => (address === '0.0.0.0' || address === '::' ? '' : address);
  if (name === API_SERVER) return { host: specific(facts.address), port: facts.port, scheme: 'HTTPS' };
  if (name !== ETCD) {
    const port = { [CONTROLLER_MANAGER]: 10257, [SCHEDULER]: 10259 }[name];
    return { host: specific(flag('bind-address')), port, scheme: 'HTTPS' };
  }
  const [, scheme = 'http', host = '', port = '2381'] =
    /^(\w+):\/\/\[?([^\],/]*?)\]?(?::(\d+))?(?:[,/]|$)/.exec(flag('listen-metrics-urls')) ?? [];
  const loopback = facts.address.includes(':') ? '::1' : '127.0.0.1';
  return { host: host || loopback, port: Number(port), scheme: scheme === 'https' ? 'HTTPS' : 'HTTP' };
}

function byName(a: { name: string }, b: { name: string }): number {
  return a.name < b.name ? -1 : 1;
}
