import { BUSYBOX_IMAGE, destroyAll, eventually, resumeControlPlane, type Node } from './bed';
import { expectStatus } from './operator';

const SECOND_ADDRESS = '192.0.2.99';

const sleeper = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'sleeper' },
  spec: {
    automountServiceAccountToken: false,
    terminationGracePeriodSeconds: 0,
    containers: [{ name: 'sleeper', image: BUSYBOX_IMAGE, command: ['sleep', '1000'] }],
  },
};

// One node goes through these in order, since a boot costs more than most of them.
describe('the other paths, on a real node', () => {
  let node: Node;
  beforeAll(async () => {
    node = await resumeControlPlane();
  });
  afterAll(destroyAll);

  test('after the CNI plugins move, a new pod gets an address and containerd differs in that setting alone', async () => {
    const dump = async () => (await node.must(['containerd', 'config', 'dump'])).split('\n');
    const before = await dump();

    await expectStatus(node, 0, 'repair', '--cni-bin-dir', '/var/lib/cni/bin', '--restart');
    await node.must('mv /opt/cni/bin /opt/cni/gone');

    const after = await dump();
    expect(after).toHaveLength(before.length);
    expect(after.filter((line, index) => line !== before[index]).map((line) => line.trim())).toEqual([
      'bin_dir = "/var/lib/cni/bin"',
    ]);
    await eventually(() => node.apply(sleeper));
    const address = () => node.kubectl('get', 'pod', 'sleeper', '-o', 'jsonpath={.status.podIP}');
    await eventually(async () => expect(await address()).toMatch(/^198\.51\.100\.\d+$/));
    await node.kubectl('delete', 'pod', 'sleeper');
  });

  test('the Node shows a wanted address, also after kubeadm has regenerated the kubelet config', async () => {
    const shown = () =>
      node.kubectl(
        'get',
        'node',
        node.name,
        '-o',
        'jsonpath={.status.addresses[?(@.type=="InternalIP")].address}',
      );
    expect(await expectStatus(node, 2, 'repair', '--node-ip', SECOND_ADDRESS)).toContain(
      'is not on this host',
    );
    await node.must(`ip address add ${SECOND_ADDRESS}/24 dev eth0`);

    await expectStatus(node, 0, 'repair', '--node-ip', SECOND_ADDRESS, '--restart');
    await eventually(async () => expect(await shown()).toBe(SECOND_ADDRESS));

    await node.must('kubeadm upgrade node phase kubelet-config; systemctl restart kubelet');
    await eventually(() =>
      node.must(
        `pgrep --full -- 'kubelet .*--node-ip=${SECOND_ADDRESS}'; curl --fail http://127.0.0.1:10248/healthz`,
      ),
    );
    expect(await shown()).toBe(SECOND_ADDRESS);
    await expectStatus(node, 0, 'preflight', '--node-ip', SECOND_ADDRESS);
  });

  test("the kubelet's root moves only while the kubelet is stopped, and the node comes back Ready", async () => {
    const move = ['repair', '--kubelet-root-dir', '/srv/kubelet', '--restart'];
    const refusal = await expectStatus(node, 2, ...move);
    expect(refusal).toContain('the kubelet is running');
    expect(refusal).toContain('kubectl drain');
    const renewal = () =>
      node.kubectl('-n', 'kube-node-lease', 'get', 'lease', node.name, '-o', 'jsonpath={.spec.renewTime}');
    await node.must('systemctl stop kubelet');
    const lastRenewal = await renewal();

    await expectStatus(node, 0, ...move);

    await eventually(async () => (await renewal()) !== lastRenewal);
    await node.kubectl('wait', '--for=condition=Ready', `node/${node.name}`, '--timeout=60s');
    expect(await node.must('echo new >/var/lib/kubelet/made-later; cat /srv/kubelet/made-later')).toBe(
      'new\n',
    );
    await node.must('systemd-analyze verify /etc/systemd/system/var-lib-kubelet.mount');
    expect(await expectStatus(node, 0, 'preflight')).not.toContain('[WARNING');
    expect(await expectStatus(node, 2, 'rollback', '--force')).toContain('is still mounted');
  });
});
