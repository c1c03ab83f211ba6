// What only a running host shows. Its /proc files are covered in the sandbox's own mount namespace.
import { installKubelet, startControlPlanes, VERSION, type ControlPlane } from '../bed';
import { expectStatus, findingsOf, reportOf, storedTexts } from '../operator';

const KUBELET_CONFIG = '/var/lib/kubelet/config.yaml';
const FLAGS = '/var/lib/kubelet/kubeadm-flags.env';

let node: ControlPlane;
let joined: ControlPlane;

const findings = (...args: string[]) => findingsOf(node, 'host-setup', ...args);
const cover = (path: string, text: string) =>
  node.must(`file=$(mktemp); cat >$file; mount --bind $file ${path}; echo "umount ${path}" >>/run/undo`, {
    input: text,
  });
const installContainerd = (version: string, config = 'SystemdCgroup = true') =>
  node.must(`printf '#!/bin/sh\\necho containerd containerd.io v${version} 0abc\\n' | install /dev/stdin /opt/bin/containerd
    mkdir -p /etc/containerd
    printf 'version = 2\\n[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]\\n${config}\\n' >/etc/containerd/config.toml`);

beforeAll(async () => {
  [node, joined] = await startControlPlanes({ version: VERSION, count: 2 });
  await node.must(`tar cf /run/stock.tar ${KUBELET_CONFIG} ${FLAGS} /etc/fstab; touch /run/undo`);
});
afterEach(async () => {
  await node.must(
    'tar xf /run/stock.tar; sh /run/undo; : >/run/undo; rm -rf /etc/containerd /opt/bin/containerd',
  );
  await installKubelet(node, VERSION);
});

test('a stock control plane and a joined one have no finding', async () => {
  await installContainerd('1.7.24');
  for (const each of [node, joined]) expect((await reportOf(each, 'preflight')).findings).toEqual([]);
});

test('swap that is on stops the kubelet, unless it is told to allow that', async () => {
  await cover('/proc/swaps', 'Filename Type Size Used Priority\n/dev/vdb partition 1024 0 -2\n');
  expect(await findings()).toEqual(['error: the kubelet does not start while swap is on']);

  await node.must(`echo 'failSwapOn: false' >>${KUBELET_CONFIG}; echo '/dev/vdb none swap sw' >/etc/fstab`);
  expect(await findings()).toContain(
    'at-risk: the kubelet that kubeadm will set up will not start while swap is on',
  );

  await expectStatus(node, 0, 'adopt');
  expect(await findings()).toEqual([]);
  expect(await expectStatus(node, 2, 'unset', 'kubelet', 'failSwapOn', '--local')).toContain(
    'while swap is on',
  );
  await node.must('rm -r /etc/kubernetes/patches');
});

test('`set` refuses protectKernelDefaults while the sysctls differ, and a path that is absent', async () => {
  await cover('/proc/sys/kernel/panic', '0\n');
  const before = [await node.read(KUBELET_CONFIG), await storedTexts(node)];

  expect(await expectStatus(node, 2, 'set', 'kubelet', 'protectKernelDefaults=true')).toContain(
    'kernel.panic = 10',
  );
  expect(await expectStatus(node, 2, 'set', 'kubelet', 'tlsCertFile=/absent.crt')).toContain(
    'cannot open /absent.crt',
  );
  expect([await node.read(KUBELET_CONFIG), await storedTexts(node)]).toEqual(before);
});

test('a kubelet on disk that is ahead of the control plane is at risk, and so is the flag that it rejects', async () => {
  await installKubelet(node, '1.35.0');
  await node.write(FLAGS, 'KUBELET_KUBEADM_ARGS=""\n');
  expect(await findings()).toEqual([
    'at-risk: the kubelet on disk is 1.35, which a control plane of 1.34 does not support',
  ]);

  await node.write(FLAGS, 'KUBELET_KUBEADM_ARGS="--pod-infra-container-image=pause"\n');
  expect(await findings()).toEqual([
    'at-risk: the kubelet on disk is 1.35, and will not start with --pod-infra-container-image',
  ]);

  await node.must(`echo 'featureGates: {PodIndexLabel: true}' >>${KUBELET_CONFIG}`);
  expect(await findingsOf(node, 'removed-settings')).toEqual([
    'at-risk: the kubelet 1.35 will not start with the feature gate PodIndexLabel=true, which was removed in 1.35',
  ]);
});

