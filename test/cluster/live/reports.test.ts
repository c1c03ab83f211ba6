// What an operator reads on real control planes. One cluster goes through these in order.
import { CHECKOUT, destroyAll, eventually, startControlPlanes, type ControlPlane } from '../bed';
import { expectStatus } from '../operator';

const POLICY = '/etc/kubernetes/audit/policy.yaml';

let nodes: ControlPlane[];

beforeAll(async () => {
  nodes = await startControlPlanes({ count: 3 });
  for (const node of nodes)
    await node.must(`install -D ${CHECKOUT}/recipes/audit-policy.yaml ${POLICY}
      install -D {${CHECKOUT}/test/nodes/bed/rootfs,}/etc/containerd/config.toml
      printf '#!/bin/sh\\necho containerd github.com/containerd/containerd v1.7.24\\n' | install /dev/stdin /opt/bin/containerd`);
});
afterAll(destroyAll);

test('a healthy stock node takes two short lines', async () => {
  expect((await nodes[0].run(['kubeadm-patcher', 'preflight'])).stdout).toBe(
    'Kubernetes v1.33.4 (from kubeadm).\nHealthy. Checked: 4 static pods, 15 certificates, drift of the node.\n',
  );
});

test('set says once who lacks the settings, and that they need the policy and not the log', async () => {
  const flags = [`audit-policy-file=${POLICY}`, 'audit-log-path=/var/log/kubernetes/audit.log'];

  const output = await expectStatus(nodes[0], 0, 'set', 'kube-apiserver', ...flags);

  expect(output.match(/lack it/g)).toHaveLength(1);
  expect(output).toContain(`Those nodes will need ${POLICY}.\n`);
  expect(output).toMatch(/waiting for kube-apiserver \(\d+ of 240 s\): \w/);
  expect(output.split('\n').length).toBeLessThan(25);
});

test('rollback names the node that has taken the setting, and the command that it gives takes it away', async () => {
  const [first, second] = nodes;
  await expectStatus(second, 0, 'apply');
  const mirror = ['-n', 'kube-system', 'get', 'pod', 'kube-apiserver-node2', '-o', 'yaml'];
  await eventually(async () => expect(await first.kubectl(...mirror)).toContain(POLICY));

  const output = await expectStatus(first, 0, 'rollback');

  expect(output).toMatch(
    /^node2 still has .*--audit-policy-file.* `kubeadm-patcher apply kube-apiserver` there/m,
  );
  expect(output).not.toContain('node3');
  await first.settled();
  expect(await expectStatus(second, 0, 'apply', 'kube-apiserver')).toContain(`${POLICY} -> not set`);
});
