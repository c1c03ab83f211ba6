// What kubeadm sends to the API for CoreDNS and kube-proxy. fixtures/kubeadm has the real ones.
import { textAt } from '../../data';
import type { Json, JsonObject } from '../../data';
import { tenthAddressIn } from '../../host/addresses';
import type { KubeadmInputs } from '../inputs';
import { valuesOf } from '../values';
import type { AddOn } from '.';

const only = <T>(isIncluded: boolean, ...items: T[]): T[] => (isIncluded ? items : []);

/** The image has no tag: kubeadm's choice differs between its patch releases. */
export function generateWorkload(
  { name, section }: AddOn,
  { cluster }: KubeadmInputs,
  release: number,
): JsonObject {
  const own = name === 'coredns' ? textAt(cluster.field.value, section, 'imageRepository') : undefined;
  const image = `${own || textAt(cluster.field.value, 'imageRepository') || 'registry.k8s.io'}/${name}`;
  const labels = { 'k8s-app': name === 'coredns' ? 'kube-dns' : name };
  const { container, pod } = name === 'coredns' ? coreDns(release) : kubeProxy(release);
  const spec = {
    ...pod,
    containers: [{ name, image, imagePullPolicy: 'IfNotPresent', ...container }],
    nodeSelector: { [`${release < 18 ? 'beta.' : ''}kubernetes.io/os`]: 'linux' },
    serviceAccountName: name,
  };
  const strategy: JsonObject =
    name === 'coredns'
      ? { strategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 1 } } }
      : { updateStrategy: { type: 'RollingUpdate' } };
  return {
    metadata: { labels },
    spec: { selector: { matchLabels: labels }, ...strategy, template: { metadata: { labels }, spec } },
  };
}

function coreDns(release: number): Record<'container' | 'pod', JsonObject> {
  const hasNamedPorts = release >= 34;
  const port = (name: string, containerPort: number, protocol = 'TCP'): Json => ({
    name,
    containerPort,
    protocol,
  });
  const get = (path: string, name: string, number: number): Json => ({
    path,
    port: hasNamedPorts ? name : number,
    scheme: 'HTTP',
  });
  const tolerating = (role: string): Json => ({
    key: `node-role.kubernetes.io/${role}`,
    effect: 'NoSchedule',
  });
  const podAffinityTerm = {
    labelSelector: { matchExpressions: [{ key: 'k8s-app', operator: 'In', values: ['kube-dns'] }] },
    topologyKey: 'kubernetes.io/hostname',
  };
  const preferred = [{ weight: 100, podAffinityTerm }];
  return {
    container: {
      args: ['-conf', '/etc/coredns/Corefile'],
      livenessProbe: {
        httpGet: get('/health', 'liveness-probe', 8080),
        ...{ initialDelaySeconds: 60, timeoutSeconds: 5, successThreshold: 1, failureThreshold: 5 },
      },
      ports: [
        ...[port('dns', 53, 'UDP'), port('dns-tcp', 53), port('metrics', 9153)],
        ...only(hasNamedPorts, port('liveness-probe', 8080), port('readiness-probe', 8181)),
      ],
      readinessProbe: { httpGet: get('/ready', 'readiness-probe', 8181) },
      resources: { limits: { memory: '170Mi' }, requests: { cpu: '100m', memory: '70Mi' } },
      securityContext: {
        allowPrivilegeEscalation: false,
        capabilities: { add: ['NET_BIND_SERVICE'], drop: [release < 29 ? 'all' : 'ALL'] },
        readOnlyRootFilesystem: true,
      },
      volumeMounts: [{ name: 'config-volume', mountPath: '/etc/coredns', readOnly: true }],
    },
    pod: {
      ...(release >= 25 && {
        affinity: { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: preferred } },
      }),
      dnsPolicy: 'Default',
      priorityClassName: 'system-cluster-critical',
      tolerations: [
        { key: 'CriticalAddonsOnly', operator: 'Exists' },
        ...only(release < 26, tolerating('master')),
        ...only(release >= 20, tolerating('control-plane')),
      ],
      volumes: [
        {
          name: 'config-volume',
          configMap: { name: 'coredns', items: [{ key: 'Corefile', path: 'Corefile' }] },
        },
      ],
    },
  };
}

function kubeProxy(release: number): Record<'container' | 'pod', JsonObject> {
  return {
    container: {
      command: [
        '/usr/local/bin/kube-proxy',
        '--config=/var/lib/kube-proxy/config.conf',
        '--hostname-override=$(NODE_NAME)',
      ],
      env: [{ name: 'NODE_NAME', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } }],
      securityContext: { privileged: true },
      volumeMounts: [
        { name: 'kube-proxy', mountPath: '/var/lib/kube-proxy' },
        { name: 'xtables-lock', mountPath: '/run/xtables.lock' },
        { name: 'lib-modules', mountPath: '/lib/modules', readOnly: true },
      ],
    },
    pod: {
      hostNetwork: true,
      priorityClassName: 'system-node-critical',
      tolerations: [
        ...only(release < 22, { key: 'CriticalAddonsOnly', operator: 'Exists' }),
        { operator: 'Exists' },
      ],
      volumes: [
        { name: 'kube-proxy', configMap: { name: 'kube-proxy' } },
        { name: 'xtables-lock', hostPath: { path: '/run/xtables.lock', type: 'FileOrCreate' } },
        { name: 'lib-modules', hostPath: { path: '/lib/modules' } },
      ],
    },
  };
}

export function generateDnsService(inputs: KubeadmInputs): JsonObject {
  const port = (name: string, number: number, protocol = 'TCP'): Json => ({
    name,
    port: number,
    protocol,
    targetPort: number,
  });
  const [subnet = ''] = valuesOf(inputs).serviceSubnet.split(',');
  return {
    metadata: {
      annotations: { 'prometheus.io/port': '9153', 'prometheus.io/scrape': 'true' },
      labels: {
        'k8s-app': 'kube-dns',
        'kubernetes.io/cluster-service': 'true',
        'kubernetes.io/name': 'CoreDNS',
      },
    },
    spec: {
      clusterIP: tenthAddressIn(subnet.trim()) ?? null,
      ports: [port('dns', 53, 'UDP'), port('dns-tcp', 53), port('metrics', 9153)],
      selector: { 'k8s-app': 'kube-dns' },
    },
  };
}

export function generateProxyKubeconfig(server: string): JsonObject {
  const account = '/var/run/secrets/kubernetes.io/serviceaccount';
  const name = 'default';
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { 'certificate-authority': `${account}/ca.crt`, server } }],
    contexts: [{ name, context: { cluster: name, namespace: name, user: name } }],
    'current-context': name,
    users: [{ name, user: { tokenFile: `${account}/token` } }],
  };
}
