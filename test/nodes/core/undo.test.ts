import { OLD_VERSION, resumeControlPlane } from '../bed';
import { controllerManagerHealth, expectStatus, MANIFEST, storedTexts } from '../operator';

// Where the image has its program. Mounted there, a directory of the host's keeps the container from starting.
const PROGRAM = '/bin/kube-controller-manager';

test('a change that leaves the controller manager unhealthy is undone', async () => {
  const node = await resumeControlPlane({ version: OLD_VERSION });
  await node.changeUsr(`mkdir ${PROGRAM}`);
  const before = [await node.read(MANIFEST), await storedTexts(node)];

  const output = await expectStatus(node, 2, 'repair', '--flex-volume-dir', PROGRAM);

  expect(output).toMatch(/does not run with the change: RunContainerError: .*not a directory/);
  expect(output).toContain('Every change was undone.');
  expect([await node.read(MANIFEST), await storedTexts(node)]).toEqual(before);
  expect(await controllerManagerHealth(node)).toBe('ok');
  expect(await expectStatus(node, 0, 'preflight')).not.toContain('[WARNING');
});