test('a kubelet that is gone from the disk is at risk', async () => {
  await node.changeUsr('rm /usr/bin/kubelet');
  expect(await findings()).toEqual([
    'at-risk: the kubelet will not start again: the host has no /usr/bin/kubelet',
  ]);
});

test.each([
  ['1.7.24', '', '1.34', ['at-risk: the kubelet has the cgroup driver systemd, and containerd has cgroupfs']],
  ['2.1.5', '', '1.34', []],
  [
    '1.5.9',
    undefined,
    '1.34',
    ['error: the kubelet 1.34 does not start with containerd 1.5.9, which lacks the CRI API v1'],
  ],
  ['1.7.28', undefined, '1.35', []],
  [
    '2.0.7',
    undefined,
    '1.35',
    ['warning: containerd does not list its 2.0.7 as supported with Kubernetes 1.35'],
  ],
  [
    '2.1.5',
    undefined,
    '1.36',
    ['warning: containerd does not list its 2.1.5 as supported with Kubernetes 1.36'],
  ],
  ['2.3.0', undefined, '1.38', []],
  [
    '1.7.28',
    undefined,
    '1.38',
    ["at-risk: the kubelet 1.38 will not start with containerd 1.7.28, which lacks CRI's RuntimeConfig"],
  ],
])('containerd %s with the options "%s", looking to %s', async (version, config, target, expected) => {
  await cover('/proc/sys/kernel/osrelease', '6.12.0\n');
  await installContainerd(version, config);
  expect(await findings(`--kubernetes-version=${target}`)).toEqual(expected);
});

test.each([
  ['5.14.0-665.el9.x86_64', 1],
  ['4.18.0', 1],
  ['5.15.0-91-generic', 0],
])('on the way to 1.35, the kernel %s gets %d warning', async (kernel, count) => {
  await cover('/proc/sys/kernel/osrelease', `${kernel}\n`);
  expect(await findings('--kubernetes-version=1.35')).toEqual(
    Array(count).fill(`warning: kubeadm 1.35 does not list the kernel ${kernel} as supported`),
  );
});

test("a stored gate that kubeadm no longer has is a warning, since kubeadm's upgrade goes on with it", async () => {
  const { kubeadm } = await storedTexts(node);
  const store = (text: string) =>
    node.kubectl(
      '-n',
      'kube-system',
      'patch',
      'cm/kubeadm-config',
      '-p',
      JSON.stringify({ data: { ClusterConfiguration: text } }),
    );
  await store(`${kubeadm}featureGates: {EtcdLearnerMode: true}\n`);

  expect(await findingsOf(node, 'removed-settings')).toEqual([
    'warning: kubeadm 1.34 ignores its feature gate EtcdLearnerMode, which was removed in 1.33',
  ]);
  await node.must('kubeadm upgrade node phase kubelet-config');
  expect(
    (
      await node.run(
        'kubeadm config images list --kubernetes-version v1.34.3 --feature-gates EtcdLearnerMode=true',
      )
    ).stderr,
  ).toContain('unrecognized');
  await store(kubeadm);
});

test('kubelets that the control plane does not support, or will not, are named', async () => {
  const worker = (name: string, kubeletVersion: string) =>
    node.must('kubectl create -f -', {
      input: JSON.stringify({
        apiVersion: 'v1',
        kind: 'Node',
        metadata: { name },
        status: { nodeInfo: { kubeletVersion } },
      }),
    });
  await Promise.all([worker('old', 'v1.31.4'), worker('older', 'v1.30.3')]);
  const outside = 'at-risk: a kubelet of 1.30 is outside the skew policy of a control plane of 1.34';

  expect(await findingsOf(node, 'removed-settings')).toEqual([outside]);
  expect(await findingsOf(node, 'removed-settings', '--kubernetes-version=1.35')).toEqual([
    'at-risk: a kubelet of 1.31 would be outside the skew policy of a control plane of 1.35',
    outside,
  ]);
  await node.kubectl('delete', 'node', 'old', 'older');
});

test('the address that etcd listens on is an error once the host has lost it, unless it may be bound regardless', async () => {
  await joined.must(`ip address flush dev eth0; ip address add 192.0.2.99/24 dev eth0`);
  expect(await findingsOf(joined, 'host-setup', '--offline')).toEqual([
    `error: etcd cannot listen on ${joined.address}, which this host does not have`,
  ]);

  await joined.must('echo 1 >/proc/sys/net/ipv4/ip_nonlocal_bind');
  expect(await findingsOf(joined, 'host-setup', '--offline')).toEqual([]);
});
