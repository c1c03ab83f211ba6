import { chmodSync, existsSync, linkSync, lstatSync } from 'node:fs';
import { preflight, repair, rollback } from '../../src';
import { readTree } from '../support/files';
import { mountinfo, OPT_DIR, sampleNode } from '../support/sample-node';
import { DEFAULTS, DROP_INS, extraArgs, HEALTHY, kubeadm, lines, program, READ_ONLY_USR } from './nodes';
import { atRisk, CONFIG, testRule, warning } from './rule-tester';

const ROOT = '/var/lib/kubelet';
const DATA = '/data/kubelet';
const MOUNT_UNIT = '/etc/systemd/system/var-lib-kubelet.mount';
const options = { kubeletRootDir: DATA };
const disks = mountinfo({ ...READ_ONLY_USR, '/data': 'xfs rw' });
const bound = `${disks}9 2 8:2 /kubelet ${ROOT} rw - xfs none rw\n`;
const SECOND_NAME = '/sysroot/disks/second';
const boundWithTwoNames = `${disks}8 2 8:2 / ${SECOND_NAME} rw - xfs none rw\n${bound.slice(disks.length)}`;
const fstab = (flags: string, source = DATA) => ({ '/etc/fstab': `${source} ${ROOT} none ${flags} 0 0\n` });
const dropIn = {
  [`${DROP_INS}/70-root-dir.conf`]: lines(
    '# Written by kubeadm-patcher.',
    '[Unit]',
    `RequiresMountsFor=${ROOT}`,
  ),
};
const mountUnit = {
  [MOUNT_UNIT]: lines(
    '# Written by kubeadm-patcher.',
    ...['[Unit]', `Description=The kubelet's data, kept in ${DATA}`, `RequiresMountsFor=${DATA}`, ''],
    ...['[Mount]', `What=${DATA}`, `Where=${ROOT}`, 'Type=none', 'Options=bind'],
  ),
};
const joining = (...more: string[]) =>
  kubeadm(
    'v1beta3',
    'JoinConfiguration',
    'nodeRegistration:',
    '  kubeletExtraArgs:',
    `    volume-plugin-dir: ${OPT_DIR}`,
    ...more,
  );
const lostAtReboot = `after a reboot, ${DATA} will not be mounted at ${ROOT}`;
const notAtBoot = warning(`${DATA} is not mounted at ${ROOT} at boot`);

