import { CONFIG, eventually, OLD_VERSION, resumeControlPlane, VERSION } from './bed';
import { expectStatus } from './operator';

const API_SERVER = '/etc/kubernetes/manifests/kube-apiserver.yaml';
const GATE = '--feature-gates=ElasticIndexedJob=true';
const UPGRADE = [
  'post-init',
  '--',
  'kubeadm',
  'upgrade',
  'apply',
  `v${VERSION}`,
  '--yes',
  '--config',
  CONFIG.upgrade,
];

test('settings that 1.34 has removed are named, and under the wrapper the upgrade and the new kubelet succeed', async () => {
  const node = await resumeControlPlane({ version: OLD_VERSION });
  const giveKubelet = (flag: string) =>
    node.must(
      `sed -i 's/ --register-schedulable=[a-z]*//; s/^KUBELET_EXTRA_ARGS="\\?/& ${flag} /' /etc/default/kubelet`,
    );
  await giveKubelet('--register-schedulable=true');
  await node.must(
    `systemctl restart kubelet; sed -i 's/^    - kube-apiserver/&\\n    - ${GATE}/' ${API_SERVER}`,
  );
  await eventually(async () => {
    const pods = await node.kubectl('-n', 'kube-system', 'get', 'pods', '-o', 'yaml');
    expect([pods.includes(GATE), pods.match(/ ready: true/g)?.length]).toEqual([true, 4]);
  });
  await node.must('grep -qz -- --register-schedulable=true /proc/$(pgrep -xn kubelet)/cmdline');
  await node.stage(VERSION);

  const output = await expectStatus(node, 3, 'preflight');
  expect(output).toContain('kube-apiserver 1.34 will not start with the feature gate ElasticIndexedJob=true');
  expect(output).toContain('the kubelet 1.34 will not start with --register-schedulable');

  await giveKubelet('--register-schedulable=false');
  expect(await expectStatus(node, 3, ...UPGRADE)).toMatch(/registerWithTaints[^]*kubeadm was not started/);
  expect(await node.read(API_SERVER)).toContain(`:v${OLD_VERSION}`);

  await giveKubelet('--register-schedulable=true');
  const { status, stdout, stderr } = await node.run(['kubeadm-patcher', ...UPGRADE]);
  expect([status, stdout + stderr]).toEqual([0, expect.stringContaining('SUCCESS!')]);

  await node.install(VERSION, 'kubelet');
  await node.must('systemctl restart kubelet');
  await eventually(async () =>
    expect(await node.kubectl('get', 'node', node.name)).toMatch(new RegExp(` Ready .*v${VERSION}`)),
  );
  await eventually(() => expectStatus(node, 0, 'preflight'));
});
