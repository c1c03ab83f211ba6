// What a host's files show. The rest is in test/cluster/live/host-setup.test.ts.
import { KUBELET_CONFIG, OPT_DIR } from '../support/sample-node';
import {
  BLANK,
  CONTAINERD,
  DROP_INS,
  extraArgs,
  HEALTHY,
  healthyConfig,
  kubeadm,
  kubeletAt,
  lines,
  MANIFESTS,
  ofRelease,
  READ_ONLY_USR,
  service,
} from './nodes';
import { atRisk, CONFIG, error, testRule, unknown, warning } from './rule-tester';

const UNITS = '/etc/systemd/system';
const FSTAB = '/etc/fstab';
const SWAP = 'UUID=0a1b-2c3d none swap sw 0 0\n';
const NEXT = { kubernetesVersion: '1.35' };
const V1 = { ...READ_ONLY_USR, '/sys/fs/cgroup': 'tmpfs ro', '/sys/fs/cgroup/memory': 'cgroup rw' };
const ZRAM = {
  '/usr/lib/systemd/system-generators/zram-generator': '',
  '/usr/lib/systemd/zram-generator.conf': '[zram0]\n',
};
const SYSCTLS = lines('vm.overcommit_memory = 1', 'kernel/panic=10', '-kernel.panic_on_oops = 1');

const withFields = (...fields: string[]) => ({ [KUBELET_CONFIG]: kubeletAt(OPT_DIR) + lines(...fields) });
const enabled = (name: string, text = '') => ({
  [`${UNITS}/${name}`]: text,
  [`${UNITS}/multi-user.target.wants/${name}`]: { link: `${UNITS}/${name}` },
});
const KUBELET_ENABLED = {
  [`${UNITS}/multi-user.target.wants/kubelet.service`]: { link: '/usr/lib/systemd/system/kubelet.service' },
};
const CRIO = extraArgs('--container-runtime-endpoint=unix:///run/crio/crio.sock');

const kubeVip = (kubeconfig: string) => ({
  ...BLANK,
  [`${MANIFESTS}/kube-vip.yaml`]: JSON.stringify({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'kube-vip' },
    spec: {
      containers: [
        {
          name: 'kube-vip',
          image: 'ghcr.io/kube-vip/kube-vip:v0.8.0',
          env: [{ name: 'address', value: '192.0.2.100' }],
          volumeMounts: [{ name: 'kubeconfig', mountPath: '/etc/kubernetes/admin.conf' }],
        },
      ],
      volumes: [{ name: 'kubeconfig', hostPath: { path: `/etc/kubernetes/${kubeconfig}` } }],
    },
  }),
});
const withEndpoint = (address: string) => ({
  [CONFIG]: healthyConfig([`controlPlaneEndpoint: ${address}:6443`]),
});
const KUBE_VIP =
  '`kubeadm init` will wait in vain for the endpoint: kube-vip cannot use admin.conf until init has ended';
const swapAtBoot = (device: string, at?: string) =>
  atRisk(`the kubelet will not start after a reboot, which turns on swap by ${device}`, at ? { at } : {});
const NO_SYSCTLS =
  'the kubelet will not start after a reboot: `protectKernelDefaults` keeps it from setting the sysctls that it needs';

