// `host-setup` and `certificates`, against what a real kubelet does. One node goes through these in order.
import { KUBELET_CONFIG, expectHostIsSound, expectStatus, findingsOf } from './operator';
import { destroyAll, eventually, resumeControlPlane, type Node } from './bed';

let node: Node;

const isKubeletHealthy = async () => (await node.run('curl -sm 5 127.0.0.1:10248/healthz')).stdout === 'ok';
const kubeletSays = (text: string) =>
  eventually(async () => expect(await node.log('kubelet')).toContain(text));

beforeAll(async () => {
  node = await resumeControlPlane();
});
afterAll(destroyAll);

test('a stock node has no finding', () => expectHostIsSound(node));

test('what is reported of the next boot stops the kubelet then, and the remedies cure it', async () => {
  await node.must(`dd if=/dev/zero of=/var/swap bs=1M count=16; chmod 600 /var/swap; mkswap /var/swap
    echo '/var/swap none swap sw' >>/etc/fstab; echo 'protectKernelDefaults: true' >>${KUBELET_CONFIG}
    systemctl disable kubelet`);
  expect(await findingsOf(node, 'host-setup')).toEqual([
    'at-risk: the kubelet will not start after a reboot, which turns on swap by /var/swap',
    expect.stringMatching(/^at-risk: the kubelet will not start after a reboot: `protectKernelDefaults`/),
    'at-risk: nothing starts the kubelet at boot',
  ]);

  await node.reboot();

  expect((await node.run('systemctl is-active kubelet')).stdout).toBe('inactive\n');
  await node.must('systemctl enable --now kubelet');
  await kubeletSays('running with swap on is not supported');
  await node.must("swapoff -a; sed -i '/swap/s/^/#/' /etc/fstab");
  await kubeletSays('invalid kernel flag');
  const report = await expectStatus(node, 1, 'preflight', '--offline', '--no-rehearsal');
  await node.write('/etc/sysctl.d/zz-kubelet.conf', report.match(/^ {4}[\w.]+ = \d+\n/gm).join(''));
  await node.must('sysctl --system');
  await eventually(isKubeletHealthy);
  expect(await findingsOf(node, 'host-setup', '--offline')).toEqual([]);
});

test("the remedy for the kubelet's own certificate brings it back, and has it rotate again", async () => {
  const current = '/var/lib/kubelet/pki/kubelet-client-current.pem';
  await eventually(() => node.kubectl('get', '--raw', '/readyz'));
  // The guest has no openssl, so another CA's certificate stands in for an expired one.
  await node.must(`cat /etc/kubernetes/pki/front-proxy-client.{crt,key} >${current}`);
  const report = await expectStatus(node, 1, 'preflight', '--no-rehearsal', '--ignore', 'config-drift');
  expect(report).toContain('kubelet-client-current.pem is not signed by');

  await node.must(report.match(/^ {4}\S.*/gm).join('\n'));
  await eventually(() => node.must(['test', '-e', current]));
  await node.must(/`(kubeadm init phase kubelet-finalize.*?)`/.exec(report)[1]);

  await eventually(isKubeletHealthy);
  expect(await node.read('/etc/kubernetes/kubelet.conf')).toContain(`client-certificate: ${current}`);
  await node.kubectl('--kubeconfig', '/etc/kubernetes/kubelet.conf', 'get', 'node', node.name);
  expect(await findingsOf(node, 'certificates')).toEqual([]);
});
