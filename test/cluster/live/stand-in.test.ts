// The kubelet's stand-in must fail where a kubelet does, or the other tests here prove too little.
import { parse, stringify } from 'yaml';
import { eventually, startControlPlanes, type ControlPlane } from '../bed';
import type { Data } from '../dry-run';
import { expectStatus } from '../operator';

const SCHEDULER = '/etc/kubernetes/manifests/kube-scheduler.yaml';

let node: ControlPlane;
let stock: string;

async function editScheduler(flags: string[], hostPath?: object, readOnly = false) {
  const pod: Data = parse(stock);
  pod.spec.containers[0].command.push(...flags);
  if (hostPath) {
    pod.spec.volumes.push({ name: 'added', hostPath });
    pod.spec.containers[0].volumeMounts.push({ name: 'added', mountPath: '/added', readOnly });
  }
  await node.write(SCHEDULER, stringify(pod));
}

const expectOutput = (script: string, pattern: RegExp) =>
  eventually(async () => expect(await node.must(script)).toMatch(pattern));
const expectInPodLog = (pattern: RegExp) => expectOutput('cat /var/log/pods/*scheduler*/*/*.log', pattern);

beforeAll(async () => {
  [node] = await startControlPlanes({ usr: 'read-only' });
  stock = await node.read(SCHEDULER);
});

test('a stock node passes preflight with no finding', async () => {
  expect(JSON.parse(await expectStatus(node, 0, 'preflight', '-o', 'json')).findings).toEqual([]);
});

test("a container does not see a file of the node's that is not mounted", async () => {
  await editScheduler(['--config=/etc/kubernetes/admin.conf']);

  await expectInPodLog(/^\S+Z stderr F .*open \/etc\/kubernetes\/admin.conf: no such file/m);
});

test('a container writes to a hostPath, unless it is mounted read-only', async () => {
  const write = ['--write-config-to=/added/config.yaml'];
  const hostPath = { path: '/var/lib/added', type: 'DirectoryOrCreate' };

  await editScheduler(write, hostPath, true);
  await expectInPodLog(/open \/added\/config.yaml: read-only file system/);

  await editScheduler(write, hostPath);
  await expectOutput('cat /var/lib/added/config.yaml', /KubeSchedulerConfiguration/);
});

test.each([
  ['DirectoryOrCreate', '/usr/absent', /MountVolume.SetUp failed.*read-only file system/],
  ['Directory', '/var/absent', /MountVolume.SetUp failed.*hostPath type check failed/],
])('a %s at %s keeps the pod from starting', async (type, path, complaint) => {
  await editScheduler([], { path, type });

  await expectOutput('journalctl --unit=kubelet', complaint);
  expect(await node.run('pgrep -x kube-scheduler')).toMatchObject({ status: 1 });
});

test('a regeneration brings back the stock pod, which is restarted when it dies', async () => {
  await node.regenerate();
  await node.settled();
  const pid = await node.must('pgrep -x kube-scheduler');

  await node.must(`kill -KILL ${pid}`);

  await eventually(async () => expect(await node.must('pgrep -x kube-scheduler')).not.toBe(pid));
  expect(await node.read(SCHEDULER)).toBe(stock);
});