testRule('kubelet-root-dir', {
  base: HEALTHY,
  valid: [
    { name: 'a filesystem of its own', mounts: { ...READ_ONLY_USR, [ROOT]: 'xfs rw' } },
    {
      name: 'the mount of the root onto itself',
      mounts: `${disks}9 2 8:0 ${ROOT} ${ROOT} rw - ext4 none rw\n`,
    },
    { name: 'a bind mount from fstab', files: fstab('bind'), mounts: bound },
    ...[DATA, `${SECOND_NAME}/kubelet`].map((source) => ({
      name: `a bind mount of ${source}, whose filesystem is mounted twice`,
      files: { ...fstab('bind', source), [source]: { directory: true } },
      mounts: boundWithTwoNames,
      options,
    })),
    {
      name: 'a mount unit that the kubelet requires',
      files: { ...mountUnit, ...dropIn },
      mounts: bound,
      options,
    },
    { name: 'a --root-dir that names the default', files: extraArgs(`--root-dir=${ROOT}/`) },
    {
      name: 'a --root-dir that is bound at the default',
      files: { ...extraArgs(`--root-dir=${DATA}`), ...fstab('bind') },
      mounts: bound,
    },
  ],
  invalid: [
    {
      name: 'a mount unit whose source is gone',
      files: { ...mountUnit, ...dropIn },
      findings: [atRisk(`${DATA} is to be mounted at ${ROOT}, but does not exist`)],
    },
    {
      name: 'a config that has changed since it was copied, and is yet to be hidden',
      files: { ...mountUnit, ...dropIn, [`${DATA}/config.yaml`]: 'older' },
      findings: [atRisk(`once ${DATA} is mounted at ${ROOT}, the kubelet will read another config.yaml`)],
    },
    {
      name: "a --root-dir in kubeadm's config that the desired mount replaces",
      files: { ...fstab('bind'), [CONFIG]: joining(`    root-dir: ${DATA}`) },
      mounts: bound,
      options,
      findings: [warning(`--root-dir moves the kubelet's data, but CSI drivers will still look in ${ROOT}`)],
      output: { [CONFIG]: joining() },
    },
    {
      name: 'a bind mount that nothing declares, by the shorter of its names',
      mounts: boundWithTwoNames,
      findings: [atRisk(lostAtReboot)],
    },
    {
      name: "a bare --root-dir, and still finds kubeadm's files through the unit",
      files: { ...extraArgs(`--root-dir ${DATA}`), [`${DATA}/config.yaml`]: 'not: [this' },
      findings: [
        warning(`--root-dir moves the kubelet's data, but CSI drivers will still look in ${ROOT}`, {
          at: `${DEFAULTS}:1`,
        }),
      ],
    },
    {
      name: 'a bind mount made by hand',
      mounts: bound,
      findings: [atRisk(lostAtReboot, { detail: /No mount unit/ })],
    },
    {
      name: 'a mount unit that nothing starts',
      files: mountUnit,
      mounts: bound,
      findings: [atRisk(lostAtReboot, { detail: /Nothing starts/ })],
    },
    {
      name: 'a noauto entry in fstab',
      files: fstab('bind,noauto'),
      mounts: bound,
      findings: [atRisk(lostAtReboot)],
    },
    {
      name: 'a bind mount that a reboot would replace with another',
      files: { ...fstab('bind', '/data/old'), '/data/old/a': '' },
      mounts: bound,
      findings: [atRisk(lostAtReboot, { detail: /fstab mounts \/data\/old/ })],
    },
    {
      name: 'a desired bind mount made by hand, and only adds the units',
      mounts: bound,
      options,
      findings: [notAtBoot],
      output: { ...mountUnit, ...dropIn },
    },
    {
      name: 'a desired noauto entry, and has the kubelet require it',
      files: fstab('bind,noauto'),
      mounts: bound,
      options,
      findings: [notAtBoot],
      output: dropIn,
    },
  ],
  rejected: [
    {
      name: 'a move that would overwrite a key in use',
      files: {
        ...extraArgs(`--root-dir=${DATA} --cert-dir=${DATA}/pki`),
        [`${DATA}/pki/kubelet.key`]: 'live',
        [`${ROOT}/pki/kubelet.key`]: 'stale',
      },
      message: /pki\/kubelet.key differs from/,
    },
    {
      name: 'a target whose disk in fstab is not mounted',
      files: { '/etc/fstab': '/dev/sdb1 /data xfs defaults 0 2\n' },
      message: /\/data is not mounted/,
    },
    {
      name: 'a target whose mount unit has not run',
      files: { '/etc/systemd/system/data.mount': '[Mount]\nWhat=/dev/sdb1\n' },
      message: /\/data is not mounted/,
    },
    {
      name: 'a target inside its source',
      options: { kubeletRootDir: `${ROOT}/new` },
      message: /one inside the other/,
    },
    {
      name: 'a target that links into its source',
      files: { '/data': { link: ROOT } },
      message: /one inside the other/,
    },
    {
      name: 'a target that holds other data',
      files: { [`${DATA}/.notes`]: '' },
      message: /other data, such as .notes/,
    },
    { name: 'a target that is a file', files: { [DATA]: '' }, message: /not a directory/ },
    { name: 'a read-only target', options: { kubeletRootDir: '/usr/kubelet' }, message: /read-only/ },
    { name: 'a target in memory', options: { kubeletRootDir: '/run/kubelet' }, message: /held in memory/ },
    { name: 'a relative target', options: { kubeletRootDir: 'data' }, message: /not an absolute path/ },
    {
      name: 'a move back to the default',
      mounts: bound,
      options: { kubeletRootDir: ROOT },
      message: /already on \/data\/kubelet/,
    },
    { name: 'a second move', files: fstab('bind', '/data/old'), message: /already on \/data\/old/ },
    {
      name: 'a move with a volume mounted beneath',
      mounts: { ...READ_ONLY_USR, [`${ROOT}/pods/a/token`]: 'tmpfs rw' },
      message: /pods\/a\/token is mounted beneath/,
    },
  ].map(({ message, ...rest }) => ({ options, ...rest, error: { code: 'unusable-value', message } })),
});

