import { execFileSync } from 'node:child_process';
import { version } from '../../package.json';
import { CHECKOUT, destroyAll, eventually, resumeTwoControlPlanes, type Node } from './bed';
import { expectStatus, importImage, patcher } from './operator';

const SCHEDULER = '/etc/kubernetes/manifests/kube-scheduler.yaml';
const CONFIG = '/etc/kubernetes/scheduler/config.yaml';
const CONTENT = `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: /etc/kubernetes/scheduler.conf}
leaderElection: {leaseDuration: 120s, renewDeadline: 100s}\n`;
const JOURNAL = '/var/lib/kubeadm-patcher/journal';

let nodes: [Node, Node];

beforeAll(async () => {
  execFileSync('npm', ['run', 'package', '--', 'image'], { cwd: CHECKOUT, stdio: 'pipe' });
  nodes = await resumeTwoControlPlanes();
  await Promise.all(nodes.map(importImage));
});
afterAll(destroyAll);

const isRunningWith = (node: Node, flag: string) =>
  node.must(`grep -qz -- ${flag} /proc/$(pgrep -xn kube-scheduler)/cmdline`);

/** From its first write to its end, by the node's journal. */
async function lastApply(node: Node) {
  const path = (await node.must(`grep -l '"apply"' ${JOURNAL}/* | tail -1`)).trim();
  const { time, state } = JSON.parse(await node.read(path));
  expect(state).toBe('applied');
  return { start: Date.parse(time), end: Number(await node.must(`date +%s%3N -r ${path}`)) };
}

test('the fleet names a node that lacks a file, and brings it the setting once it has the file', async () => {
  const [first, second] = nodes;
  const stock = await second.read(SCHEDULER);
  await first.write(CONFIG, CONTENT);
  expect(await expectStatus(first, 0, 'set', 'kube-scheduler', `config=${CONFIG}`)).toContain(
    `Those nodes will need ${CONFIG}`,
  );

  await first.must(
    `kubeadm-patcher fleet manifest --image localhost/kubeadm-patcher:${version} --repair --apply | kubectl apply -f -`,
  );

  const stop = await eventually(async () => {
    const [finding] = JSON.parse((await patcher(first, 'fleet', 'status', '-o', 'json')).stdout).findings;
    expect(finding).toMatchObject({ rule: 'fleet', severity: 'error', nodes: ['node2'] });
    return finding;
  });
  expect(JSON.stringify(stop)).toContain(`the host has no ${CONFIG}`);
  expect(await second.read(SCHEDULER)).toBe(stock);

  await second.write(CONFIG, CONTENT);
  await first.must(/`(kubectl .*)`/.exec(stop.remedy)?.[1] ?? 'false');
  await eventually(() => isRunningWith(second, `--config=${CONFIG}`));
  expect(await second.read(SCHEDULER)).toBe(await first.read(SCHEDULER));
});

test('an edit to the ConfigMap reaches both, one after the other', async () => {
  await nodes[0].must(`kubectl -n kube-system get configmap kubeadm-config -o yaml |
    sed 's/^\\( *\\)- name: config$/\\1- name: v\\n\\1  value: "3"\\n&/' | kubectl replace -f -`);

  for (const node of nodes) await eventually(() => isRunningWith(node, '--v=3'));

  const turns = await eventually(() => Promise.all(nodes.map(lastApply)));
  const [earlier, later] = turns.sort((a, b) => a.start - b.start);
  expect(later.start).toBeGreaterThan(earlier.end);
  await eventually(() => expectStatus(nodes[0], 0, 'fleet', 'status'));
});
