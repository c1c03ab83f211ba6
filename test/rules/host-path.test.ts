import { OPT_DIR } from '../support/sample-node';
import { DIRECTORY, documents, HEALTHY, kubeadm, kubeletConfiguration, lines, MANIFESTS } from './nodes';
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
    { name: 'a file that may be in place by the time kubeadm runs', files: auditing('/etc/audit.yaml') },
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
