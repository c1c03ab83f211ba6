// What kubeadm works out from its config and the node, before it makes flags of it.
import { listAt, textAt, valueAt } from '../data';
import type { Path } from '../data';
import { withPort } from '../host/addresses';
import { cleanPath } from '../host/files';
import { componentField } from './api';
import { API_SERVER, ETCD } from './components';
import type { ControlPlaneName } from './components';
import { ETCD_TAGS, KNOWN_RELEASES, PREVIOUS_ETCD_TAGS } from './defaults';
import type { Values } from './defaults';
import { extraArgsOf } from './extra-args';
import type { KubeadmInputs } from './inputs';
import { parseVersion } from './version';

export const DEFAULT_PKI = '/etc/kubernetes/pki';
export const DEFAULT_DATA_DIR = '/var/lib/etcd';

/** kubeadm's own choice differs between its patch releases, so the node's tag is the better guess. */
export function etcdTagOf({ cluster, kubeadm, facts }: KubeadmInputs): string {
  const minor = parseVersion(kubeadm.version, 'image tag')?.minor ?? kubeadm.releases.last;
  const previous = minor === kubeadm.releases.first - 1 ? PREVIOUS_ETCD_TAGS[minor + 1] : undefined;
  const usual = previous ?? ETCD_TAGS[Math.min(minor, KNOWN_RELEASES.last)] ?? 'latest';
  return textAt(cluster.field.value, 'etcd', 'local', 'imageTag') || (facts.etcdTag ?? usual);
}

/** `controlPlaneEndpoint`, in parts. */
export function endpointOf({
  cluster,
}: KubeadmInputs): { host: string; port: string | undefined } | undefined {
  const endpoint = textAt(cluster.field.value, 'controlPlaneEndpoint');
  const [, inBrackets, plain, port] = /^(?:\[(.*)\]|([^:]*))(?::(\d+))?$/.exec(endpoint ?? '') ?? [];
  return endpoint ? { host: inBrackets ?? plain ?? endpoint, port } : undefined;
}

/** The URL at which kubeadm tells kube-proxy to find the API. */
export function serverOf(inputs: KubeadmInputs): string {
  const { host = inputs.facts.address, port = inputs.facts.port } = endpointOf(inputs) ?? {};
  return `https://${withPort(host, port)}`;
}

export function valuesOf(inputs: KubeadmInputs): Values {
  const { cluster, kubeadm, facts } = inputs;
  const data = cluster.field.value;
  const given = (...path: Path): string | undefined => textAt(data, ...path) || undefined;
  const extraArg = (component: ControlPlaneName, flag: string): string | undefined =>
    extraArgsOf(componentField(cluster, component, 'Args'), cluster.api).findLast(({ name }) => name === flag)
      ?.value;
  const certificatesDir = given('certificatesDir') ?? DEFAULT_PKI;
  const pki = cleanPath(certificatesDir);
  const podSubnet = given('networking', 'podSubnet');
  const loopback = facts.address.includes(':') ? '::1' : '127.0.0.1';
  const etcdUrls = {
    client: `https://${withPort(facts.address, 2379)}`,
    local: `https://${withPort(loopback, 2379)}`,
    peer: `https://${withPort(facts.address, 2380)}`,
    metrics: `http://${withPort(loopback, 2381)}`,
  };
  const [certFile, keyFile] = [given('etcd', 'external', 'certFile'), given('etcd', 'external', 'keyFile')];
  const dualStack = valueAt(data, ['featureGates', 'IPv6DualStack']);
  const hasAuthorizationConfig = kubeadm.releases.last >= 30 && extraArg(API_SERVER, 'authorization-config');
  return {
    pki,
    certificatesDir,
    name: facts.name,
    address: facts.address,
    port: facts.port,
    clusterName: given('clusterName') ?? 'kubernetes',
    dnsDomain: given('networking', 'dnsDomain') ?? 'cluster.local',
    serviceSubnet: given('networking', 'serviceSubnet') ?? '10.96.0.0/12',
    podSubnet,
    nodeMaskSize: podSubnet && !podSubnet.includes(':') ? '24' : undefined,
    authorizationMode: hasAuthorizationConfig ? undefined : 'Node,RBAC',
    featureGates: typeof dualStack === 'boolean' ? `IPv6DualStack=${String(dualStack)}` : undefined,
    signing: facts.hasExternalCa
      ? { certificate: '', key: '' }
      : { certificate: `${pki}/ca.crt`, key: `${pki}/ca.key` },
    etcdClient: valueAt(data, ['etcd', 'external'])
      ? {
          servers: listAt(data, 'etcd', 'external', 'endpoints')
            .map((endpoint) => textAt(endpoint))
            .join(','),
          caFile: given('etcd', 'external', 'caFile'),
          certFile: keyFile && certFile,
          keyFile: certFile && keyFile,
        }
      : {
          servers: extraArg(ETCD, 'advertise-client-urls') ?? etcdUrls.local,
          caFile: `${pki}/etcd/ca.crt`,
          certFile: `${pki}/apiserver-etcd-client.crt`,
          keyFile: `${pki}/apiserver-etcd-client.key`,
        },
    etcdUrls,
    dataDir: given('etcd', 'local', 'dataDir') ?? DEFAULT_DATA_DIR,
    hasNewEtcdFlags:
      kubeadm.releases.first >= 36 ||
      (kubeadm.releases.last >= 34 && /^v?3\.([6-9]|\d\d)\.\d/.test(etcdTagOf(inputs))),
  };
}
