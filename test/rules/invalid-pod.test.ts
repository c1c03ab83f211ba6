// test/kubeadm/pod-validation.test.ts has the table of what Kubernetes accepts; this one has how it is reported.
import { MANIFEST, OPT_DIR } from '../support/sample-node';
import { API_SERVER, edited, ETCD, HEALTHY, healthyConfig, lines, manifestAt, MANIFESTS } from './nodes';
import { SCHEDULER, stock } from './nodes';
import { atRisk, CONFIG, error, testRule, warning } from './rule-tester';

const PATCHES = '/etc/kubernetes/patches';
const KCM = manifestAt(OPT_DIR);
const scheduler = (from: string, to: string) => ({ [SCHEDULER]: edited(stock(SCHEDULER), from, to) });
const rejects = (problem: string, line: number) =>
  error(`the kubelet rejects kube-scheduler: ${problem}`, { at: `${SCHEDULER}:${line}` });
const rejectsKcm = (problem: string, line: number) =>
  error(`the kubelet rejects kube-controller-manager: ${problem}`, { at: `${MANIFEST}:${line}` });
const lacks = (name: string) =>
  error(`this control plane has no ${name}`, { at: `${MANIFESTS}/${name}.yaml` });
const patched = (name: string, text: string) => ({ [CONFIG]: healthyConfig(), [`${PATCHES}/${name}`]: text });
const failing = (name: string, patch: string, text: string, cause: string) => ({
  name,
  files: patched(patch, text),
  findings: [atRisk(`kubeadm will fail: ${cause}`, { at: `${PATCHES}/${patch}` })],
});
const externalEtcd = {
  [ETCD]: null,
  [API_SERVER]: edited(stock(API_SERVER), '127.0.0.1:2379', '192.0.2.20:2379'),
};

