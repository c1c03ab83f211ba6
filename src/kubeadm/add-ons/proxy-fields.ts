// The fields of a KubeProxyConfiguration up to 1.34. kubeadm drops any other when it stores the config again.
import { isObject } from '../../data';
import type { Json } from '../../data';

const PERIODS = 'syncPeriod minSyncPeriod';

/** With the names inside each, where those are fixed. */
const FIELDS = new Map<string, string | undefined>([
  ...`apiVersion bindAddress bindAddressHardFail clusterCIDR configSyncPeriod detectLocalMode enableProfiling featureGates
    healthzBindAddress hostnameOverride kind logging metricsBindAddress mode nodePortAddresses oomScoreAdj portRange
    showHiddenMetricsForVersion udpIdleTimeout windowsRunAsService winkernel`
    .split(/\s+/)
    .map((name) => [name, undefined] as const),
  ['clientConnection', 'acceptContentTypes burst contentType kubeconfig qps'],
  [
    'conntrack',
    'maxPerCore min tcpBeLiberal tcpCloseWaitTimeout tcpEstablishedTimeout udpStreamTimeout udpTimeout',
  ],
  ['detectLocal', 'bridgeInterface interfaceNamePrefix'],
  ['iptables', `${PERIODS} localhostNodePorts masqueradeAll masqueradeBit`],
  ['ipvs', `${PERIODS} excludeCIDRs scheduler strictARP tcpFinTimeout tcpTimeout udpTimeout`],
  ['nftables', `${PERIODS} masqueradeAll masqueradeBit`],
]);

export const LAST_WITH_KNOWN_FIELDS = 34;

/** Their paths, with dots. */
export function unknownProxyFields(config: Json | undefined): string[] {
  return Object.entries(isObject(config) ? config : {}).flatMap(([name, value]) => {
    if (!FIELDS.has(name)) return [name];
    const inner = FIELDS.get(name)?.split(' ');
    return Object.keys(inner && isObject(value) ? value : {})
      .filter((key) => !inner?.includes(key))
      .map((key) => `${name}.${key}`);
  });
}
