import { DEFAULT_DIR, KUBELET_CONFIG, MANIFEST, OPT_DIR, VAR_DIR, WRITABLE } from '../support/sample-node';
import { BLANK, DIRECTORY, edited, HEALTHY, kubeletAt, lines, manifestAt, nodeAt } from './nodes';
import { program, READ_ONLY_USR, stock } from './nodes';
import { atRisk, error, testRule, warning } from './rule-tester';

const FLATCAR_DIR = '/var/kubernetes/kubelet-plugins/volume/exec';
const flatcar = { [DEFAULT_DIR]: { link: FLATCAR_DIR } };
const cannotStart = error(
  'kube-controller-manager cannot start: its volume flexvolume-dir cannot be created',
);
const cannotCreate = "the kubelet's plugin directory cannot be created";
const seesNothing = 'kube-controller-manager cannot see any FlexVolume drivers';
const defaultFindings = [cannotStart, warning(cannotCreate)];
const erased = (what: string) => atRisk(`a reboot will erase ${what}`, { rule: 'volatile-state' });
const volatileKubelet = erased("the kubelet's config and credentials in /var/lib/kubelet");

const withPaths = (flag: string | undefined, mountPath: string, hostPath: string) =>
  manifestAt('@')
    .replace(/.*-dir=@\n/, flag === undefined ? '' : `    - --flex-volume-plugin-dir=${flag}\n`)
    .replace('mountPath: @', `mountPath: ${mountPath}`)
    .replace('path: @', `path: ${hostPath}`);
const withoutVolume = (text: string) =>
  edited(
    edited(text, lines(`    - mountPath: ${OPT_DIR}`, '      name: flexvolume-dir'), ''),
    lines(
      '  - hostPath:',
      `      path: ${OPT_DIR}`,
      '      type: DirectoryOrCreate',
      '    name: flexvolume-dir',
    ),
    '',
  );
const withSecondVolume = (path: string) =>
  manifestAt(OPT_DIR)
    .replace('  hostNetwork', `    - {name: old, mountPath: ${path}}\n$&`)
    .replace('status: {}', `  - {name: old, hostPath: {path: ${path}}}\n$&`);

const hook = {
  '/etc/systemd/system/kubeadm-patcher.path': '',
  '/etc/systemd/system/kubeadm-patcher.service':
    '[Service]\nExecStart=/opt/bin/kubeadm-patcher post-init --from-hook\n',
};

