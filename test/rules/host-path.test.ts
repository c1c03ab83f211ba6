import { OPT_DIR } from '../support/sample-node';
import { DIRECTORY, documents, HEALTHY, kubeadm, kubeletConfiguration, lines, MANIFESTS } from './nodes';
import { healthyConfig } from './nodes';
import { atRisk, CONFIG, error, testRule } from './rule-tester';

const AGENT = `${MANIFESTS}/agent.yaml`;
const agent = (path: string, type: string, mounts = '[{name: data, mountPath: /data}]') => ({
  [AGENT]: lines(
    'apiVersion: v1',
    'kind: Pod',
    'metadata: {name: agent}',
    'spec:',
    `  containers: [{name: agent, image: agent, volumeMounts: ${mounts}}]`,
    `  volumes: [{name: data, hostPath: {path: ${path}, type: '${type}'}}]`,
  ),
});
const auditing = (path: string) => ({
  [CONFIG]: documents(
    kubeadm(
      'v1beta3',
      'ClusterConfiguration',
      `controllerManager: {extraArgs: {flex-volume-plugin-dir: ${OPT_DIR}}}`,
      `apiServer: {extraVolumes: [{name: audit, hostPath: ${path}, mountPath: /audit, pathType: File}]}`,
    ),
    kubeletConfiguration(`volumePluginDir: ${OPT_DIR}`),
  ),
});
const scheduling = (path: string) => ({
  [CONFIG]: healthyConfig([
    `scheduler: {extraVolumes: [{name: policy, hostPath: ${path}, mountPath: /policy, pathType: DirectoryOrCreate}]}`,
  ]),
});
const storing = (path: string) => ({ [CONFIG]: healthyConfig([`etcd: {local: {dataDir: ${path}}}`]) });
const willBeStuck = (name: string, volume: string, at: string, detail: RegExp) => [
  atRisk(`the ${name} that kubeadm will write cannot start: its volume ${volume} cannot be mounted`, {
    at,
    detail,
  }),
];
const SCHEDULER_PATCH = '/etc/kubernetes/patches/kube-scheduler.yaml';
const stuck = (detail: RegExp) => [
  error('agent cannot start: its volume data cannot be mounted', { at: `${AGENT}:6`, detail }),
];

testRule('host-path', {
  base: HEALTHY,
  valid: [
    { name: 'a directory that can be created', files: agent('/srv/a/b', 'DirectoryOrCreate') },
    { name: 'a missing path with no type', files: agent('/srv/a', '') },
    { name: 'a read-only directory that exists', files: agent('/usr/lib', 'Directory') },
    { name: 'a volume that nothing mounts', files: agent('/usr/a', 'Directory', '[]') },
    {
      name: 'a path that a link leads out of /usr',
      files: { ...agent('/usr/opt/a', 'DirectoryOrCreate'), '/usr/opt': { link: '../var' } },
    },
    {
      name: 'an extra volume whose file the node has',
      files: { ...auditing('/etc/audit.yaml'), '/etc/audit.yaml': '' },
    },
    { name: 'an extra volume that the kubelet can create', files: scheduling('/srv/policy') },
    { name: "a directory for etcd's data that can be created", files: storing('/srv/etcd') },
  ],
  invalid: [
    {
      name: 'a directory that cannot be created',
      files: agent('/usr/a', 'DirectoryOrCreate'),
      findings: stuck(/\/usr is mounted read-only/),
    },
    {
      name: 'a directory that must exist',
      files: agent('/srv/a', 'Directory'),
      findings: stuck(/does not exist/),
    },
    {
      name: 'a directory where a file must be',
      files: { ...agent('/srv/a', 'File'), '/srv/a': DIRECTORY },
      findings: stuck(/not a file/),
    },
    {
      name: 'a file whose directory is missing',
      files: agent('/srv/a/b', 'FileOrCreate'),
      findings: stuck(/not \/srv\/a/),
    },
    {
      name: 'a dangling link',
      files: { ...agent('/srv/a', 'DirectoryOrCreate'), '/srv/a': { link: '/var/gone' } },
      findings: stuck(/is a link/),
    },
    { name: 'a relative path', files: agent('srv', ''), findings: stuck(/not an absolute path/) },
    { name: 'a type that the kubelet does not know', files: agent('/etc', 'Dir'), findings: stuck(/Dir\b/) },
    { name: 'a path that holds ..', files: agent('/etc/../var', ''), findings: stuck(/"\.\."/) },
    {
      name: 'a directory where a socket must be',
      files: agent('/etc', 'Socket'),
      findings: stuck(/type is Socket/),
    },
    {
      name: "the scheduler's extra volume under a read-only /usr",
      files: scheduling('/usr/policy'),
      findings: willBeStuck('kube-scheduler', 'policy', `${CONFIG}:5`, /\/usr is mounted read-only/),
    },
    {
      name: "etcd's dataDir under a read-only /usr",
      files: storing('/usr/etcd'),
      findings: willBeStuck('etcd', 'etcd-data', `${CONFIG}:5`, /\/usr is mounted read-only/),
    },
    {
      name: 'an extra volume of type File that this node lacks',
      files: auditing('/etc/audit.yaml'),
      findings: willBeStuck(
        'kube-apiserver',
        'audit',
        `${CONFIG}:4`,
        /type is File, and the path does not exist/,
      ),
    },
    {
      name: 'a volume that a patch will add, at that patch',
      files: {
        [CONFIG]: healthyConfig(),
        [SCHEDULER_PATCH]: lines(
          'spec:',
          '  containers: [{name: kube-scheduler, volumeMounts: [{name: policy, mountPath: /policy}]}]',
          '  volumes: [{name: policy, hostPath: {path: /usr/policy, type: DirectoryOrCreate}}]',
        ),
      },
      findings: willBeStuck('kube-scheduler', 'policy', SCHEDULER_PATCH, /read-only/),
    },
    {
      name: 'an extra volume that will stop the API server',
      files: auditing('/usr/audit.yaml'),
      findings: [
        atRisk(
          'the kube-apiserver that kubeadm will write cannot start: its volume audit cannot be mounted',
          {
            at: `${CONFIG}:4`,
          },
        ),
      ],
    },
  ],
});
