// How an operator checks a running node, with tools other than ours.
import {
  expectStatus,
  KUBELET_CONFIG,
  manifestDirectories,
  reportOf,
  storedDirectories,
} from '../cluster/operator';
import { CHECKOUT, CONFIG, eventually, PLUGIN_DIR, VERSION, type Node } from './bed';

export * from '../cluster/operator';

export async function kubeletDirectory(node: Node) {
  const configz = await eventually(() =>
    node.kubectl('get', '--raw', `/api/v1/nodes/${node.name}/proxy/configz`),
  );
  return JSON.parse(configz).kubeletconfig.volumePluginDir;
}

export async function controllerManagerHealth(node: Node) {
  return (await node.run('curl --silent --insecure --max-time 10 https://127.0.0.1:10257/healthz')).stdout;
}

/** Leaves the fix in the node's files alone, as mending them by hand during `kubeadm init` does. */
export async function unfixConfigMaps(node: Node) {
  await node.must(['kubeadm', 'init', 'phase', 'upload-config', 'all', '--config', CONFIG.init]);
}

export const upgrade = (node: Node) =>
  node.must(['kubeadm', 'upgrade', 'apply', `v${VERSION}`, '--yes', '--config', CONFIG.upgrade]);

export const hookIsIdle = (node: Node) =>
  eventually(
    async () => (await node.run('systemctl is-active kubeadm-patcher.service')).stdout.trim() === 'inactive',
  );

export async function expectFixEverywhere(node: Node) {
  expect(await manifestDirectories(node)).toEqual([PLUGIN_DIR, PLUGIN_DIR, PLUGIN_DIR]);
  expect(await storedDirectories(node)).toEqual([PLUGIN_DIR, PLUGIN_DIR]);
  expect(await node.read(KUBELET_CONFIG)).toContain(`volumePluginDir: ${PLUGIN_DIR}\n`);
  expect(await kubeletDirectory(node)).toBe(PLUGIN_DIR);
  expect(await controllerManagerHealth(node)).toBe('ok');
  await expectStatus(node, 0, 'preflight');
}

/** Copies a file that `npm run package` has made, and gives its path in the node. */
export async function fetchRelease(node: Node, name: string, to = '/var/tmp') {
  await node.upload(`${CHECKOUT}/release`, [name], to);
  return `${to}/${name}`;
}

export async function importImage(node: Node) {
  await node.must(['ctr', 'images', 'import', await fetchRelease(node, 'kubeadm-patcher.oci.tar')]);
}

/** The Node still says Ready from before a reboot, so its boot id has to be the new one. */
export async function isReadySinceBoot(node: Node) {
  const { status } = JSON.parse(await node.kubectl('get', 'node', node.name, '-o', 'json'));
  return (
    `${status.nodeInfo.bootID}\n` === (await node.read('/proc/sys/kernel/random/boot_id')) &&
    status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True') &&
    (await controllerManagerHealth(node)) === 'ok'
  );
}

/** Silence counts only if the host and its certificates were checked. */
export async function expectHostIsSound(node: Node) {
  const { findings, checked, notChecked } = await reportOf(node, 'preflight');
  expect(findings).toEqual([]);
  // kubeadm's fifteen, the kubelet's self-signed one, and the one that the bed gives the scheduler.
  expect(checked).toContain('17 certificates');
  expect(notChecked).toEqual([expect.stringContaining('etcd 3.5')]);
}