// These stand apart from the table because a rollback keeps the copy.
describe('moving the root', () => {
  const pods = {
    [`${ROOT}/pki/kubelet.key`]: { text: 'key', mode: 0o600 },
    [`${ROOT}/pki/current.pem`]: { link: `${ROOT}/pki/kubelet.key` },
    [`${ROOT}/pods/a/.hook`]: program('hook'),
  };
  const nodeWith = (files = {}) => {
    const node = sampleNode({ ...HEALTHY, ...pods, ...files });
    const below = (path: string) => readTree(node.root + path);
    return { ...node, below, move: () => repair({ ...node.options, ...options }) };
  };

  test('keeps modes, links and hard links, deletes nothing, and leaves no finding', async () => {
    const node = nodeWith();
    chmodSync(node.root + ROOT, 0o750);
    linkSync(`${node.root}${ROOT}/pods/a/.hook`, `${node.root}${ROOT}/pods/twin`);
    const data = node.below(ROOT);

    expect((await node.move()).findings).toEqual([]);
    expect(node.below(DATA)).toEqual(data);
    expect(node.below(ROOT)).toEqual(data);
    expect(lstatSync(node.root + DATA).mode & 0o777).toBe(0o750);
    expect(lstatSync(`${node.root}${DATA}/pods/twin`).nlink).toBe(2);
    for (const [path, text] of Object.entries({ ...mountUnit, ...dropIn }))
      expect(node.read(path)).toBe(text);
    expect((await preflight(node.options)).findings).toEqual([]);
    expect((await node.move()).changes).toEqual([]);
  });

  test('carries along what the same run fixes', async () => {
    const node = sampleNode();
    await repair({ ...node.options, ...options });
    expect(node.read(`${DATA}/config.yaml`)).toContain(`volumePluginDir: ${ROOT}/volumeplugins\n`);
    expect(readTree(node.root + DATA)).toEqual(readTree(node.root + ROOT));
  });

  test('resumes a copy that was cut short', async () => {
    const node = nodeWith({ [`${DATA}/.kubeadm-patcher-copy`]: 'whole', [`${DATA}/pki/kubelet.key`]: 'k' });
    await node.move();
    expect(node.below(DATA)).toEqual(node.below(ROOT));
  });

  test('replaces a --root-dir, keeps its live data, and fetches what stayed behind', async () => {
    const node = nodeWith({ ...extraArgs(`--v=2 --root-dir=${DATA}`), [`${DATA}/pods/b/live`]: 'live' });
    await node.move();
    expect(node.read(DEFAULTS)).toBe('KUBELET_EXTRA_ARGS="--v=2"\n');
    expect(node.below(`${DATA}/pods`)).toEqual({ '/b': '755', '/b/live': '644 live' });
    expect(node.below(`${DATA}/pki`)).toEqual(node.below(`${ROOT}/pki`));
  });

  test('is rolled back by removing the units, with both trees kept', async () => {
    const node = nodeWith();
    const etc = node.below('/etc');
    await node.move();
    await rollback(node.options);
    expect(node.below('/etc')).toEqual(etc);
    expect(node.below(DATA)).toEqual(node.below(ROOT));
  });

  test('is not rolled back once data has been written in the new place', async () => {
    const node = nodeWith();
    await node.move();
    node.write({ [`${DATA}/pods/new`]: 'new' });
    await expect(rollback(node.options)).rejects.toThrow('would be left behind');
    expect(existsSync(node.root + MOUNT_UNIT)).toBe(true);
  });
});
