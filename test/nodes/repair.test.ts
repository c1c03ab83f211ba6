import { bootNode, BUSYBOX_IMAGE, CONFIG, destroyAll, eventually, PLUGIN_DIR, type Node } from './bed';
import { controllerManagerHealth, DEFAULT_DIR, expectStatus, kubeletDirectory } from './operator';
import { storedDirectories } from './operator';

const DRIVER = `#!/bin/sh
case $1 in
  init) echo '{"status": "Success", "capabilities": {"attach": false}}' ;;
  mount) mkdir -p "$2" && echo 'from the driver' >"$2/greeting" && echo '{"status": "Success"}' ;;
  unmount) rm -f "$2/greeting" && echo '{"status": "Success"}' ;;
  *) echo '{"status": "Not supported"}' ;;
esac
`;

const podWithFlexVolume = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'reader' },
  spec: {
    restartPolicy: 'Never',
    automountServiceAccountToken: false,
    volumes: [{ name: 'data', flexVolume: { driver: 'example.test/greeter' } }],
    containers: [
      {
        name: 'reader',
        image: BUSYBOX_IMAGE,
        command: ['cat', '/data/greeting'],
        volumeMounts: [{ name: 'data', mountPath: '/data' }],
      },
    ],
  },
};

// One node goes through these in order, since a boot costs more than most of them.
describe('a real control plane with a read-only /usr', () => {
  let node: Node;
  beforeAll(async () => {
    node = await bootNode();
  });
  afterAll(destroyAll);

  test('before kubeadm has run, preflight predicts the fault', async () => {
    const output = await expectStatus(node, 3, 'preflight');

    expect(output).toContain('`kubeadm init` will time out');
    expect(output).toContain(`value: ${PLUGIN_DIR}`);
  });

  test('a stuck init finishes after repair, and both ConfigMaps get the fix', async () => {
    const init = node.start(['kubeadm', 'init', '--config', CONFIG.init]);
    await eventually(async () => {
      const log = await node.log('kubelet');
      return /MountVolume.SetUp failed.*flexvolume-dir/.test(log) && log.includes('source="api"');
    });

    const diagnosis = await expectStatus(node, 1, 'preflight');
    expect(diagnosis).toContain('its volume flexvolume-dir cannot be created');
    expect(diagnosis).toContain(`path: ${DEFAULT_DIR}`);

    await expectStatus(node, 0, 'repair');
    expect(await init.result).toMatchObject({ status: 0 });
    expect(await controllerManagerHealth(node)).toBe('ok');
    expect(await storedDirectories(node)).toEqual([PLUGIN_DIR, PLUGIN_DIR]);
  });

  test('the kubelet is reported until it is restarted, and then mounts a volume from the new directory', async () => {
    expect(await expectStatus(node, 0, 'preflight')).toContain('systemctl restart kubelet');
    expect(await kubeletDirectory(node)).toBe(`${DEFAULT_DIR}/`);

    await expectStatus(node, 0, 'repair', '--restart');
    expect(await kubeletDirectory(node)).toBe(PLUGIN_DIR);
    expect(await expectStatus(node, 0, 'preflight')).not.toContain('[WARNING');

    await node.write(`${PLUGIN_DIR}/example.test~greeter/greeter`, DRIVER, 0o755);
    await eventually(() => node.apply(podWithFlexVolume));
    await eventually(async () => expect(await node.kubectl('logs', 'reader')).toBe('from the driver\n'));
    await node.kubectl('delete', 'pod', 'reader');
  });

  test('a controller manager that is down and cannot be created with the change either is given up at once, with the reason', async () => {
    // Where the image has its program.
    const program = '/bin/kube-controller-manager';
    await node.changeUsr(`mkdir ${program}`);
    // With a driver to carry along, a read-only directory is refused.
    await node.must(`rm -r ${PLUGIN_DIR}/*`);
    await node.must(`kubeadm init phase control-plane controller-manager --config ${CONFIG.init}`);
    await eventually(async () => (await controllerManagerHealth(node)) !== 'ok');

    const output = await expectStatus(node, 1, 'repair', '--flex-volume-dir', program);

    expect(output).toMatch(/is still not healthy\n +RunContainerError: .*not a directory/);
  });
});
