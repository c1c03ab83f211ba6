// What an upgrade erases in the add-ons' ConfigMaps and in the DNS Service. No patch reaches these.
import { isObject, isSameData, textAt, valueAt } from '../../data';
import type { Json, JsonObject } from '../../data';
import { withBareUrls } from '../../formats/secrets';
import { dataIn } from '../../formats/yaml';
import { COREDNS, KUBE_PROXY } from '../../kubeadm/add-ons';
import type { AddOn } from '../../kubeadm/add-ons';
import { asDefaultCorefile } from '../../kubeadm/add-ons/corefile';
import { generateDnsService, generateProxyKubeconfig } from '../../kubeadm/add-ons/generate';
import { LAST_WITH_KNOWN_FIELDS, unknownProxyFields } from '../../kubeadm/add-ons/proxy-fields';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import { serverOf, valuesOf } from '../../kubeadm/values';
import { differencesOf, normalized } from './objects';
import { isAboutObject, nameOf, shown } from './setting';
import type { AddOnSetting } from './setting';

const SERVICE = 'service/kube-dns';

export function otherSettingsOf(
  addOn: AddOn,
  objects: JsonObject,
  inputs: KubeadmInputs,
  release: number,
): AddOnSetting[] {
  const configMap = objects[addOn.configMap];
  if (addOn === KUBE_PROXY) return configMap ? inProxyConfig(configMap, inputs, release) : [];
  const service = objects[SERVICE];
  const inService = service
    ? erased(addOn, SERVICE, generateDnsService(inputs), service, 'no patch reaches the Service')
    : [];
  // Up to 1.20, that was kubeadm's own label.
  return [
    ...(configMap ? inCorefile(configMap, inputs) : []),
    ...inService.filter(({ now }) => now !== 'KubeDNS'),
  ];
}

function erased(addOn: AddOn, object: string, written: Json, actual: Json, whyLost: string): AddOnSetting[] {
  return differencesOf(normalized(written), normalized(actual), 'any').map((difference) => {
    const name = nameOf(addOn, object, difference.path);
    const [now, after] = [difference.to, difference.from].map((value) => shown(name, value));
    return { name, kind: 'edit', now, after, isMinor: isAboutObject(difference), whyLost };
  });
}

/** The ConfigMap's keys and labels, without these keys. */
function restOf(configMap: Json, ...keys: string[]): Json {
  const data = valueAt(configMap, ['data']);
  const others = Object.entries(isObject(data) ? data : {}).filter(([key]) => !keys.includes(key));
  return { ...(isObject(configMap) && configMap), data: Object.fromEntries(others) };
}

function inCorefile(configMap: Json, inputs: KubeadmInputs): AddOnSetting[] {
  const parts = asDefaultCorefile(textAt(configMap, 'data', 'Corefile') ?? '');
  if (!parts) return [];
  const whyLost =
    'kubeadm takes this Corefile for its own, and replaces the ConfigMap. Any further line keeps both, such as `policy random` inside `forward`';
  const usual = {
    upstream: '/etc/resolv.conf',
    zones: `${valuesOf(inputs).dnsDomain} in-addr.arpa ip6.arpa`,
  };
  return [
    ...(['upstream', 'zones'] as const)
      .filter((part) => parts[part] !== usual[part])
      .map((part): AddOnSetting => {
        const name = `${COREDNS.configMap} Corefile: ${part === 'zones' ? 'kubernetes' : 'forward'}`;
        return { name, kind: 'edit', now: withBareUrls(parts[part]), after: usual[part], whyLost };
      }),
    // kubeadm itself leaves that copy after a migration.
    ...erased(COREDNS, COREDNS.configMap, {}, restOf(configMap, 'Corefile', 'Corefile-backup'), whyLost),
  ];
}

function inProxyConfig(configMap: Json, inputs: KubeadmInputs, release: number): AddOnSetting[] {
  const whyLost = 'kubeadm keeps only the known fields of config.conf';
  const setting = (name: string, now: string, more: Partial<AddOnSetting> = {}): AddOnSetting => ({
    ...{ name: `${KUBE_PROXY.configMap} ${name}`, kind: 'edit', now, after: undefined, whyLost },
    ...more,
  });
  const config = textAt(configMap, 'data', 'config.conf') ?? '';
  const kubeconfig = dataIn(textAt(configMap, 'data', 'kubeconfig.conf') ?? '');
  const [server, usual] = [textAt(kubeconfig, 'clusters', 0, 'cluster', 'server') ?? '', serverOf(inputs)];
  const unknown = release <= LAST_WITH_KNOWN_FIELDS ? unknownProxyFields(dataIn(config)) : [];
  const written = { metadata: { labels: { app: 'kube-proxy' } } };
  const byEndpoint =
    'kubeadm writes `controlPlaneEndpoint` there, or else the address of the node that upgrades';
  return [
    ...(server.replace(/\/$/, '') === usual
      ? []
      : [setting('kubeconfig.conf: server', withBareUrls(server), { after: usual, whyLost: byEndpoint })]),
    ...(isSameData(kubeconfig, generateProxyKubeconfig(server))
      ? []
      : [setting('kubeconfig.conf', 'edited', { after: "kubeadm's own" })]),
    ...erased(
      KUBE_PROXY,
      KUBE_PROXY.configMap,
      written,
      restOf(configMap, 'config.conf', 'kubeconfig.conf'),
      whyLost,
    ),
    // kube-proxy ignores these too.
    ...unknown.map((field) => setting(`config.conf: ${field}`, 'an unknown field', { isMinor: true })),
    ...(/(^|\s)#/.test(config) ? [setting('config.conf: comments', 'present', { isMinor: true })] : []),
  ];
}
