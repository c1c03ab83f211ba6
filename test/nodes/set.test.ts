// What `set` needs of a real kubelet and a real boot. The rest is in test/cluster/live.
import { parse, stringify } from 'yaml';
import { destroyAll, eventually, OLD_VERSION, resumeControlPlane, type Node } from './bed';
import { expectStatus, isReadySinceBoot, storedTexts } from './operator';

const POLICY = '/etc/kubernetes/audit/policy.yaml';
const AUDIT_LOG = '/var/log/kubernetes/audit.log';

let node: Node;

beforeAll(async () => {
  node = await resumeControlPlane({ version: OLD_VERSION });
});
afterAll(destroyAll);

test("the kubelet's field is shared only with --restart, and a value that it rejects is undone", async () => {
  const before = await storedTexts(node);
  expect(await expectStatus(node, 2, 'set', 'kubelet', 'maxPods=50')).toContain('Pass --restart');
  expect(
    await expectStatus(node, 2, 'set', 'kubelet', 'imageGCHighThresholdPercent=200', '--restart'),
  ).toMatch(/does not run with the change: .*imageGCHighThresholdPercent/);
  expect(await storedTexts(node)).toEqual(before);

  await expectStatus(node, 0, 'set', 'kubelet', 'maxPods=50', '--restart');

  expect(parse((await storedTexts(node)).kubelet).maxPods).toBe(50);
});

test('auditing goes on after a reboot', async () => {
  const rules = [{ level: 'Metadata', resources: [{ resources: ['namespaces'] }] }];
  await node.write(POLICY, stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules }));
  await expectStatus(
    node,
    0,
    'set',
    'kube-apiserver',
    `audit-policy-file=${POLICY}`,
    `audit-log-path=${AUDIT_LOG}`,
  );

  await node.reboot();
  await eventually(() => isReadySinceBoot(node));

  await eventually(() => node.kubectl('create', 'namespace', 'after-reboot'));
  await eventually(() => node.must(`grep -q '"name":"after-reboot"' ${AUDIT_LOG}`));
});
