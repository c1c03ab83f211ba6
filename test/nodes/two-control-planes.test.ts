// One cluster goes through these in order, so that they share a join.
import { execFileSync } from 'node:child_process';
import { version } from '../../package.json';
import { bootNode, CHECKOUT, CONFIG, destroyAll, eventually, PLUGIN_DIR, resumeControlPlane } from './bed';
import type { Node } from './bed';
import { awaitSettling } from './bed/settling';
import { controllerManagerHealth, expectStatus, importImage, kubeletDirectory } from './operator';
import { manifestDirectories, patcher } from './operator';

const SCHEDULER = '/etc/kubernetes/manifests/kube-scheduler.yaml';
const SCHEDULER_CONFIG = '/etc/kubernetes/scheduler/config.yaml';
const CONTENT = `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: /etc/kubernetes/scheduler.conf}
leaderElection: {leaseDuration: 120s, renewDeadline: 100s}\n`;
const JOURNAL = '/var/lib/kubeadm-patcher/journal';

let nodes: [Node, Node];

beforeAll(async () => {
  execFileSync('npm', ['run', 'package', '--', 'image'], { cwd: CHECKOUT, stdio: 'pipe' });
  nodes = [await resumeControlPlane({ cpus: 1 }), await bootNode({ cpus: 1 })];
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

test('a second control plane joins under post-init, and both nodes pass preflight', async () => {
  await nodes[0].must(`kubeadm init phase upload-certs --upload-certs --config ${CONFIG.initFixed}`);
  await nodes[1].must(`kubeadm-patcher post-init -- kubeadm join --config ${CONFIG.joinControlPlane}`);
  await Promise.all(nodes.map(awaitSettling));

  await eventually(async () => {
    expect((await nodes[0].kubectl('get', 'nodes')).match(/ Ready +control-plane/g)).toHaveLength(2);
    expect(await Promise.all(nodes.map(controllerManagerHealth))).toEqual(['ok', 'ok']);
  });
  expect(await nodes[1].read('/etc/kubernetes/manifests/etcd.yaml')).toContain(
    '--initial-cluster-state=existing',
  );
  expect(await manifestDirectories(nodes[1])).toEqual([PLUGIN_DIR, PLUGIN_DIR, PLUGIN_DIR]);
  expect(await kubeletDirectory(nodes[1])).toBe(PLUGIN_DIR);
  for (const node of nodes) expect(await expectStatus(node, 0, 'preflight')).not.toContain('[WARNING');
});

test('the fleet names a node that lacks a file, and brings it the setting once it has the file', async () => {
  const [first, second] = nodes;
  const stock = await second.read(SCHEDULER);
  await first.write(SCHEDULER_CONFIG, CONTENT);
  expect(await expectStatus(first, 0, 'set', 'kube-scheduler', `config=${SCHEDULER_CONFIG}`)).toContain(
    `node2 lacks it, and will need ${SCHEDULER_CONFIG}`,
  );

  await first.must(
    `kubeadm-patcher fleet manifest --image localhost/kubeadm-patcher:${version} --repair --apply | kubectl apply -f -`,
  );

  const stop = await eventually(async () => {
    const [finding] = JSON.parse((await patcher(first, 'fleet', 'status', '-o', 'json')).stdout).findings;
    expect(finding).toMatchObject({ rule: 'fleet', severity: 'error', nodes: ['node2'] });
    return finding;
  });
  expect(JSON.stringify(stop)).toContain(`the host has no ${SCHEDULER_CONFIG}`);
  expect(await second.read(SCHEDULER)).toBe(stock);

  await second.write(SCHEDULER_CONFIG, CONTENT);
  await first.must(/`(kubectl .*)`/.exec(stop.remedy)?.[1] ?? 'false');
  await eventually(() => isRunningWith(second, `--config=${SCHEDULER_CONFIG}`));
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
