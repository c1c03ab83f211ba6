import { preflight } from '../../src';
import { mountinfo, sampleNode } from '../support/sample-node';
import { DIRECTORY, edited, ETCD, extraArgs, HEALTHY, healthyConfig, MANIFESTS } from './nodes';
import { READ_ONLY_USR, stock } from './nodes';
import { withFlags, withVolume } from './pod-edits';
import { atRisk, CONFIG, testRule } from './rule-tester';

const inMemory = (...points: string[]) => ({
  ...READ_ONLY_USR,
  ...Object.fromEntries(points.map((point) => [point, 'tmpfs rw'])),
});
const overlaidEtc = (upper: string) =>
  mountinfo(inMemory('/scratch')) +
  `9 2 0:40 / /etc rw - overlay overlay rw,lowerdir=/sysroot/etc,upperdir=${upper}/upper,workdir=${upper}/work\n`;
const erased = (contents: string, path: string) =>
  atRisk(`a reboot will erase ${contents} in ${path}`, {
    detail: /held in memory/,
    remedy: new RegExp(`^Copy ${path} to a disk`),
  });
const [KUBEADM, KUBELET, DATA] = ["kubeadm's files", "the kubelet's config and credentials", "etcd's data"];

testRule('volatile-state', {
  base: HEALTHY,
  valid: [
    { name: 'a host with only /run and /tmp in memory', mounts: inMemory('/run', '/tmp') },
    { name: 'an overlay on /etc whose upper directory is on a disk', mounts: overlaidEtc('/var/overlay') },
    {
      name: 'a disk that is mounted inside a volatile /etc',
      mounts: { ...inMemory('/etc'), '/etc/kubernetes': 'ext4 rw' },
    },
    {
      name: 'a volatile /var/lib/etcd on a worker',
      files: { [MANIFESTS]: null },
      mounts: inMemory('/var/lib/etcd'),
    },
    {
      name: "a volatile /var/lib/etcd that is only the container's name for a disk",
      files: { [ETCD]: edited(stock(ETCD), ' path: /var/lib/etcd', ' path: /srv/etcd') },
      mounts: inMemory('/var/lib/etcd'),
    },
  ],
  invalid: [
    {
      name: 'an overlay on /etc whose upper directory is on tmpfs',
      mounts: overlaidEtc('/scratch'),
      findings: [erased(KUBEADM, '/etc/kubernetes')],
    },
    {
      name: 'manifests that alone are in memory',
      mounts: inMemory(MANIFESTS),
      findings: [erased(KUBEADM, MANIFESTS)],
    },
    {
      name: '/var in memory',
      mounts: inMemory('/var'),
      findings: [erased(KUBELET, '/var/lib/kubelet'), erased(DATA, '/var/lib/etcd')],
    },
    {
      name: "a kubelet's --root-dir in memory",
      files: { ...extraArgs('--root-dir=/mnt/kubelet'), '/mnt/kubelet': DIRECTORY },
      mounts: inMemory('/mnt'),
      options: { ignore: ['kubelet-root-dir'] },
      findings: [erased(KUBELET, '/mnt/kubelet')],
    },
    {
      name: "a link that leads etcd's data into memory",
      files: { '/var/lib/etcd': { link: '/run/etcd' }, '/run/etcd': DIRECTORY },
      findings: [erased(DATA, '/var/lib/etcd')],
    },
    {
      name: "etcd's write-ahead log, by the host's path",
      files: {
        [ETCD]: withVolume(withFlags(stock(ETCD), '--wal-dir=/wal'), {
          name: 'wal',
          path: '/run/wal',
          mountPath: '/wal',
          isWritable: true,
        }),
      },
      findings: [erased(DATA, '/run/wal')],
    },
    {
      name: 'the dataDir of an etcd that kubeadm has yet to write',
      files: { [MANIFESTS]: null, [CONFIG]: healthyConfig(['etcd: {local: {dataDir: /tmp/etcd}}']) },
      findings: [erased(DATA, '/tmp/etcd')],
    },
  ],
});

test('an image is not judged by the mounts of the machine that holds it', async () => {
  const { root } = sampleNode({ ...HEALTHY, '/var/lib/etcd': { link: '/dev/shm' }, '/dev/shm': DIRECTORY });
  expect((await preflight({ root })).findings).toEqual([]);
});
