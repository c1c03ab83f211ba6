// An API server that never becomes ready still takes writes.
import { aescbc, encryptionConfig, IDENTITY, kms } from '../../support/encryption';
import { eventually, startControlPlanes, type ControlPlane } from '../bed';
import { expectStatus, patcher, storedTexts } from '../operator';

const MANIFEST = '/etc/kubernetes/manifests/kube-apiserver.yaml';
const KEYS = '/etc/kubernetes/pki/keys.yaml';
const SET = ['set', 'kube-apiserver', `encryption-provider-config=${KEYS}`];
// Nothing listens there, so the readiness check fails.
const DEAD_PLUGIN = kms('/@absent');

let node: ControlPlane;

beforeAll(async () => {
  [node] = await startControlPlanes();
});

test('a key that it has only read with is taken away again', async () => {
  await node.write(KEYS, encryptionConfig([IDENTITY, aescbc(), DEAD_PLUGIN]));

  expect(await expectStatus(node, 2, ...SET, '--timeout=20s')).toContain('Every change was undone.');
});

test('a key that it has written with stays, and is not stored', async () => {
  await node.write(KEYS, encryptionConfig([aescbc(), DEAD_PLUGIN, IDENTITY]));
  const stored = await storedTexts(node);

  const command = patcher(node, ...SET, '--timeout=40s');
  await eventually(
    async () => (await node.run(['pgrep', '-f', `^\\S*kube-apiserver .*${KEYS}`])).status === 0,
  );
  await eventually(() =>
    node.kubectl('create', 'secret', 'generic', 'meanwhile', '--from-literal=word=kept'),
  );

  expect(await command).toMatchObject({ status: 2, output: expect.stringContaining('The change stays') });
  expect(await node.read(MANIFEST)).toContain(KEYS);
  expect(await node.kubectl('get', 'secret', 'meanwhile', '-o=jsonpath={.data.word}')).toBe(btoa('kept'));
  expect(await storedTexts(node)).toEqual(stored);
  expect(await expectStatus(node, 1, 'preflight')).toMatch(
    /kube-apiserver fails its probe: .*readyz answers 500/,
  );
});
