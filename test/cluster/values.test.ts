// Values stay text: the real consumer reads back exactly the directory that was asked for, or it is refused.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { parse } from 'yaml';
import { repair } from '../../src';
import { busyNode } from '../change/busy-node';
import { CHECKOUT } from '../support/command';
import { temporaryDirectory } from '../support/files';
import { KUBELET_CONFIG, MANIFEST, sampleNode, WRITABLE } from '../support/sample-node';
import { destroyAll, inMountNamespace } from './bed';
import { fromDebian } from './bed/tools';

const SYSTEMD = '/usr/lib/x86_64-linux-gnu/systemd/libsystemd-shared-252.so';
const ACCEPTED = ['no', '0644', 'a#b', '#a', 'a:b', 'a:', 'a,b', 'a=b', '~@+', '-a', 'é日本'];
const REFUSED = [
  'a"b',
  "a'b",
  '$HOME',
  '$(A)',
  '%n',
  'a b',
  'a #b',
  'a\nb',
  'a\tb',
  'a\\b',
  'a;b',
  '`a`',
  '{a}',
  'a*',
  '../a',
];

afterEach(destroyAll);

/** What systemd's own parser makes of a text. */
function systemdReads(kind: 'env' | 'unit' | 'variable words', text: string) {
  const args = [join(CHECKOUT, 'scripts/fuzz/systemd.py'), SYSTEMD, temporaryDirectory()];
  return JSON.parse(
    execFileSync('python3', args, { input: JSON.stringify([kind, [text]]), encoding: 'utf8' }),
  )[0];
}

describe.each(ACCEPTED)('a directory named %j', (name) => {
  const directory = `/var/lib/${name}`;

  test('reaches the manifest that kubeadm writes, and ours', async () => {
    const node = busyNode();
    await repair({ ...node.options, config: node.config, flexVolumeDir: directory });
    const { stdout, stderr } = await inMountNamespace(
      `kubeadm init phase control-plane controller-manager --config ${node.config} >&2; cat ${MANIFEST}`,
    );
    expect(stderr).not.toMatch(/error/i);
    for (const { spec } of [parse(stdout), parse(node.read(MANIFEST), { version: '1.1' })]) {
      expect(spec.containers[0].command).toContain(`--flex-volume-plugin-dir=${directory}`);
      expect(spec.containers[0].volumeMounts).toContainEqual({
        name: 'flexvolume-dir',
        mountPath: directory,
      });
      expect(spec.volumes).toContainEqual({
        name: 'flexvolume-dir',
        hostPath: { path: directory, type: 'DirectoryOrCreate' },
      });
    }
    expect(parse(node.read(KUBELET_CONFIG), { version: '1.1' }).volumePluginDir).toBe(directory);
  });

  test("reaches systemd, in the kubelet's arguments and in the mount unit", async () => {
    const node = sampleNode(
      { '/etc/default/kubelet': 'KUBELET_EXTRA_ARGS=--v=2 --volume-plugin-dir=/old\n' },
      WRITABLE,
    );
    await repair({ ...node.options, flexVolumeDir: directory, kubeletRootDir: `/data/${name}` });
    const { KUBELET_EXTRA_ARGS } = systemdReads('env', node.read('/etc/default/kubelet'));
    expect(systemdReads('variable words', KUBELET_EXTRA_ARGS)).toEqual([
      '--v=2',
      `--volume-plugin-dir=${directory}`,
    ]);
    expect(systemdReads('unit', node.read('/etc/systemd/system/var-lib-kubelet.mount'))).toContainEqual({
      section: 'Mount',
      key: 'What',
      value: `/data/${name}`,
    });
  });

  test('reaches containerd', async () => {
    const node = sampleNode();
    await repair({ ...node.options, cniBinDir: directory });
    const containerd = join(await fromDebian('containerd', ['containerd']), 'usr/bin/containerd');
    const { stdout } = await inMountNamespace(
      `${containerd} --config ${node.root}/etc/containerd/config.toml config dump`,
    );
    expect(JSON.parse(/^ *bin_dir = (.*)/m.exec(stdout)![1]!)).toBe(directory);
  });
});

test.each([...REFUSED.map((name) => `/var/lib/${name}`), 'no', '0644'])(
  '%j is refused with the reason',
  async (value) => {
    const node = busyNode();
    const original = node.everything();
    for (const option of ['flexVolumeDir', 'cniBinDir', 'cniConfDir', 'cniConfTemplate', 'kubeletRootDir']) {
      await expect(repair({ ...node.repairOptions, [option]: value })).rejects.toMatchObject({
        code: 'unusable-value',
        message: expect.stringMatching(/holds ".+", which|is not an absolute path/),
      });
    }
    expect(node.everything()).toEqual(original);
  },
);

test("an address on an interface with no carrier is the host's own, as it is for the kubelet", async () => {
  const { stdout } =
    await inMountNamespace(`cp -r ${CHECKOUT}/fixtures/coreos-node/root/var/lib/kubelet /var/lib
    ip link add name idle type veth peer name down
    ip address add 198.51.100.7/24 dev idle; ip address add 2001:db8::7/64 dev idle
    for address in 198.51.100.7,2001:db8::7 198.51.100.8; do
      kubeadm-patcher preflight --ignore flex-volume-dir,volatile-state --node-ip $address -o json | grep '"message"' || true
    done`);

  expect(stdout.trim().split('\n')).toEqual([
    expect.stringContaining('is not given the node IP 198.51.100.7,2001:db8::7'),
    expect.stringContaining('is not on this host: 198.51.100.8'),
  ]);
});
