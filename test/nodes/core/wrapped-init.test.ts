import { bootNode, CONFIG, PLUGIN_DIR } from '../bed';
import { expectStatus, KUBELET_CONFIG, kubeletDirectory, storedDirectories } from '../operator';

test('wrapped, an unmodified init succeeds on a read-only host, and an upgrade strands no driver', async () => {
  const node = await bootNode();
  const config = await node.read(CONFIG.init);

  const output = await expectStatus(node, 0, 'post-init', '--', 'kubeadm', 'init', '--config', CONFIG.init);

  expect(output).toContain('Your Kubernetes control-plane has initialized successfully!');
  expect(output).toContain('a corrected private copy of its config');
  expect(output).not.toMatch(/restart|Changed:/);
  expect(await node.log('kubelet')).not.toContain('MountVolume.SetUp failed');
  expect(await storedDirectories(node)).toEqual([PLUGIN_DIR, PLUGIN_DIR]);
  expect(await kubeletDirectory(node)).toBe(PLUGIN_DIR);
  expect(await node.read(CONFIG.init)).toBe(config);
  expect(await expectStatus(node, 0, 'preflight')).not.toContain('[WARNING');
  expect(await expectStatus(node, 0, 'post-init')).toContain('Nothing was changed.');

  await node.must(`install -D /dev/null /opt/drivers/a~b/b
    sed -i 's#${PLUGIN_DIR}#/opt/drivers#' ${KUBELET_CONFIG}; systemctl restart kubelet`);
  await expectStatus(node, 0, 'post-init', '--', ...'kubeadm upgrade node phase kubelet-config'.split(' '));
  expect(await node.read(KUBELET_CONFIG)).toContain(PLUGIN_DIR);
  expect(await kubeletDirectory(node)).toBe('/opt/drivers');
});
