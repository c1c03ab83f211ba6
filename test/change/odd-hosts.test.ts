import { execFileSync } from 'node:child_process';
import { linkSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { preflight, repair, rollback } from '../../src';
import { run, runJson } from '../support/command';
import { fixture, readTree, temporaryDirectory } from '../support/files';
import { KUBELET_CONFIG, MANIFEST, mountinfo, sampleNode, STATE_DIR, VAR_DIR } from '../support/sample-node';
import { BROKEN_MANIFEST, busyNode, JOURNAL, STRAY } from './busy-node';

const MANIFESTS = '/etc/kubernetes/manifests';

describe.each([
  ['an absolute link', ''],
  ['a link that climbs', '../'.repeat(20)],
])('%s out of the root stays inside it', (_, prefix) => {
  test.each([
    STATE_DIR,
    JOURNAL,
    `${STATE_DIR}/lock`,
    `${STATE_DIR}/strays`,
    '/var/lib/cni',
    '/etc/containerd',
  ])('at %s', async (path) => {
    const outside = temporaryDirectory({ 'config.toml': 'version = 2\n', '1-00000000.1-0': '' });
    const untouched = readTree(outside);
    const node = busyNode({ [path]: { link: prefix + outside }, [outside]: { directory: true } });
    // The link leads to the host's /tmp, which has to last.
    writeFileSync(node.options.mountinfo, mountinfo({ '/': 'ext4 rw', '/usr': 'ext4 ro' }));
    // Behind the link, containerd has no config, and so another cgroup driver.
    expect((await repair({ ...node.repairOptions, ignore: ['host-setup'] })).exitCode).toBe(0);
    expect(readTree(outside)).toEqual(untouched);
    await rollback(node.options);
    expect(readTree(outside)).toEqual(untouched);
    expect(node.read(STRAY)).toBe(BROKEN_MANIFEST);
  });

  test('at a manifest, which is fixed where it leads and stays a link', async () => {
    const outside = join(
      temporaryDirectory({ pod: BROKEN_MANIFEST.replace('--bind-address', '--outside') }),
      'pod',
    );
    const text = readFileSync(outside, 'utf8');
    const node = sampleNode({ [MANIFEST]: { link: prefix + outside }, [outside]: BROKEN_MANIFEST });
    const original = node.tree();
    expect(JSON.stringify(await repair(node.options))).not.toContain('--outside');
    expect(node.read(outside)).toContain(VAR_DIR);
    expect(node.tree()[MANIFEST]).toBe(original[MANIFEST]);
    await rollback(node.options);
    expect(node.tree()).toEqual(original);
    expect(readFileSync(outside, 'utf8')).toBe(text);
  });

  test('at a directory that became one after the repair', async () => {
    const node = sampleNode();
    await repair(node.options);
    const outside = temporaryDirectory({ 'config.yaml': node.read(KUBELET_CONFIG) });
    const untouched = readTree(outside);
    node.write({ '/var/lib/kubelet': { link: prefix + outside } });
    await rollback({ ...node.options, force: true });
    expect(readTree(outside)).toEqual(untouched);
  });
});

// By the command, since a read that hangs in this process could not be timed out.
describe.each(['a FIFO', 'a link loop', 'a directory'])('%s', (kind) => {
  test.each([
    `${MANIFESTS}/other.yaml`,
    KUBELET_CONFIG,
    '/var/lib/kubelet/kubeadm-flags.env',
    '/etc/default/kubelet',
    '/etc/containerd/config.toml',
    '/etc/systemd/system/kubelet.service.d/20-odd.conf',
    '/etc/cni/net.d/10-odd.conflist',
    '/etc/fstab',
    '/usr/lib/os-release',
    '/etc/kubernetes/admin.conf',
  ])('at %s is left as it is, and the controller manager is fixed', (path) => {
    const node = sampleNode({ [path]: kind === 'a link loop' ? { link: path } : { directory: true } });
    if (kind === 'a FIFO') {
      node.write({ [path]: null });
      execFileSync('mkfifo', [node.root + path]);
    }
    const original = node.tree();
    const { status, report } = runJson(['repair', ...node.flags]);
    expect(report.error).toBeUndefined();
    expect([0, 4]).toContain(status);
    expect(node.read(MANIFEST)).toContain(VAR_DIR);
    expect(node.tree()[path]).toBe(original[path]);
  });
});

test.each(['--config', '--mountinfo', '--kubeconfig'])('a FIFO as %s is not waited for', (flag) => {
  const node = sampleNode();
  const fifo = join(node.directory, 'fifo');
  execFileSync('mkfifo', [fifo]);
  const { status, stdout, stderr } = run(['preflight', ...node.flags, flag, fifo]);
  expect([1, 2]).toContain(status);
  expect(stdout + stderr).toContain(fifo);
});

test('a manifest that is a link to its neighbour still leads to the fixed pod', async () => {
  const node = sampleNode({
    [`${MANIFEST}.v1`]: BROKEN_MANIFEST,
    [MANIFEST]: { link: 'kube-controller-manager.yaml.v1' },
  });
  await repair(node.options);
  expect(node.read(MANIFEST)).toContain(VAR_DIR);
});

test('a stray that is a link is moved as a link', async () => {
  const node = sampleNode({ [STRAY]: { link: 'kube-controller-manager.yaml' } });
  const original = node.tree();
  expect((await repair(node.options)).exitCode).toBe(0);
  expect(node.read(MANIFEST)).toContain(VAR_DIR);
  await rollback(node.options);
  expect(node.tree()).toEqual(original);
});

test("a hard-linked manifest is fixed under the kubelet's name alone", async () => {
  const node = sampleNode();
  for (const name of ['/etc/kubernetes/backup.yaml', STRAY]) linkSync(node.root + MANIFEST, node.root + name);
  const original = node.tree();
  expect((await repair(node.options)).exitCode).toBe(0);
  expect(node.read(MANIFEST)).toContain(VAR_DIR);
  expect(node.read('/etc/kubernetes/backup.yaml')).toBe(BROKEN_MANIFEST);
  await rollback(node.options);
  expect(node.tree()).toEqual(original);
});

test('a root and a manifest may have spaces and accents in their names', async () => {
  const name = `${MANIFESTS}/contrôleur d'été.yaml`;
  const node = busyNode({ [MANIFEST]: null, [STRAY]: null, [name]: BROKEN_MANIFEST });
  const root = join(node.directory, 'disque récupéré $1');
  renameSync(node.root, root);
  const original = readTree(root);
  expect((await repair({ ...node.repairOptions, root })).exitCode).toBe(0);
  expect(readFileSync(root + name, 'utf8')).toContain(VAR_DIR);
  await rollback({ ...node.options, root });
  expect(readTree(root, [STATE_DIR])).toEqual(original);
});

test('under a read-only /etc the manifest is refused with the reason, and the finding still counts', async () => {
  const node = sampleNode({}, { '/': 'ext4 rw', '/usr': 'ext4 ro', '/etc': 'erofs ro' });
  const etc = readTree(`${node.root}/etc`);
  const { exitCode, findings } = await repair(node.options);
  expect(exitCode).toBe(1);
  expect(findings).toContainEqual(
    expect.objectContaining({
      severity: 'unknown',
      message: expect.stringContaining('/etc is mounted read-only'),
    }),
  );
  expect(readTree(`${node.root}/etc`)).toEqual(etc);
  expect((await preflight(node.options)).exitCode).toBe(1);
});

test.each(['\r\n', '\r'])(
  'a mount table whose lines end in %j still shows the read-only /usr',
  async (end) => {
    const node = sampleNode({}, fixture('coreos-node/mountinfo').replaceAll('\n', end));
    expect((await preflight(node.options)).exitCode).toBe(1);
  },
);