testRule('flex-volume-dir', {
  valid: [
    { name: 'the default on a writable host', mounts: WRITABLE },
    { name: 'a default that links into /var', files: { ...flatcar, [FLATCAR_DIR]: DIRECTORY } },
    { name: 'a writable mount inside /usr', mounts: { ...READ_ONLY_USR, '/usr/libexec': 'overlay rw' } },
    { name: 'a custom directory', files: nodeAt('/srv/flex') },
    { name: 'the desired directory', files: HEALTHY, options: { flexVolumeDir: `${OPT_DIR}/` } },
    {
      name: 'a hostPath that differs from its mountPath',
      files: { ...HEALTHY, [MANIFEST]: withPaths(undefined, DEFAULT_DIR, OPT_DIR) },
    },
    {
      name: 'a flag that lies deeper in a mount',
      files: { ...HEALTHY, [MANIFEST]: withPaths(OPT_DIR, '/opt/libexec', '/opt/libexec') },
    },
    {
      name: 'neither flag nor volume, as kubeadm writes from 1.36',
      files: { ...HEALTHY, [MANIFEST]: withoutVolume(withPaths(undefined, OPT_DIR, OPT_DIR)) },
    },
    { name: 'a blank writable host', files: BLANK, mounts: WRITABLE },
    { name: 'a blank host that awaits 1.36', files: BLANK, options: { kubernetesVersion: '1.36' } },
    {
      name: 'a blank host that has the hook',
      files: { ...BLANK, ...hook, '/opt/bin/kubeadm-patcher': program('') },
    },
    { name: 'anything, when it is ignored', options: { ignore: ['flex-volume-dir'] } },
  ],
  invalid: [
    {
      name: 'a blank host whose hook has no program',
      files: { ...BLANK, ...hook },
      findings: [atRisk("`kubeadm init` will time out: the controller manager's volume cannot be created")],
    },
    {
      name: 'the default under a read-only /usr',
      findings: [
        { ...cannotStart, at: `${MANIFEST}:94`, detail: /^\/usr is mounted read-only/ },
        warning(cannotCreate, { at: KUBELET_CONFIG }),
      ],
      output: nodeAt(VAR_DIR),
    },
    {
      name: 'a read-only root on an OS that no list knows',
      files: { '/usr/lib/os-release': null },
      mounts: { '/': 'erofs ro', '/etc': 'overlay rw', '/opt': 'xfs rw', '/var': 'xfs rw' },
      findings: defaultFindings,
      output: nodeAt(VAR_DIR),
    },
    ...Object.entries({ 'ext4 rw,noexec': [], 'tmpfs rw': [volatileKubelet] }).map(([mount, remaining]) => ({
      name: `the default, and passes over a candidate on ${mount}`,
      mounts: { ...READ_ONLY_USR, '/var/lib/kubelet': mount },
      findings: [...defaultFindings, ...remaining],
      output: nodeAt(OPT_DIR),
      remaining,
    })),
    {
      name: 'the default, and warns if no candidate is executable',
      mounts: { '/': 'ext4 rw,noexec', '/usr': 'ext4 ro', '/opt/cni': 'ext4 rw' },
      findings: defaultFindings,
      output: nodeAt(VAR_DIR),
      remaining: [warning(`FlexVolume drivers cannot run in ${VAR_DIR}`)],
    },
    {
      name: 'that no candidate would outlive a reboot',
      mounts: { '/': 'tmpfs rw', '/usr': 'squashfs ro' },
      findings: [
        ...defaultFindings.map((finding) => ({ ...finding, remedy: /^None of/ })),
        erased("kubeadm's files in /etc/kubernetes"),
        volatileKubelet,
        erased("etcd's data in /var/lib/etcd"),
      ],
    },
    {
      name: "a broken manifest, which adopts the kubelet's directory",
      files: { [KUBELET_CONFIG]: kubeletAt('/srv/flex') },
      findings: [cannotStart],
      output: nodeAt('/srv/flex'),
    },
    {
      name: "a broken kubelet, which adopts the manifest's directory",
      files: { [MANIFEST]: manifestAt('/srv/flex') },
      findings: [warning(cannotCreate)],
      output: nodeAt('/srv/flex'),
    },
    {
      name: 'a broken kubelet as an error if drivers are installed',
      files: { [MANIFEST]: manifestAt(OPT_DIR), [`${OPT_DIR}/acme~disk/disk`]: program('driver') },
      findings: [error(cannotCreate)],
      output: HEALTHY,
    },
    {
      name: 'a flag that moved without its volume',
      files: { [MANIFEST]: withPaths(OPT_DIR, DEFAULT_DIR, DEFAULT_DIR) },
      findings: defaultFindings,
      output: HEALTHY,
    },
    {
      name: 'a flag and a hostPath that moved without the mountPath',
      files: { ...HEALTHY, [MANIFEST]: withPaths(OPT_DIR, DEFAULT_DIR, OPT_DIR) },
      findings: [warning(seesNothing, { detail: /not mounted in the container/ })],
      output: HEALTHY,
    },
    {
      name: 'a volume that moved without the flag',
      files: { ...HEALTHY, [MANIFEST]: withPaths(undefined, OPT_DIR, OPT_DIR) },
      findings: [warning(seesNothing)],
      output: HEALTHY,
    },
    {
      name: 'a flag with no volume, as an error if drivers are installed',
      files: {
        ...HEALTHY,
        [MANIFEST]: withoutVolume(manifestAt(OPT_DIR)),
        [`${OPT_DIR}/acme~disk/disk`]: program('driver'),
      },
      findings: [error(seesNothing)],
      output: HEALTHY,
    },
    {
      name: 'the old volume, left beside a working one',
      files: { ...HEALTHY, [MANIFEST]: withSecondVolume(DEFAULT_DIR) },
      findings: [error(cannotStart.message.replace('flexvolume-dir', 'old'))],
      output: HEALTHY,
    },
    {
      name: 'two volumes at one mountPath',
      files: { ...HEALTHY, [MANIFEST]: withSecondVolume(OPT_DIR) },
      findings: [
        error(`kube-controller-manager cannot start: two volumes are mounted at ${OPT_DIR}`),
        error(`the kubelet rejects kube-controller-manager: the mountPath "${OPT_DIR}" is used twice`, {
          rule: 'invalid-pod',
        }),
      ],
      output: HEALTHY,
    },
    {
      name: 'a volume by its path, whatever its name',
      files: { [MANIFEST]: stock(MANIFEST).replaceAll('flexvolume-dir', 'drivers') },
      findings: [error(cannotStart.message.replace('flexvolume-dir', 'drivers')), warning(cannotCreate)],
      output: { ...nodeAt(VAR_DIR), [MANIFEST]: manifestAt(VAR_DIR).replaceAll('flexvolume-dir', 'drivers') },
    },
    {
      name: 'a link whose target is missing, and only creates that',
      files: flatcar,
      findings: [cannotStart, warning("the kubelet's plugin directory is a dangling link")],
      output: { [FLATCAR_DIR]: DIRECTORY },
    },
    {
      name: 'a directory that exists read-only, and leaves it',
      files: { [DEFAULT_DIR]: DIRECTORY },
      findings: [warning(`FlexVolume drivers cannot be installed in ${DEFAULT_DIR}`)],
    },
    {
      name: 'two working directories that differ, and leaves them',
      files: { ...HEALTHY, [KUBELET_CONFIG]: kubeletAt('/srv/flex') },
      findings: [warning(`kube-controller-manager uses ${OPT_DIR}, but the kubelet uses /srv/flex`)],
    },
    {
      name: 'a working directory that is not the desired one, and takes the drivers along',
      files: { ...HEALTHY, [`${OPT_DIR}/acme~disk/disk`]: program('driver') },
      options: { flexVolumeDir: '/srv/flex' },
      findings: [
        warning('kube-controller-manager does not use /srv/flex'),
        warning('the kubelet does not use /srv/flex'),
      ],
      output: { ...nodeAt('/srv/flex'), '/srv/flex/acme~disk/disk': program('driver') },
    },
    ...['/etc/kubernetes/pki', '/etc/ssl/certs'].map((path) => ({
      name: `an undesired flag that names ${path}, and keeps that volume`,
      files: { ...HEALTHY, [MANIFEST]: withPaths(path, OPT_DIR, OPT_DIR) },
      options: { flexVolumeDir: OPT_DIR },
      findings: [warning(`kube-controller-manager does not use ${OPT_DIR}`)],
      output: HEALTHY,
    })),
    {
      name: 'a blank read-only host, with the lines to put in the config',
      files: BLANK,
      findings: [
        atRisk("`kubeadm init` will time out: the controller manager's volume cannot be created", {
          remedy: new RegExp(`- name: flex-volume-plugin-dir\n +value: ${VAR_DIR}\n[^]*volumePluginDir: `),
        }),
      ],
    },
  ],
  rejected: [
    ...Object.entries({
      '/etc': /holds more than drivers/,
      '/usr/lib': /holds more than drivers/,
      '/etc/kubernetes/manifests': /holds more than drivers/,
      '/usr/flex': /read-only/,
      '/etc/default/kubelet': /not a directory/,
      flex: /not an absolute path/,
      '/srv/my drivers': /holds " "/,
      '/srv/../flex': /holds "\.\."/,
      '/': /root directory/,
    }).map(([flexVolumeDir, message]) => ({
      name: `the desired directory ${flexVolumeDir}`,
      options: { flexVolumeDir },
      error: { code: 'unusable-value' as const, message },
    })),
    ...['/usr/flex', '/srv/flex'].map((flexVolumeDir) => ({
      name: `${flexVolumeDir}, where the installed drivers could not be put or run`,
      files: { ...HEALTHY, [`${OPT_DIR}/a~b/b`]: program('b'), [flexVolumeDir]: DIRECTORY },
      mounts: { ...READ_ONLY_USR, '/srv': 'ext4 rw,noexec' },
      options: { flexVolumeDir },
      error: { code: 'unusable-value' as const, message: /would stop working/ },
    })),
  ],
});
