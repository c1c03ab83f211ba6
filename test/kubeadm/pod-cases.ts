// Edits of kubeadm's scheduler manifest. test/cluster/invalid-pod.test.ts has a real API server judge each.
import { rootOf } from '../../src/formats/field';
import { parseDocuments } from '../../src/formats/source';
import { yaml } from '../../src/formats/yaml';
import { validatePod } from '../../src/kubeadm/pod-api/validation';
import { fixture } from '../support/files';

export type Verdict = 'undecodable' | 'invalid' | 'unknown-field' | 'valid';

export const SCHEDULER = fixture('kubeadm/1.34.3/manifests/kube-scheduler.yaml');

export const parsePod = (text: string) =>
  rootOf(
    parseDocuments({ name: 'pod.yaml', text, format: yaml, home: { kind: 'file', path: 'pod.yaml' } })[0],
  );

export function verdictOf(text: string): Verdict {
  const kinds = validatePod(parsePod(text)).map(({ kind }) => kind);
  return (
    (['undecodable', 'invalid', 'unknown-field'] as const).find((kind) => kinds.includes(kind)) ?? 'valid'
  );
}

export function swap(from: string | RegExp, to: string, text = SCHEDULER) {
  const result = text.replace(from, () => to);
  if (result === text) throw new Error(`${from} is not in the manifest`);
  return result;
}

const after = (anchor: string, indent: number) => (line: string, text?: string) =>
  swap(`${anchor}\n`, `${anchor}\n${' '.repeat(indent)}${line}\n`, text);
const metadata = after('metadata:', 2);
const label = after('  labels:', 4);
const spec = after('spec:', 2);
export const container = after('IfNotPresent', 4);
export const argument = after('--leader-elect=true', 4);
const port = after('name: probe-port', 6);
const extraPort = after('protocol: TCP', 4);
const mount = after('readOnly: true', 6);
const extraMount = after('readOnly: true', 4);
const volume = after('  volumes:', 2);
const second = after('readOnly: true', 2);
const probe = (kind: string, body: string) => second(`- {name: b, image: b, ${kind}Probe: ${body}}`);
const tcp = (settings: string) => `{tcpSocket: {port: 1}, ${settings}}`;
const resources = (body: string) => swap(/resources:\n.*\n.*/, `resources: ${body}`);
const cpu = (quantity: string) => swap('100m', quantity);
const env = (body: string) => container(`env: [${body}]`);
const FROM = 'valueFrom: {fieldRef: {fieldPath: status.podIP}}';

