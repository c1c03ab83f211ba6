import { bootNode, CONFIG, destroyAll, eventually, OLD_VERSION, PLUGIN_DIR, VERSION, type Node } from './bed';
import {
  controllerManagerHealth,
  DEFAULT_DIR,
  expectStatus,
  KUBELET_CONFIG,
  kubeletDirectory,
  MANIFEST,
} from './operator';
import { manifestDirectories, storedDirectories, unfixConfigMaps } from './operator';

afterEach(destroyAll);

const upgrade = (node: Node) =>
  node.must(['kubeadm', 'upgrade', 'apply', `v${VERSION}`, '--yes', '--config', CONFIG.upgrade]);

const hookIsIdle = (node: Node) =>
  eventually(
    async () => (await node.run('systemctl is-active kubeadm-patcher.service')).stdout.trim() === 'inactive',
    { timeout: 120 },
  );

async function expectFixEverywhere(node: Node) {
  expect(await manifestDirectories(node)).toEqual([PLUGIN_DIR, PLUGIN_DIR, PLUGIN_DIR]);
  expect(await storedDirectories(node)).toEqual([PLUGIN_DIR, PLUGIN_DIR]);
  expect(await node.read(KUBELET_CONFIG)).toContain(`volumePluginDir: ${PLUGIN_DIR}\n`);
  expect(await kubeletDirectory(node)).toBe(PLUGIN_DIR);
  expect(await controllerManagerHealth(node)).toBe('ok');
  await expectStatus(node, 0, 'preflight');
}

test('a hand-mended cluster is at risk, and after repair its upgrade keeps every setting', async () => {
  const node = await bootNode({ version: OLD_VERSION });
  await node.init();
  await unfixConfigMaps(node);
  await node.must(`sed -i /volumePluginDir/d ${KUBELET_CONFIG}; systemctl restart kubelet`);
  await node.stage(VERSION);
  const predictedDiff = () => node.must(['kubeadm', 'upgrade', 'diff', `v${VERSION}`]);

  expect(await expectStatus(node, 3, 'preflight')).toContain(`${PLUGIN_DIR}, will be lost`);
  expect(await predictedDiff()).toContain(`+      path: ${DEFAULT_DIR}`);

  await expectStatus(node, 0, 'repair', '--restart');
  expect(await predictedDiff()).not.toContain(DEFAULT_DIR);
  await upgrade(node);

  expect(await node.read(MANIFEST)).toContain(`kube-controller-manager:v${VERSION}`);
  await expectFixEverywhere(node);
});

test('with the hook, a plain init succeeds, and so does the plain upgrade of a hand-mended cluster', async () => {
  const node = await bootNode({ version: OLD_VERSION });
  await expectStatus(node, 0, 'hook', 'install');
  expect(await node.run('systemd-analyze verify /etc/systemd/system/kubeadm-patcher.{path,service}')).toEqual(
    { status: 0, stdout: '', stderr: '' },
  );

  await node.init(CONFIG.init);
  await hookIsIdle(node);
  await expectFixEverywhere(node);

  // A burst of writes would exhaust systemd's default start limit.
  await node.must(
    `for _ in $(seq 12); do touch ${KUBELET_CONFIG} /etc/kubernetes/manifests/.poke; sleep 0.5; done; rm /etc/kubernetes/manifests/.poke`,
  );
  await hookIsIdle(node);
  expect(await node.must('systemctl is-active kubeadm-patcher.path')).toBe('active\n');

  await unfixConfigMaps(node);
  await node.stage(VERSION);
  expect(await storedDirectories(node)).toEqual([undefined, undefined]);
  // The new kubelet is on disk already, and must not be started yet.
  await node.install(VERSION, 'kubelet');
  const kubelet = await node.must('pidof kubelet');
  await upgrade(node);
  await hookIsIdle(node);

  expect(await node.read(MANIFEST)).toContain(`kube-controller-manager:v${VERSION}`);
  expect(await node.must('pidof kubelet')).toBe(kubelet);
  await expectFixEverywhere(node);

  await expectStatus(node, 0, 'hook', 'uninstall');
  expect(
    await node.must(
      'find /etc/systemd -name "kubeadm-patcher*"; systemctl list-units --all --no-legend "kubeadm-patcher*"',
    ),
  ).toBe('');
});
