// The image as a DaemonSet on two real nodes. Booting them is the cost, so the tests share them, and run in order.
import { execFileSync } from 'node:child_process';
import { version } from '../../package.json';
import type { FleetReport } from '../../src/commands/fleet/summary';
import type { Report } from '../../src/commands/report';
import { bootNode, CHECKOUT, CONFIG, destroyAll, eventually, PLUGIN_DIR, resumeControlPlane } from './bed';
import type { Node } from './bed';
import { importImage } from './operator';

const MANIFEST = `kubeadm-patcher fleet manifest --image localhost/kubeadm-patcher:${version}`;
const KUBECTL = 'kubectl --namespace kubeadm-patcher';
const STATE = '/var/lib/kubeadm-patcher';
const DRIVERS = '/opt/drivers';

// An upgrade would point the kubelet away from these drivers. The fix is a flag, so it restarts the kubelet.
const PLANT_FAULT = `
  mkdir -p ${DRIVERS}/example~disk; install -m 755 /dev/null ${DRIVERS}/example~disk/disk
  sed -i 's#^volumePluginDir: .*#volumePluginDir: ${DRIVERS}#' /var/lib/kubelet/config.yaml`;

const PENDING = { rule: 'config-drift', severity: 'warning' };
const LOST = { rule: 'config-drift', severity: 'at-risk' };

let readOnly: Node;
let writable: Node;

const json = async <T>(node: Node, command: string): Promise<T> =>
  JSON.parse((await node.sh(`kubeadm-patcher ${command} -o json`)).stdout);
const status = () => json<FleetReport>(readOnly, 'fleet status');
const findingsOn = (report: FleetReport, { name }: Node) =>
  report.findings.filter(({ nodes }) => nodes.includes(name)).map((each) => ({ ...each, nodes: undefined }));
// `config-drift` lists these tests' edits too. A node publishes its findings without their `settings`.
const preflightOn = async (node: Node) =>
  (await json<Report>(node, 'preflight')).findings.map((each) => ({
    ...each,
    component: undefined,
    settings: undefined,
  }));
const isPinned = async (node: Node) =>
  (await node.must('tr "\\0" " " </proc/$(pgrep -xo kubelet)/cmdline')).includes(
    `--volume-plugin-dir=${DRIVERS}`,
  );
const journalOf = async (node: Node) => (await node.sh(`cat ${STATE}/journal/*`)).stdout;

// The same manifest, but for the time between two looks.
const install = (flags = '') =>
  readOnly.must(
    `${MANIFEST} ${flags} | sed 's/^\\( *\\)- agent$/&\\n\\1- --interval=10s/' | kubectl apply -f -`,
  );

beforeAll(async () => {
  execFileSync('npm', ['run', 'package', '--', 'image'], { cwd: CHECKOUT, stdio: 'pipe' });
  readOnly = await resumeControlPlane({ cpus: 1 });
  [writable] = await Promise.all([bootNode({ usr: 'writable', cpus: 1 }), importImage(readOnly)]);
  await Promise.all([
    writable.must(`kubeadm-patcher post-init -- kubeadm join --config ${CONFIG.join}`),
    importImage(writable),
  ]);
});

afterAll(destroyAll);

test('each node has the findings of its own preflight: a fault where /usr is read-only, none where it is not', async () => {
  const useDefault = `cp /var/lib/kubelet/config.yaml /run/config.yaml; sed -i '/^volumePluginDir:/d' /var/lib/kubelet/config.yaml`;
  await Promise.all([readOnly.must(useDefault), writable.must(useDefault)]);
  const [findings, others] = [await preflightOn(readOnly), await preflightOn(writable)];
  expect(findings).toMatchObject([{ detail: expect.stringContaining('/usr is mounted read-only') }, PENDING]);
  expect(others).toMatchObject([PENDING]);

  await install();
  const report = await eventually(async () => {
    const latest = await status();
    expect(latest.nodes.map(({ time }) => time)).toEqual([expect.any(String), expect.any(String)]);
    return latest;
  });
  // A finding that both nodes have comes first.
  expect(new Set(findingsOn(report, readOnly))).toEqual(new Set(findings));
  expect(findingsOn(report, writable)).toEqual(others);
  // Only the control plane has an etcd, and may read the runtime's version from its Node.
  expect(report.notChecked).toEqual([
    'some flags and gates of etcd 3.5 (known only from reading) on 1 of 2 nodes',
    'the kubelet on disk (a pod cannot run it) on 2 of 2 nodes',
    'the version of containerd (a pod cannot run it) on 1 of 2 nodes',
  ]);

  for (const node of [readOnly, writable])
    await node.must('cp /run/config.yaml /var/lib/kubelet/config.yaml');
  await eventually(async () => expect((await status()).status).toBe('healthy'));
});

