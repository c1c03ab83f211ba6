// A ClusterConfiguration as kubeadm would store it. Other programs read that ConfigMap too, and count on its defaults.
import { isEmpty, isObject, isSameData, listAt, textAt, valueAt } from '../../data';
import type { Json, JsonObject } from '../../data';
import { nanosecondsIn } from '../../formats/duration';
import { ADD_ONS } from '../add-ons';
import type { Section } from '../api';
import { mergePatch } from '../patch-types';
import { DEFAULT_DATA_DIR, DEFAULT_PKI } from '../values';

/** The first of each is today's. */
const DEFAULTS: Record<string, Json[]> = {
  'apiServer.timeoutForControlPlane': ['4m0s'],
  caCertificateValidityPeriod: ['87600h0m0s'],
  certificateValidityPeriod: ['8760h0m0s'],
  certificatesDir: [DEFAULT_PKI],
  clusterName: ['kubernetes'],
  'dns.type': ['CoreDNS'],
  encryptionAlgorithm: ['RSA-2048'],
  'etcd.local.dataDir': [DEFAULT_DATA_DIR],
  imageRepository: ['registry.k8s.io', 'k8s.gcr.io'],
  'networking.dnsDomain': ['cluster.local'],
  'networking.serviceSubnet': ['10.96.0.0/12'],
};

/** In the API of `stored`, with its version, and with the defaults that it spells out. */
export function withStoredDefaults(given: Section, stored: Section, skippedPhases: readonly string[]): Json {
  const old = stored.field.value;
  const data = converted(given, stored.api);
  const defaults = Object.entries(DEFAULTS).flatMap(([name, values]) => {
    const path = name.split('.');
    const present = valueAt(old, path);
    const isOfLocalEtcd = path[0] === 'etcd' && valueAt(data, ['etcd', 'external']);
    if (present === undefined || valueAt(data, path) !== undefined || isOfLocalEtcd) return [];
    const value = values.includes(present) ? present : (values[0] ?? null);
    return [path.reduceRight<Json>((inner, key) => ({ [key]: inner }), value)];
  });
  const kept = Object.fromEntries(
    ['apiVersion', 'kubernetesVersion'].map((key) => [key, valueAt(old, [key]) ?? null]),
  );
  // `kubeadm init` notes the add-ons that it skips, so the file that it was given stands for that too.
  const disabled = ADD_ONS.filter(
    ({ name, section }) =>
      valueAt(old, [section, 'disabled']) === true &&
      skippedPhases.some((phase) => phase === 'addon' || phase === `addon/${name}`),
  ).map(({ section }) => ({ [section]: { disabled: true } }));
  return [...defaults, ...disabled, kept].reduce<Json>((each, patch) => mergePatch(each, patch), data);
}

function converted({ field, api }: Section, to: Section['api']): Json {
  const convert = (value: Json, key: string): Json => {
    if (Array.isArray(value)) return value.map((item) => convert(item, ''));
    if (!isObject(value)) return value;
    if (key === 'extraArgs' && to.args === 'list')
      return Object.entries(value).map(([name, text]) => ({ name, value: text }));
    if (key === 'extraArgs' || key === 'featureGates') return value;
    const entries = Object.entries(value)
      .filter(([name]) => api.name === to.name || !DROPPED_FIELDS.includes(name))
      .map(([name, member]): [string, Json] => [name, convert(member, name)]);
    // Go leaves these out when it writes the ConfigMap again.
    return Object.fromEntries(
      entries.filter(([name, member]) => name === 'value' || !(isEmpty(member) || member === false)),
    );
  };
  return convert(field.value ?? {}, '');
}

/** A later API has no place for them. */
const DROPPED_FIELDS = ['timeoutForControlPlane', 'type', 'useHyperKubeImage'];

/** `data`, but as `stored` writes it wherever the two mean the same. */
export function spelledLike(stored: Json | undefined, data: Json, key = ''): Json {
  if (stored === undefined || isSameData(stored, data)) return data;
  if (isObject(stored) && isObject(data)) {
    const inert = Object.entries(stored).flatMap(([name, value]): [string, Json][] => {
      if (key === 'extraArgs' || key === 'featureGates') return [];
      // kubeadm writes `scheduler: {}`.
      if (isObject(value) && key === '') return [[name, {}]];
      return isEmpty(value) || value === false ? [[name, value]] : [];
    });
    const own = Object.entries(data).map(([name, value]): [string, Json] => [
      name,
      spelledLike(stored[name], value, name),
    ]);
    return Object.fromEntries([...inert, ...own]);
  }
  return isSameData(meaningOf(stored, key), meaningOf(data, key)) ? stored : data;
}

function meaningOf(value: Json, key: string): Json | undefined {
  if (/Period$|^timeout/.test(key)) return nanosecondsIn(textAt(value) ?? '');
  // kubeadm adds the port.
  if (key === 'controlPlaneEndpoint') return textAt(value)?.replace(/:6443$/, '');
  if (!/^extra(Args|Volumes)$/.test(key) || !Array.isArray(value)) return value;
  // Only the order among the uses of one flag counts.
  return listAt(value)
    .map((item): JsonObject =>
      Object.fromEntries(Object.entries(isObject(item) ? item : {}).filter(([, each]) => each)),
    )
    .sort((a, b) => (textAt(a, 'name') ?? '').localeCompare(textAt(b, 'name') ?? ''));
}
