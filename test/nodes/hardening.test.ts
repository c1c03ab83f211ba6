// The CIS recipe on a real node. One node goes through these in order.
import { destroyAll, eventually, OLD_VERSION, resumeControlPlane, type Node } from './bed';
import { AUDIT_LOG, POLICY, recipe, storedWith } from '../cluster/recipes';
import { expectStatus, isReadySinceBoot, reportOf } from './operator';

const FILE = '/root/cluster.yaml';
const CHANGED = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];

let node: Node;

beforeAll(async () => {
  node = await resumeControlPlane({ version: OLD_VERSION });
});
afterAll(destroyAll);

const logs = () => node.kubectl('-n', 'kube-system', 'logs', '--tail=1', 'kube-scheduler-node1');

async function expectHardened() {
  for (const name of CHANGED)
    expect(await node.must(`cat /proc/$(pgrep -xn ${name.slice(0, 15)})/cmdline`)).toContain(
      '--profiling=false',
    );
  const configz = await eventually(() => node.kubectl('get', '--raw', '/api/v1/nodes/node1/proxy/configz'));
  expect(JSON.parse(configz).kubeletconfig.tlsCipherSuites).toHaveLength(6);
  const name = `audited-${Date.now()}`;
  await eventually(() => node.kubectl('create', 'namespace', name));
  await eventually(() => node.must(`grep -q '"name":"${name}"' ${AUDIT_LOG}`));
  expect(await eventually(logs)).not.toBe('');
}

test('one apply -f hardens it, and restarts each changed component once', async () => {
  await node.write(POLICY, recipe('audit-policy.yaml'));
  await node.write(FILE, await storedWith(node, 'cis.yaml'));
  await node.must('touch /run/before');
  const since = (await node.must('date +%s')).trim();

  await expectStatus(node, 0, 'apply', '-f', FILE, '--timeout=12m');

  // The kubelet links each container that it starts.
  const started = await node.must("find /var/log/containers -type l -newer /run/before -printf '%f\\n'");
  expect(started.match(/^.*(?=-node1_)/gm)?.sort()).toEqual(CHANGED);
  const starts = await node.must(`journalctl --unit=kubelet --since=@${since} _PID=1 | grep -c Started`);
  expect(starts).toBe('1\n');
  await expectHardened();
  expect((await reportOf(node, 'apply', '-f', FILE)).changes).toEqual([]);
});

test('kubelet-certificate-authority is refused, since the kubelet signs its own certificate', async () => {
  const flag = 'kubelet-certificate-authority=/etc/kubernetes/pki/ca.crt';

  expect(await expectStatus(node, 2, 'set', 'kube-apiserver', flag)).toContain('serverTLSBootstrap=true');
});

test('the settings survive a reboot', async () => {
  await node.reboot();
  await eventually(() => isReadySinceBoot(node));

  await expectHardened();
  await eventually(() => expectStatus(node, 0, 'apply', '-f', FILE, '--restart', '--check'));
});

test('the way that the refusal gives makes the API server verify the kubelet', async () => {
  const set = [
    'set',
    'kube-apiserver',
    'kubelet-certificate-authority=/etc/kubernetes/pki/ca.crt',
    '--timeout=12m',
  ];
  await expectStatus(node, 0, 'set', 'kubelet', 'serverTLSBootstrap=true', '--restart');
  expect(await expectStatus(node, 2, ...set)).toContain('it has no certificate yet');
  await eventually(() =>
    node.must(`kubectl get csr -o name --field-selector spec.signerName=kubernetes.io/kubelet-serving |
      xargs kubectl certificate approve`),
  );
  await eventually(logs);

  await expectStatus(node, 0, ...set);

  expect(await eventually(logs)).not.toBe('');
});