testRule('host-setup', {
  base: HEALTHY,
  valid: [
    { name: 'cgroup v1 before 1.35', mounts: V1 },
    { name: 'cgroup v2', mounts: { ...READ_ONLY_USR, '/sys/fs/cgroup': 'cgroup2 rw' }, options: NEXT },
    {
      name: 'cgroup v1 that the kubelet is told to allow',
      mounts: V1,
      options: NEXT,
      files: withFields('failCgroupV1: false'),
    },
    {
      name: 'cgroup v1 that the config which kubeadm will write allows',
      mounts: V1,
      options: NEXT,
      files: { [CONFIG]: healthyConfig([], ['failCgroupV1: false']) },
    },
    { name: 'containerd 2, which tells the kubelet its driver', files: { [CONTAINERD]: 'version = 3\n' } },
    { name: "CRI-O's default driver", files: { ...CRIO, '/etc/crio/crio.conf': '', [CONTAINERD]: '' } },
    {
      name: 'swap that is commented out, or not automatic',
      files: { [FSTAB]: `# ${SWAP}/dev/vdb none swap noauto\n` },
    },
    { name: 'a swap file that was deleted', files: { [FSTAB]: '/swap.img none swap sw\n' } },
    { name: 'swap that a field allows', files: { [FSTAB]: SWAP, ...withFields('failSwapOn: false') } },
    { name: 'swap that a flag allows', files: { [FSTAB]: SWAP, ...extraArgs('--fail-swap-on=false') } },
    {
      name: 'swap whose target is masked',
      files: { [FSTAB]: SWAP, [`${UNITS}/swap.target`]: { link: '/dev/null' } },
    },
    {
      name: 'swap whose unit is masked',
      files: { [FSTAB]: SWAP, [`${UNITS}/dev-disk-by\\x2duuid-0a1b\\x2d2c3d.swap`]: { link: '/dev/null' } },
    },
    {
      name: 'swap that the kubelet turns off first',
      files: { [FSTAB]: SWAP, [`${DROP_INS}/swap.conf`]: service('ExecStartPre=/sbin/swapoff -a') },
    },
    {
      name: 'swap that cron turns off',
      files: { [FSTAB]: SWAP, '/etc/crontab': '@reboot root /sbin/swapoff -a\n' },
    },
    { name: 'zram that an empty file turns off', files: { ...ZRAM, '/etc/systemd/zram-generator.conf': '' } },
    { name: 'a kubelet that is enabled', files: KUBELET_ENABLED },
    {
      name: 'a kubelet that an extension upholds',
      files: {
        ...enabled('ssh.service'),
        '/usr/lib/systemd/system/multi-user.target.d/10-kubelet.conf': '[Unit]\nUpholds=kubelet.service\n',
      },
    },
    {
      name: 'a kubelet that an enabled unit wants',
      files: enabled('node.service', '[Unit]\nWants=a.service kubelet.service\n'),
    },
    { name: 'a kubelet that a path unit starts', files: enabled('kubelet.path') },
    {
      name: 'protectKernelDefaults with lasting sysctls',
      files: {
        ...withFields('protectKernelDefaults: true'),
        '/etc/sysctl.d/90-kubelet.conf': SYSCTLS.replaceAll('\n', '\r\n'),
      },
    },
    {
      name: 'kube-vip with super-admin.conf',
      files: { ...kubeVip('super-admin.conf'), ...withEndpoint('192.0.2.100') },
    },
    {
      name: 'kube-vip that holds another address',
      files: { ...kubeVip('admin.conf'), ...withEndpoint('192.0.2.10') },
    },
    {
      name: 'kube-vip on a node that joins',
      files: {
        ...kubeVip('admin.conf'),
        [CONFIG]: kubeadm(
          'v1beta3',
          'JoinConfiguration',
          `nodeRegistration: {kubeletExtraArgs: {volume-plugin-dir: ${OPT_DIR}}}`,
        ),
      },
    },
  ],
  invalid: [
    {
      name: 'cgroup v1, looking ahead to 1.35',
      mounts: V1,
      options: NEXT,
      findings: [
        atRisk('the kubelet 1.35 will not start on this host, which has cgroup v1', {
          remedy: /failCgroupV1=false[^]*SystemVerification/,
        }),
      ],
    },
    {
      name: 'cgroup v1 under 1.35',
      mounts: V1,
      files: { ...ofRelease('v1.35.0'), '/var/lib/kubelet/kubeadm-flags.env': null },
      findings: [error('the kubelet 1.35 does not start on this host, which has cgroup v1')],
    },
    {
      name: 'containerd without SystemdCgroup',
      files: { [CONTAINERD]: 'version = 2\n' },
      findings: [
        atRisk('the kubelet has the cgroup driver systemd, and containerd has cgroupfs', { at: CONTAINERD }),
      ],
    },
    {
      name: 'an import that replaces the table with SystemdCgroup',
      files: {
        [CONTAINERD]: lines(
          'version = 2',
          'imports = ["mirror.toml"]',
          '[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]',
          'SystemdCgroup = true',
        ),
        '/etc/containerd/mirror.toml':
          '[plugins."io.containerd.grpc.v1.cri".registry]\nconfig_path = "/etc/certs"\n',
      },
      findings: [atRisk('the kubelet has the cgroup driver systemd, and containerd has cgroupfs')],
    },
    {
      name: 'a kubelet with cgroupfs that cannot ask the runtime',
      files: { ...ofRelease('v1.30.3'), ...extraArgs('--cgroup-driver=cgroupfs') },
      findings: [error('the kubelet has the cgroup driver cgroupfs, and containerd has systemd')],
    },
    {
      name: 'CRI-O with cgroupfs',
      files: { ...CRIO, '/etc/crio/crio.conf.d/10.conf': '[crio.runtime]\ncgroup_manager = "cgroupfs"\n' },
      findings: [
        atRisk('the kubelet has the cgroup driver systemd, and CRI-O has cgroupfs', {
          at: '/etc/crio/crio.conf.d/10.conf:2',
        }),
      ],
    },
    {
      name: 'swap in fstab',
      files: { [FSTAB]: `# Disks\n${SWAP}` },
      findings: [swapAtBoot('UUID=0a1b-2c3d', `${FSTAB}:2`)],
    },
    {
      name: 'an fstab in UTF-16',
      files: { [FSTAB]: Buffer.from(`\ufeff${SWAP}`, 'utf16le') },
      options: { ignore: ['kubelet-root-dir'] },
      findings: [unknown('the file is not UTF-8 text', { at: FSTAB })],
    },
    {
      name: 'a swap unit',
      files: { ...KUBELET_ENABLED, ...enabled('var-swap.swap') },
      findings: [swapAtBoot('var-swap.swap')],
    },
    {
      name: 'swap that cron only empties now and then',
      files: {
        [FSTAB]: SWAP,
        '/etc/crontab': '0 3 * * 0 root swapoff -a\n@reboot root swapoff -a && swapon -a\n',
      },
      findings: [swapAtBoot('UUID=0a1b-2c3d')],
    },
    {
      name: 'a service that turns swap on',
      files: {
        ...KUBELET_ENABLED,
        ...enabled('zramswap.service', service('ExecStart=/usr/sbin/zramswap start')),
      },
      findings: [swapAtBoot('zramswap.service')],
    },
    {
      name: "the config of Docker's containerd package",
      files: { [CONTAINERD]: 'disabled_plugins = ["cri"]\n' },
      findings: [
        error('the kubelet cannot use containerd, whose CRI plugin is turned off', { at: `${CONTAINERD}:1` }),
      ],
    },
    {
      name: 'a runtime that is not enabled',
      files: {
        ...KUBELET_ENABLED,
        [`${UNITS}/containerd.service`]: service('ExecStart=/usr/bin/containerd'),
      },
      findings: [atRisk('nothing starts containerd at boot')],
    },
    { name: "Fedora's zram", files: ZRAM, findings: [swapAtBoot('/dev/zram0')] },
    {
      name: 'other units that are enabled, and not the kubelet',
      files: enabled('ssh.service'),
      findings: [atRisk('nothing starts the kubelet at boot')],
    },
    {
      name: 'a kubelet that only the first boot starts',
      files: enabled(
        'kubeadm.service',
        lines(
          '[Unit]',
          'ConditionPathExists=!/etc/kubernetes/kubelet.conf',
          '[Service]',
          'ExecStart=systemctl start kubelet',
        ),
      ),
      findings: [atRisk('nothing starts the kubelet at boot')],
    },
    {
      name: 'a kubelet that is enabled until the next boot',
      files: { ...enabled('ssh.service'), '/run/systemd/system/multi-user.target.wants/kubelet.service': '' },
      findings: [atRisk('nothing starts the kubelet at boot')],
    },
    {
      name: 'protectKernelDefaults with sysctls that systemd does not read',
      files: { ...withFields('protectKernelDefaults: true'), '/etc/sysctl.conf': SYSCTLS },
      findings: [
        atRisk(NO_SYSCTLS, {
          remedy: /:\n {2}vm.overcommit_memory = 1\n {2}kernel.panic = 10\n {2}kernel.panic_on_oops = 1$/,
        }),
      ],
    },
    {
      name: 'a sysctl that a later file changes',
      files: {
        ...withFields('protectKernelDefaults: true'),
        '/etc/sysctl.d/10.conf': SYSCTLS,
        '/usr/lib/sysctl.d/50.conf': 'kernel.panic = 5\n',
      },
      findings: [atRisk(NO_SYSCTLS, { remedy: /:\n {2}kernel.panic = 10$/ })],
    },
    {
      name: 'kube-vip with admin.conf before the first init',
      files: { ...kubeVip('admin.conf'), ...withEndpoint('192.0.2.100') },
      findings: [atRisk(KUBE_VIP, { remedy: /super-admin\.conf/ })],
    },
    {
      name: 'the same without a config',
      files: kubeVip('admin.conf'),
      options: { ignore: ['flex-volume-dir'] },
      findings: [warning(KUBE_VIP)],
    },
  ],
});