test("a worker is judged against the cluster's stored configuration, and is not changed without --repair", async () => {
  await writable.must(PLANT_FAULT);
  const findings = await preflightOn(writable);
  expect(findings).toMatchObject([
    { severity: 'at-risk', message: expect.stringContaining(PLUGIN_DIR) },
    LOST,
  ]);

  await eventually(async () => expect(findingsOn(await status(), writable)).toEqual(findings));
  expect(await journalOf(writable)).toBe('');

  const seenByAgent = '/proc/$(pgrep -xo kubeadm-patcher)/root/host';
  for (const directory of ['/', '/etc', '/opt', '/run', '/usr', '/var/lib']) {
    const { stderr } = await writable.sh(`touch ${seenByAgent}${directory}/written`);
    expect(stderr).toContain('Read-only file system');
  }
});

test('a failure on the first node leaves the second untouched', async () => {
  // No journal can be written where a file is in the way.
  await writable.must(`touch ${STATE}`);
  await install('--repair');
  await eventually(async () =>
    expect((await status()).findings[0]).toMatchObject({
      rule: 'fleet',
      severity: 'error',
      nodes: [writable.name],
    }),
  );

  await writable.must(`rm ${STATE}`);
  await readOnly.must(PLANT_FAULT);
  await eventually(async () =>
    expect(findingsOn(await status(), readOnly)).toMatchObject([{ severity: 'at-risk' }, LOST]),
  );
  // Both agents look several more times.
  await readOnly.must('sleep 30');
  expect([await journalOf(readOnly), await journalOf(writable)]).toEqual(['', '']);
});

test('once cleared, both are mended in turn, though the pod of the first is killed in its transaction', async () => {
  const { remedy = '' } = (await status()).findings[0] ?? {};
  const clear = /`(kubectl .*)`/.exec(remedy)?.[1] ?? 'false';
  const killInTransaction = `
    containers=$(ctr containers list --quiet 'labels."io.kubernetes.container.name"==agent')
    echo watching
    until grep -qs '"started"' ${STATE}/journal/*; do sleep 0.05; done
    for id in $containers; do ctr tasks kill --all --signal KILL $id || true; done`;
  const watches = [readOnly, writable].map((node) => ({ node, job: node.start(killInTransaction) }));
  await eventually(() => watches.every(({ job }) => job.stdout.includes('watching')));
  await readOnly.must(clear);
  const first = await Promise.race(watches.map(({ node, job }) => job.result.then(() => node)));
  for (const { job } of watches) job.abandon();
  const second = first === readOnly ? writable : readOnly;
  expect(await journalOf(first)).toContain('"started"');

  await eventually(async () => expect(await journalOf(second)).toContain('"applied"'));
  const firstEnded = Number(await first.must(`date +%s%3N -r ${STATE}/journal/000001.json`));
  expect(JSON.parse(await journalOf(first))).toMatchObject({ state: 'applied' });
  expect(Date.parse(JSON.parse(await journalOf(second)).time)).toBeGreaterThan(firstEnded);
  expect([await isPinned(first), await isPinned(second)]).toEqual([true, true]);
  await eventually(async () => expect(await status()).toMatchObject({ exitCode: 0, notes: [] }));
});

test('deleting the manifest leaves nothing in the cluster, and the host can still roll back', async () => {
  await readOnly.must(`${MANIFEST} --repair | kubectl delete -f -`);
  const everything = await readOnly.must(
    'kubectl get "$(kubectl api-resources --verbs=list -o name | paste -sd,)" --all-namespaces -o json',
  );
  const mentions: { kind: string }[] = JSON.parse(everything).items.filter((item: { kind: string }) =>
    // A Node lists the images on its disk.
    JSON.stringify(item.kind === 'Node' ? { ...item, status: null } : item).includes('kubeadm-patcher'),
  );
  expect(mentions).toEqual([]);
  expect((await readOnly.sh(`${KUBECTL} get daemonset kubeadm-patcher`)).stderr).toContain('NotFound');

  await writable.must('kubeadm-patcher rollback');
  expect((await json<Report>(writable, 'preflight')).status).toBe('at-risk');
});
