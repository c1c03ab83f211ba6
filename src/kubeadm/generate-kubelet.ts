// The kubelet's config file as kubeadm writes it: the shared config, then the patches, then this node's instance config.
import { isObject, isSameData, valueAt } from '../data';
import type { Json, JsonObject } from '../data';
import { tenthAddressIn } from '../host/addresses';
import { entryOf } from './accepted';
import { KUBELET } from './components';
import type { Row } from './defaults';
import { inRelease } from './generate';
import type { KubeadmInputs } from './inputs';
import { mergePatch } from './patch-types';
import { applyPatches, KUBELET_TARGET } from './patches';
import { valuesOf } from './values';
import { overlaps, since } from './version';

const NEVER = '0s';
const NO_BUFFER = { infoBufferSize: '0' };

/** Go writes these although they are unset, and a JSON patch may count on them. */
const UNSET_FIELDS: Row<Json>[] = [
  ['containerRuntimeEndpoint', '', since(27)],
  ['cpuManagerReconcilePeriod', NEVER],
  ['crashLoopBackOff', {}, since(32)],
  ['evictionPressureTransitionPeriod', NEVER],
  ['fileCheckFrequency', NEVER],
  ['httpCheckFrequency', NEVER],
  ['imageMaximumGCAge', NEVER, since(29)],
  ['imageMinimumGCAge', NEVER],
  ['logging', {}, since(19)],
  ['logging', { flushFrequency: 0, options: { json: NO_BUFFER }, verbosity: 0 }, since(23)],
  ['logging', { flushFrequency: 0, options: { json: NO_BUFFER, text: NO_BUFFER }, verbosity: 0 }, since(30)],
  ['memorySwap', {}, since(22)],
  ['nodeStatusReportFrequency', NEVER],
  ['nodeStatusUpdateFrequency', NEVER],
  ['runtimeRequestTimeout', NEVER],
  ['shutdownGracePeriod', NEVER, since(20)],
  ['shutdownGracePeriodCriticalPods', NEVER, since(20)],
  ['streamingConnectionIdleTimeout', NEVER],
  ['syncFrequency', NEVER],
  ['volumeStatsAggPeriod', NEVER],
];

/** Throws if kubeadm would fail on a patch. */
export function generateKubeletConfig(inputs: KubeadmInputs): Json {
  const { cluster, kubeadm, patches } = inputs;
  const [shared, instance] = [inputs.kubelet?.value, inputs.instance?.value];
  const defaults = kubeletDefaults(inputs);
  const merged = mergePatch(
    { ...inRelease(UNSET_FIELDS, kubeadm.releases), ...defaults },
    withoutDefaulted(isObject(shared) ? shared : {}, defaults),
  );
  const config = withoutEmpty(isObject(merged) ? merged : {});
  const patched = overlaps(kubeadm.releases, since(25))
    ? applyPatches(config, KUBELET_TARGET, patches, kubeadm)
    : config;
  const readsInstance =
    valueAt(cluster.field.value, ['featureGates', 'NodeLocalCRISocket']) ??
    overlaps(kubeadm.releases, since(34));
  return readsInstance && instance ? mergePatch(patched, instance) : patched;
}

/** Go leaves an empty map or list out of what it writes. The patches come after that, so theirs stay. */
function withoutEmpty(config: JsonObject): JsonObject {
  const isDropped = ([key, value]: [string, Json]): boolean =>
    isSameData(value, []) ||
    (isSameData(value, {}) && /^(boolM|m)ap$/.test(entryOf('kubeletField', KUBELET, key)?.type ?? ''));
  return Object.fromEntries(Object.entries(config).filter((entry) => !isDropped(entry)));
}

/** Go cannot tell an empty value from a missing one here, and so fills in the default. */
function withoutDefaulted(given: JsonObject, defaults: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(given).flatMap(([key, value]): [string, Json][] => {
      const usual = defaults[key];
      if (usual !== undefined && (value === '' || value === null || key === 'rotateCertificates')) return [];
      return [[key, isObject(value) && isObject(usual) ? withoutDefaulted(value, usual) : value]];
    }),
  );
}

function kubeletDefaults(inputs: KubeadmInputs): JsonObject {
  const { pki, dnsDomain, serviceSubnet } = valuesOf(inputs);
  return {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    authentication: {
      anonymous: { enabled: false },
      webhook: { cacheTTL: NEVER, enabled: true },
      x509: { clientCAFile: `${pki}/ca.crt` },
    },
    authorization: { mode: 'Webhook', webhook: { cacheAuthorizedTTL: NEVER, cacheUnauthorizedTTL: NEVER } },
    ...inRelease([['cgroupDriver', 'systemd', since(21)]], inputs.kubeadm.releases),
    clusterDNS: [tenthAddressOf(serviceSubnet)],
    clusterDomain: dnsDomain,
    healthzBindAddress: '127.0.0.1',
    healthzPort: 10248,
    kind: 'KubeletConfiguration',
    rotateCertificates: true,
    staticPodPath: '/etc/kubernetes/manifests',
  };
}

/** Of the first subnet. */
function tenthAddressOf(subnets: string): string {
  const first = subnets.trim().replace(/\s*,.*/s, '');
  return tenthAddressIn(first) ?? first;
}