const CASES: Record<Verdict, Record<string, string>> = {
  undecodable: {
    'a flag written as a map': argument('- --profiling: true'),
    'a number as an argument': argument('- 2'),
    'a number as an env value': env('{name: A, value: 1}'),
    'yes as a label value': label('a: yes'),
    'a quoted boolean': swap('hostNetwork: true', 'hostNetwork: "true"'),
    'a quoted containerPort': swap('10259', '"10259"'),
    'seconds with a unit': swap('timeoutSeconds: 15', 'timeoutSeconds: 15s'),
    'a fraction of a second': swap('timeoutSeconds: 15', 'timeoutSeconds: 1.5'),
    'a string for a list': container('args: --v=2'),
    'a map for a list': container('env: {name: A}'),
    'a list for a map': resources('[]'),
    'a boolean as a port': swap('port: probe-port', 'port: true'),
    'another apiVersion': swap('apiVersion: v1', 'apiVersion: v2'),
    ...Object.fromEntries(
      ['1GB', '1K', '1mi', '1 Gi', '1e', '1.1.1', '""'].map((q) => [`the quantity ${q}`, cpu(q)]),
    ),
  },
  invalid: {
    'no pod name': swap('\n  name: kube-scheduler', ''),
    'an upper-case pod name': swap('\n  name: kube-scheduler', '\n  name: Scheduler'),
    'a label key with a space': label('a b: c'),
    'a label value with a slash': label('a: b/c'),
    'a long label value': label(`a: ${'b'.repeat(64)}`),
    'an annotation key with two slashes': metadata('annotations: {a/b/c: d}'),
    'no containers': swap(/ {2}containers:[^]*readOnly: true\n/, ''),
    'a null container': second('-'),
    'no image': swap(/ {4}image: .*\n/, ''),
    'an image with a space': second('- {name: b, image: "b "}'),
    'a dot in a container name': second('- {name: a.b, image: b}'),
    'a container twice': second('- {name: kube-scheduler, image: b}'),
    "an init container with a container's name": spec('initContainers: [{name: kube-scheduler, image: b}]'),
    'an init container with a probe': spec(
      `initContainers: [{name: b, image: b, livenessProbe: ${tcp('')}}]`,
    ),
    'an ephemeral container': spec('ephemeralContainers: [{name: b, image: b}]'),
    'a bad imagePullPolicy': swap('IfNotPresent', 'always'),
    'a bad restartPolicy': spec('restartPolicy: always'),
    'a bad dnsPolicy': spec('dnsPolicy: Host'),
    'dnsPolicy None alone': spec('dnsPolicy: None'),
    'four nameservers': spec('dnsConfig: {nameservers: [192.0.2.1, 192.0.2.2, 192.0.2.3, 192.0.2.4]}'),
    'a host alias without an address': spec('hostAliases: [{hostnames: [a]}]'),
    'a dot in the hostname': spec('hostname: a.b'),
    'a deadline of zero': spec('activeDeadlineSeconds: 0'),
    'a toleration without a key': spec('tolerations: [{effect: NoSchedule}]'),
    'a value with Exists': spec('tolerations: [{key: a, operator: Exists, value: b}]'),
    'a bad seccomp type': swap('RuntimeDefault', 'runtime/default'),
    'Localhost without a profile': swap('RuntimeDefault', 'Localhost'),
    'a negative user': container('securityContext: {runAsUser: -1}'),
    'privilege without escalation': container(
      'securityContext: {privileged: true, allowPrivilegeEscalation: false}',
    ),
    'an env without a name': env('{value: a}'),
    'an env name with =': env('{name: A=b}'),
    'a variable from a misspelt field': env(`{name: A, ${FROM.replace('podIP', 'podIp')}}`),
    'a variable from all labels': env(`{name: A, ${FROM.replace('status.podIP', 'metadata.labels')}}`),
    'value and valueFrom': env(`{name: A, value: b, ${FROM}}`),
    'an empty valueFrom': env('{name: A, valueFrom: {}}'),
    'a request above its limit': resources('{requests: {memory: 1Gi}, limits: {memory: 1G}}'),
    'a negative request': cpu('-1'),
    'an unknown resource': resources('{requests: {mem: 1Gi}}'),
    'a port out of range': swap('10259', '65536'),
    'a port without a number': extraPort('- name: b'),
    'a long port name': extraPort('- {name: a-very-long-name, containerPort: 1}'),
    'a port name twice': extraPort('- {name: probe-port, containerPort: 1}'),
    'a host port twice': extraPort('- containerPort: 10259'),
    'another hostPort on the host network': port('hostPort: 1'),
    'a lower-case protocol': swap('TCP', 'tcp'),
    'a lower-case scheme': swap('HTTPS', 'https'),
    'a quoted probe port': swap('port: probe-port', 'port: "10259"'),
    'a probe without a port': probe('liveness', '{httpGet: {path: /}}'),
    'a probe without a handler': probe('liveness', '{}'),
    'a misspelt handler': swap('httpGet', 'httpget'),
    'two handlers': probe('liveness', tcp('exec: {command: [a]}')),
    'exec without a command': probe('liveness', '{exec: {}}'),
    'a negative period': probe('readiness', tcp('periodSeconds: -1')),
    'two successes for liveness': probe('liveness', tcp('successThreshold: 2')),
    'a hook without a handler': container('lifecycle: {preStop: {}}'),
    'a mount without a volume': extraMount('- {name: x, mountPath: /etc/x}'),
    'a mount without a path': extraMount('- name: kubeconfig'),
    'a mountPath twice': extraMount('- {name: kubeconfig, mountPath: /etc/kubernetes/scheduler.conf}'),
    'an absolute subPath': mount('subPath: /a'),
    'a subPath with ..': mount('subPath: a/../b'),
    'subPath and subPathExpr': mount('subPathExpr: b', mount('subPath: a')),
    'a bad mountPropagation': mount('mountPropagation: rshared'),
    'Bidirectional without privilege': mount('mountPropagation: Bidirectional'),
    'a file cut off before its volumes': swap(/ {2}volumes:[^]*/, ''),
    'a volume twice': volume('- name: kubeconfig'),
    'a dot in a volume name': volume('- name: audit.log'),
    'two sources': volume('- {name: a, emptyDir: {}, hostPath: {path: /a}}'),
    'a hostPath without a path': volume('- {name: a, hostPath: {type: File}}'),
    'a negative sizeLimit': volume('- {name: a, emptyDir: {sizeLimit: -1}}'),
  },
  'unknown-field': {
    'a field in the wrong case': swap('readOnly', 'readonly'),
    'a misspelt source': swap('hostPath', 'hostpath'),
    'a field at the wrong depth': container('hostNetwork: true'),
    'a field that every object inherits': container('constructor: 1'),
  },
  valid: {
    ...Object.fromEntries(
      ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'].map((name) => [
        `kubeadm's ${name}`,
        fixture(`kubeadm/1.34.3/manifests/${name}.yaml`),
      ]),
    ),
    ...Object.fromEntries(
      ['0.25', '"25e-2"', '.5m', '"+1"', '"1."', '1Ki', '100u', '" 1 "', '"."', 'm', '"-0"', 'null'].map(
        (q) => [`the quantity ${q}`, cpu(q)],
      ),
    ),
    'no namespace': swap('  namespace: kube-system\n', ''),
    'a dot in the pod name': swap('\n  name: kube-scheduler', '\n  name: 1.a'),
    'a null timestamp': metadata('creationTimestamp: null'),
    'an empty label': label('example.com/A_b: ""'),
    'a null label': label('a:'),
    'an upper-case annotation prefix': metadata('annotations: {Example.COM/a: "b c"}'),
    'a null argument': argument('-'),
    'a quoted argument with a colon': argument('- "--a: b"'),
    'null lists and probes': second('- {name: b, image: b, env: null, ports: null, livenessProbe: null}'),
    'an image that cannot be pulled': second('- {name: b, image: "A b"}'),
    'an empty imagePullPolicy': swap('IfNotPresent', '""'),
    'a sidecar with a probe': spec(
      `initContainers: [{name: b, image: b, restartPolicy: Always, livenessProbe: ${tcp('')}}]`,
    ),
    "an init container with a container's port": spec(
      'initContainers: [{name: b, image: b, ports: [{containerPort: 10259}]}]',
    ),
    'an init container with another hostPort': spec(
      'initContainers: [{name: b, image: b, ports: [{containerPort: 1, hostPort: 2}]}]',
    ),
    'a toleration of everything': spec('tolerations: [{operator: Exists}]'),
    'a negative grace period': spec('terminationGracePeriodSeconds: -1'),
    'dnsPolicy None with a nameserver': spec(
      'dnsPolicy: None',
      spec('dnsConfig: {nameservers: [192.0.2.1]}'),
    ),
    'a seccomp profile': container(
      'securityContext: {seccompProfile: {type: Localhost, localhostProfile: a}}',
    ),
    'an env twice': env('{name: A}, {name: A}'),
    'an odd env name': env('{name: "1 a:b"}'),
    'a variable from one label': env(`{name: A, ${FROM.replace('status.podIP', `"metadata.labels['a']"`)}}`),
    'a variable from spec.host': env(`{name: A, ${FROM.replace('status.podIP', 'spec.host')}}`),
    'an empty value with valueFrom': env(`{name: A, value: "", ${FROM}}`),
    'a request equal to its limit': resources('{requests: {memory: 1Gi}, limits: {memory: 1073741824}}'),
    'a request that rounds to its limit': resources('{requests: {cpu: 900u}, limits: {cpu: 100u}}'),
    'an extended resource': resources('{limits: {example.com/a: 1}}'),
    'a hostPort of zero': port('hostPort: 0'),
    'the same hostPort': port('hostPort: 10259'),
    'another hostPort off the host network': swap(
      'hostNetwork: true',
      'hostNetwork: false',
      port('hostPort: 1'),
    ),
    'one port for two protocols': extraPort('- {containerPort: 10259, protocol: UDP}'),
    'one port on two addresses': extraPort('- {containerPort: 10259, hostIP: 127.0.0.1}'),
    'one port name in two containers': second(
      '- {name: b, image: b, ports: [{name: probe-port, containerPort: 1}]}',
    ),
    'a probe of an undeclared port': swap('port: probe-port', 'port: other'),
    'zeros in a probe': probe('liveness', tcp('periodSeconds: 0, successThreshold: 0')),
    'two successes for readiness': probe('readiness', tcp('successThreshold: 2')),
    'a null second handler': probe('liveness', tcp('exec: null')),
    'a gRPC probe': probe('startup', '{grpc: {port: 1}}'),
    'a sleeping hook': container('lifecycle: {preStop: {sleep: {seconds: 1}}}'),
    'a relative mountPath': extraMount('- {name: kubeconfig, mountPath: a}'),
    'mountPaths that differ by a slash': extraMount(
      '- {name: kubeconfig, mountPath: /etc/kubernetes/scheduler.conf/}',
    ),
    'dots in a subPath': mount('subPath: ..a/./b..'),
    'Bidirectional with privilege': container(
      'securityContext: {privileged: true}',
      mount('mountPropagation: Bidirectional'),
    ),
    'a volume without a source': volume('- name: a'),
    'a null second source': volume('- {name: a, emptyDir: null, hostPath: {path: /a}}'),
    'a relative hostPath': volume('- {name: a, hostPath: {path: a}}'),
  },
};

export const POD_CASES = Object.entries(CASES).flatMap(([verdict, cases]) =>
  Object.entries(cases).map(([name, text]) => ({ name, text, verdict })),
);
