// A host built like Fedora CoreOS, provisioned as docs/hook.md says. One node goes through these in order.
import { dirname } from 'node:path';
import { parse } from 'yaml';
import { onMachine } from '../cluster/bed/job';
import { COMMAND } from '../support/command';
import { bootNode, CHECKOUT, CONFIG, destroyAll, eventually, PLUGIN_DIR, type Node } from './bed';
import { expectFixEverywhere, expectHostIsSound, expectStatus, fetchRelease } from './operator';
import { hookIsIdle, isReadySinceBoot, KUBELET_CONFIG, MANIFEST } from './operator';

let node: Node;

const labelOf = async (path: string) => (await node.must(['stat', '--format=%C', path])).trim();
const policyFor = async (path: string) => (await node.must(['matchpathcon', '-n', path])).trim();

beforeAll(async () => {
  await onMachine(['npm', 'run', 'package', '--', 'sysext'], CHECKOUT);
  // Butane passes `systemd` on to Ignition as it is.
  const butane = parse(await onMachine([process.execPath, COMMAND, 'hook', 'print', '--butane']));
  node = await bootNode({ os: 'ostree', ignition: { ignition: { version: '3.3.0' }, ...butane } });
  await node.must('rm /opt/bin/{node,kubeadm-patcher}');
  await fetchRelease(node, 'kubeadm-patcher', '/opt/bin');
  // As `semanage fcontext` would. By inheritance alone, the directory could not get this type.
  await node.write(
    '/etc/selinux/default/contexts/files/file_contexts.local',
    `${PLUGIN_DIR}(/.*)? system_u:object_r:bin_t:s0\n`,
  );
});
afterAll(destroyAll);

test('the guest is an ostree deployment, and Ignition has enabled the hook', async () => {
  expect(await node.must('ostree admin status')).toMatch(/^\* bed /);
  expect(await node.must('realpath /opt /home')).toBe('/var/opt\n/var/home\n');
  expect((await node.run('mkdir /usr/libexec/kubernetes')).stderr).toContain('Read-only file system');
  expect(await node.must('ostree admin config-diff')).toMatch(/^A +systemd\/system\/kubeadm-patcher.path$/m);
  expect(await node.must('systemctl is-active kubeadm-patcher.path')).toBe('active\n');
  expect(await node.must('sestatus')).toMatch(/Loaded policy name: +default/);
});

test('a plain kubeadm init succeeds, and the node is healthy after a reboot', async () => {
  await node.init(CONFIG.init);
  await hookIsIdle(node);
  await expectFixEverywhere(node);

  await node.reboot();

  await eventually(() => isReadySinceBoot(node));
  await expectFixEverywhere(node);
  await expectHostIsSound(node);
  expect(await node.must('systemctl is-active kubeadm-patcher.path')).toBe('active\n');
});

test("a rewritten file keeps its SELinux label, and what is new gets the policy's", async () => {
  const own = 'system_u:object_r:usr_t:s0';
  const stray = `${MANIFEST}.bak`;
  const dropIns = '/etc/systemd/system/kubelet.service.d';
  await node.must(`
    systemctl stop kubeadm-patcher.path kubelet; rm -rf ${PLUGIN_DIR}
    kubeadm init phase control-plane controller-manager --config ${CONFIG.init}
    sed -i /volumePluginDir/d ${KUBELET_CONFIG}
    cp ${MANIFEST} ${stray}
    chcon ${own} ${MANIFEST} ${KUBELET_CONFIG} ${stray}
    test ! -e ${dropIns}`);
  // A variable that nothing defines, so the repair has to create a drop-in.
  const unit = await node.read('/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf');
  await node.write(
    '/run/systemd/system/kubelet.service.d/10-kubeadm.conf',
    `${unit.trimEnd()} --node-ip=\${KUBELET_NODE_IP}\n`,
  );
  expect(await policyFor(MANIFEST)).not.toBe(own);
  expect(await labelOf(dirname(PLUGIN_DIR))).not.toContain(':bin_t:');

  await expectStatus(node, 0, 'repair', '--cni-bin-dir', `${PLUGIN_DIR}-cni/bin`, '--node-ip', node.address);

  expect(await node.read(MANIFEST)).toContain(PLUGIN_DIR);
  expect([await labelOf(MANIFEST), await labelOf(KUBELET_CONFIG)]).toEqual([own, own]);
  expect(await labelOf(PLUGIN_DIR)).toContain(':bin_t:');
  expect(await node.read(`${dropIns}/80-nodeip.conf`)).toContain(`KUBELET_NODE_IP=${node.address}`);
  expect(await node.must(`restorecon -Rnv ${PLUGIN_DIR}* ${dropIns}`)).toBe('');

  await expectStatus(node, 0, 'rollback');

  expect(await Promise.all([MANIFEST, KUBELET_CONFIG, stray].map(labelOf))).toEqual([own, own, own]);
});

test('merging the system extension leaves /usr with the labels of the policy', async () => {
  await fetchRelease(node, 'kubeadm-patcher.raw', '/var/lib/extensions');
  await node.must('systemd-sysext refresh; /usr/bin/kubeadm-patcher --version');

  for (const path of ['/usr', '/usr/bin', '/usr/lib', '/usr/share', '/usr/bin/kubeadm-patcher'])
    expect([path, await labelOf(path)]).toEqual([path, await policyFor(path)]);
});
