import { bootNode, CONFIG, OLD_VERSION, VERSION } from './bed';
import { expectFixEverywhere, expectStatus, hookIsIdle, KUBELET_CONFIG, MANIFEST } from './operator';
import { storedDirectories, unfixConfigMaps, upgrade } from './operator';

test('with the hook, a plain init succeeds, and so does the plain upgrade of a hand-fixed cluster', async () => {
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