testRule('invalid-pod', {
  base: HEALTHY,
  valid: [
    { name: 'a worker, which has no manifest', files: { [MANIFESTS]: null } },
    { name: 'a host that runs etcd alone', files: { [MANIFESTS]: null, [ETCD]: stock(ETCD) } },
    { name: 'an API server that names an external etcd', files: externalEtcd },
    {
      name: 'an external etcd on this host, if the config says so',
      files: {
        [ETCD]: null,
        [CONFIG]: healthyConfig(['etcd: {external: {endpoints: ["https://127.0.0.1:2379"]}}']),
      },
    },
    {
      name: 'a manifest under another name',
      files: { [SCHEDULER]: null, [`${MANIFESTS}/s.yml`]: stock(SCHEDULER) },
    },
    { name: 'a quantity that is a number', files: scheduler('cpu: 100m', 'cpu: 0.1') },
    {
      name: 'a patch that applies',
      files: patched('etcd+json.yaml', '- {op: add, path: /metadata/labels/a, value: b}\n'),
    },
    { name: 'a broken file that kubeadm does not take for a patch', files: patched('notes.txt', 'a: [') },
  ],
  invalid: [
    {
      name: 'a manifest that ends before its volumes, and does not edit what is left of it',
      files: { [MANIFEST]: KCM.slice(0, KCM.indexOf('  volumes:')) },
      findings: [rejectsKcm('the pod has 7 mounts but no volumes', 59)],
    },
    {
      name: 'a volume with no name',
      files: { [MANIFEST]: edited(KCM, '\n    name: k8s-certs', '') },
      findings: [
        rejectsKcm('volumes[3] has no name', 98),
        rejectsKcm('the mount at /etc/kubernetes/pki names the volume "k8s-certs", which does not exist', 68),
      ],
    },
    {
      name: 'a flag that is written as a map',
      files: { [MANIFEST]: edited(KCM, '--leader-elect=true', '--leader-elect: true') },
      findings: [rejectsKcm('command[11] is a map, not a string', 23)],
    },
    {
      name: 'a value of the wrong type',
      files: scheduler('hostNetwork: true', 'hostNetwork: "true"'),
      findings: [rejects('hostNetwork is a string, not a boolean', 61)],
    },
    {
      name: 'a bad name',
      files: scheduler('    name: kube-scheduler', '    name: Scheduler'),
      findings: [rejects('"Scheduler" is not a valid container name', 30)],
    },
    {
      name: 'a bad quantity',
      files: scheduler('cpu: 100m', 'memory: 1GB'),
      findings: [rejects('memory is not a quantity', 46)],
    },
    {
      name: 'two volumes of one name',
      files: scheduler('status: {}', '  - {name: kubeconfig, emptyDir: {}}'),
      findings: [rejects('the volume name "kubeconfig" is used twice', 72)],
    },
    {
      name: 'a missing image',
      files: scheduler('    image: registry.k8s.io/kube-scheduler:v1.34.3\n', ''),
      findings: [rejects('containers[0] has no image', 11)],
    },
    {
      name: "a pod that is not kubeadm's",
      files: {
        [`${MANIFESTS}/vip.yaml`]: lines(
          'apiVersion: v1',
          'kind: Pod',
          'metadata: {name: vip}',
          'spec: {containers: [{name: vip}]}',
        ),
      },
      findings: [
        error('the kubelet rejects vip: containers[0] has no image', { at: `${MANIFESTS}/vip.yaml:4` }),
      ],
    },
    {
      name: 'a misspelt field as a warning, since the kubelet ignores it',
      files: scheduler('readOnly', 'readonly'),
      findings: [
        warning(
          'the kubelet ignores a part of kube-scheduler: the field "readonly" is unknown in volumeMounts[0]',
          {
            at: `${SCHEDULER}:60`,
            remedy: /readOnly/,
          },
        ),
      ],
    },
    ...['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'].map((name) => ({
      name: `a control plane whose ${name}.yaml is gone`,
      files: { [`${MANIFESTS}/${name}.yaml`]: null },
      findings: [lacks(name)],
    })),
    {
      name: 'a missing etcd that the config calls local',
      files: { ...externalEtcd, [CONFIG]: healthyConfig() },
      findings: [lacks('etcd')],
    },
    {
      name: 'a patch in the shape of a ClusterConfiguration',
      files: patched('kube-apiserver.yaml', 'extraArgs:\n- {name: profiling, value: "false"}\n'),
      findings: [
        warning(
          'kubeadm ignores `extraArgs` in this patch: a patch changes the pod, and not the ClusterConfiguration',
          { at: `${PATCHES}/kube-apiserver.yaml` },
        ),
      ],
    },
    failing(
      'a JSON patch whose path is absent',
      'etcd+json.yaml',
      '- {op: remove, path: /spec/nodeName}\n',
      'this patch cannot be applied: its operation 1, "remove" at /spec/nodeName, fails',
    ),
    failing(
      'a list of operations that is not named +json',
      'etcd.yaml',
      '- {op: remove, path: /status}\n',
      'this patch cannot be applied: a strategic patch is a map; for a list of operations, name it +json',
    ),
    failing(
      'a strategic patch that lacks a merge key',
      'kube-scheduler.yaml',
      'spec: {containers: [{image: a}]}\n',
      'this patch cannot be applied: an item of a list lacks its name',
    ),
    failing(
      'a patch that gives a field the wrong type',
      'etcd+merge.yaml',
      'spec: {priority: high}\n',
      'this patch cannot be applied: once it is patched, priority is a string, not a whole number',
    ),
    failing('a patch of an unknown type', 'etcd+jsno.yaml', '[]\n', 'this patch is of no known type'),
    failing(
      "a kubelet's patch whose test fails",
      'kubeletconfiguration+json.yaml',
      '- {op: test, path: /cgroupDriver, value: cgroupfs}\n',
      'this patch cannot be applied: its operation 1, "test" at /cgroupDriver, fails',
    ),
    {
      name: 'a patches directory that does not exist',
      files: { [CONFIG]: healthyConfig() },
      options: { patches: '/etc/typo' },
      findings: [atRisk('kubeadm will fail: there is no patches directory here', { at: '/etc/typo' })],
    },
    {
      name: 'a patch that applies, and makes a pod that the kubelet rejects',
      files: patched('etcd.yaml', 'spec: {containers: [{name: sidecar}]}\n'),
      findings: [
        atRisk('the kubelet will reject the etcd that kubeadm writes: containers[0] has no image', {
          at: `${PATCHES}/etcd.yaml`,
        }),
      ],
    },
    {
      name: 'an extra volume with a bad name',
      files: {
        [CONFIG]: healthyConfig([
          'scheduler: {extraVolumes: [{name: My_Logs, hostPath: /srv, mountPath: /srv}]}',
        ]),
      },
      findings: [
        atRisk(
          'the kubelet will reject the kube-scheduler that kubeadm writes: "My_Logs" is not a valid volume name',
          { at: `${CONFIG}:5` },
        ),
      ],
    },
  ],
});
