import { OLD_VERSION, PLUGIN_DIR, resumeControlPlane, VERSION } from '../bed';
import { DEFAULT_DIR, expectFixEverywhere, expectStatus, KUBELET_CONFIG, MANIFEST } from '../operator';
import { unfixConfigMaps, upgrade } from '../operator';

test('a hand-fixed cluster is at risk, and after repair its upgrade keeps every setting', async () => {
  const node = await resumeControlPlane({ version: OLD_VERSION });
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
