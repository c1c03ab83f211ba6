import { CONFIG, eventually, PLUGIN_DIR, startControlPlanes, type ControlPlane } from '../bed';
import { expectStatus, MANIFEST, manifestDirectories, storedTexts } from '../operator';

// Where the image has its program. Mounted there, a directory of the host's keeps the container from starting.
const PROGRAM = '/bin/kube-controller-manager';

let node: ControlPlane;

const controllerManagerHealth = async () =>
  (await node.run('curl --silent --insecure https://127.0.0.1:10257/healthz')).stdout;

beforeAll(async () => {
  [node] = await startControlPlanes({ usr: 'read-only' });
});

test('a change that leaves the controller manager unhealthy is undone', async () => {
  await node.changeUsr(`mkdir ${PROGRAM}`);
  const before = [await node.read(MANIFEST), await storedTexts(node)];

  const output = await expectStatus(node, 2, 'repair', '--flex-volume-dir', PROGRAM);

  expect(output).toMatch(/does not run with the change: RunContainerError: .*not a directory/);
  expect(output).toContain('Every change was undone.');
  expect([await node.read(MANIFEST), await storedTexts(node)]).toEqual(before);
  expect(await controllerManagerHealth()).toBe('ok');
  expect(await expectStatus(node, 0, 'preflight')).not.toContain('[WARNING');
});

test('a controller manager that is down since kubeadm regenerated it is healthy after one repair', async () => {
  await node.must(`kubeadm init phase control-plane controller-manager --config ${CONFIG.init}`);
  await eventually(async () => (await controllerManagerHealth()) !== 'ok');

  await expectStatus(node, 0, 'repair');

  expect(await controllerManagerHealth()).toBe('ok');
  expect(await manifestDirectories(node)).toEqual([PLUGIN_DIR, PLUGIN_DIR, PLUGIN_DIR]);
});
