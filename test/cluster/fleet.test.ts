// Agents against a real API server, with the manifest's own RBAC. Their hosts are copies of the sample node.
import { setTimeout as sleep } from 'node:timers/promises';
import type { FleetReport } from '../../src/commands/fleet/summary';
import { CHECKOUT, destroyAll, eventually, startApiServer, type ApiServer, type Job } from './bed';
import { CONFIG } from './bed/kubeadm-config';
import { ADDRESS } from './bed/sandbox';
import { prometheus } from './bed/tools';

const MANIFEST = 'kubeadm-patcher fleet manifest --image example.test/kubeadm-patcher:1';
const KUBECTL = 'kubectl --namespace kubeadm-patcher';
const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const NAMES = ['a', 'b', 'c'];

let api: ApiServer;
let agents: Job[] = [];

const rootOf = (node: string) => `/run/fleet/${node}/root`;
const status = async (flags = ''): Promise<FleetReport> =>
  JSON.parse((await api.sh(`kubeadm-patcher fleet status -o json ${flags}`)).stdout);
const statuses = async () =>
  Object.fromEntries((await status()).nodes.map((node) => [node.name, node.status]));
const turns = async () => (await api.read('/run/fleet/turns')).split('\n').filter(Boolean);
const firstTurn = () => eventually(async () => (await turns())[0]?.split(' ')[1] ?? false).then(String);
const openGate = () => api.must('touch /run/fleet/gate');
// Long enough for every agent to have tried several times.
const severalRounds = () => sleep(2_500);

/** These hosts have no mount namespace to enter, so this nsenter runs the real repair under --root. */
const nsenter = (node: string) => `#!/bin/bash
  echo "begin ${node}" >>/run/fleet/turns
  until [ -e /run/fleet/gate ]; do kill -0 $PPID || exit; sleep 0.05; done
  until [ "$1" = post-init ]; do shift || exit; done
  kubeadm-patcher "$@" --root ${rootOf(node)} --mountinfo ${rootOf(node)}/proc/1/mountinfo
  echo "end ${node}" >>/run/fleet/turns`;

function startAgent(node: string, ...flags: string[]): Job {
  const job = api.start(
    `PATH=/run/fleet/${node}:$PATH exec kubeadm-patcher fleet agent --root ${rootOf(node)} --interval 500ms ${flags.join(' ')}`,
    {
      env: {
        NODE_NAME: node,
        POD_NAME: `pod-${node}-${agents.length}`,
        POD_UID: `uid-${agents.length}`,
        KUBERNETES_SERVICE_HOST: ADDRESS,
        KUBERNETES_SERVICE_PORT: '6443',
      },
    },
  );
  agents.push(job);
  return job;
}

async function startRepairs(): Promise<Record<string, Job | undefined>> {
  await api.must(`${MANIFEST} --repair | kubectl apply -f -`);
  return Object.fromEntries(NAMES.map((node) => [node, startAgent(node, '--repair')]));
}

beforeAll(async () => {
  api = await startApiServer();
  await api.kubectl('delete', 'node', 'node1');
  const items = NAMES.map((name) => ({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: { id: name } },
  }));
  await api.apply({ apiVersion: 'v1', kind: 'List', items });
  await api.must(`${MANIFEST} | kubectl apply -f -
    mkdir -p ${ACCOUNT}; cp /etc/kubernetes/pki/ca.crt ${ACCOUNT}
    ${KUBECTL} create token kubeadm-patcher >${ACCOUNT}/token`);
});

beforeEach(async () => {
  await api.must(`${KUBECTL} delete leases --all; rm -rf /run/fleet; mkdir /run/fleet; touch /run/fleet/turns
    for node in ${NAMES.join(' ')}; do
      cp -r ${CHECKOUT}/fixtures/coreos-node /run/fleet/$node
      install -D /run/fleet/$node/mountinfo /run/fleet/$node/root/proc/1/mountinfo
      install -D /dev/null /run/fleet/$node/root/opt/bin/kubelet
    done`);
  for (const node of NAMES) await api.write(`/run/fleet/${node}/nsenter`, nsenter(node), 0o755);
});

afterEach(async () => {
  for (const agent of agents) agent.abandon();
  await Promise.all(agents.map(({ result }) => result));
  agents = [];
});

afterAll(destroyAll);

test('with no controller manager, status says that no pod was ever created and points to repair', async () => {
  const { status: exitCode, stdout } = await api.sh('kubeadm-patcher fleet status');

  expect(stdout).toContain('no pod was ever created');
  expect(stdout).toContain('`kubeadm-patcher repair` on a control plane');
  expect(stdout).toContain('On 3 of 3 nodes: a, b, c');
  expect(exitCode).toBe(4);
});

test('an agent publishes its findings, and again when they change', async () => {
  startAgent('a');
  await eventually(async () => expect(await statuses()).toEqual({ a: 'error', b: 'unknown', c: 'unknown' }));
  expect(await status('-l id=a')).toMatchObject({ exitCode: 1, nodes: [{ name: 'a' }] });
  const { stdout: metrics } = await api.sh('kubeadm-patcher fleet status -o prometheus');
  expect(metrics).toContain('findings{source="fleet",node="a",rule="flex-volume-dir",severity="error"} 1');
  await api.must(`${await prometheus()}/promtool check metrics`, { input: metrics });

  await api.must(`kubeadm-patcher repair --root ${rootOf('a')} --mountinfo /run/fleet/a/mountinfo`);
  await eventually(async () => expect((await statuses()).a).toBe('healthy'));
  expect(await turns()).toEqual([]);
});

test("an agent reaches the API at its kubelet's server when the Service is dead", async () => {
  await api.kubeconfig('kubelet', `${rootOf('a')}/etc/kubernetes/kubelet.conf`);
  const env = { NODE_NAME: 'a', POD_NAME: 'a', POD_UID: 'a', KUBERNETES_SERVICE_HOST: ADDRESS };
  agents.push(api.start(`exec kubeadm-patcher fleet agent --root ${rootOf('a')}`, { env }));

  await eventually(async () => expect((await statuses()).a).toBe('error'));
  expect(agents[0]?.stderr).not.toContain('unreachable');
});

test('an agent ends when a new mount hides what it reads, so that it is started afresh', async () => {
  const agent = startAgent('a');
  await eventually(() => agent.stderr.includes('published'));
  await api.must(`echo '990 1 0:99 / /opt rw - ext4 none rw' >>${rootOf('a')}/proc/1/mountinfo`);

  expect(await agent.result).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('mounts have changed'),
  });
});

test('the service account may do nothing but publish and take turns', async () => {
  await api.must(`${MANIFEST} --repair | kubectl apply -f -`);
  const answers = await api.must(`
    for request in 'get secrets' 'patch pods' 'patch daemonsets' 'get configmaps' 'patch nodes' 'delete leases/other' 'delete leases/repair'; do
      ${KUBECTL} auth can-i $request --as system:serviceaccount:kubeadm-patcher:kubeadm-patcher || true
    done`);

  expect(answers.trim().split('\n')).toEqual(['no', 'no', 'no', 'no', 'no', 'no', 'yes']);
});

test("status follows kubectl's conventions", async () => {
  const nobody = await api.kubeconfig('nobody');
  const admin = '/etc/kubernetes/admin.conf';
  const ask = (KUBECONFIG: string, flags = '') =>
    api.sh(`kubeadm-patcher fleet status ${flags}`, { env: { KUBECONFIG } });

  expect(await ask(nobody)).toMatchObject({ status: 4, stdout: expect.stringContaining('Forbidden') });
  expect((await ask(nobody, `--kubeconfig ${admin}`)).stdout).toContain('3 nodes');
  expect((await ask(`/run/absent:${admin}:${nobody}`)).stdout).toContain('3 nodes');
  expect((await ask(`${nobody}:${admin}`)).stdout).toContain('Forbidden');
  expect((await ask(`${nobody}:${admin}`, '--context kubernetes-admin@kubernetes')).stdout).toContain(
    '3 nodes',
  );
  expect(await ask(admin, '--context absent')).toMatchObject({ status: 2 });
  expect(await ask(admin, "-l 'id in'")).toMatchObject({ status: 2 });
  expect(await ask(admin, '-l id=z')).toMatchObject({
    status: 4,
    stdout: expect.stringContaining('no node'),
  });
});

test('the others wait for a killed holder, whose next pod finishes its turn; then they follow one by one', async () => {
  const jobs = await startRepairs();
  const holder = await firstTurn();
  jobs[holder]?.abandon();
  await api.must(
    `${KUBECTL} patch lease repair --type merge -p '{"spec":{"renewTime":"2020-01-01T00:00:00.000000Z"}}'`,
  );
  await severalRounds();
  expect(await turns()).toEqual([`begin ${holder}`]);
  expect((await status()).findings).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining('fell silent'), nodes: [holder] }),
  );

  await openGate();
  startAgent(holder, '--repair');
  await eventually(async () =>
    expect(await statuses()).toEqual({ a: 'healthy', b: 'healthy', c: 'healthy' }),
  );
  const later = (await turns()).slice(1);
  const order = later.filter((line) => line.startsWith('begin')).map((line) => line.slice('begin '.length));
  expect(later).toEqual(order.flatMap((node) => [`begin ${node}`, `end ${node}`]));
  expect([order[0], order.toSorted()]).toEqual([holder, NAMES]);
  expect((await api.sh(`${KUBECTL} get lease repair`)).stderr).toContain('NotFound');
});

test('a holder that is told to stop finishes its turn and gives up the Lease', async () => {
  const jobs = await startRepairs();
  const holder = await firstTurn();
  jobs[holder]?.kill('SIGTERM');
  await openGate();

  expect(await jobs[holder]?.result).toMatchObject({ status: 0 });
  await eventually(async () =>
    expect(await statuses()).toEqual({ a: 'healthy', b: 'healthy', c: 'healthy' }),
  );
});

test('a failure outlasts an outage of the API and a new pod, until the operator clears it', async () => {
  const jobs = await startRepairs();
  const holder = await firstTurn();
  const obstacle = `${rootOf(holder)}/var/lib/kubeadm-patcher`;
  await api.must(`touch ${obstacle}`);
  await api.stop();
  await openGate();
  await eventually(() => jobs[holder]?.stderr.includes('stopping the fleet') === true);
  await api.serve();
  const stopped = await eventually(
    async () => (await status()).findings.find(({ message }) => message.includes('repair failed')) ?? false,
  );
  expect(stopped).toMatchObject({
    severity: 'error',
    nodes: [holder],
    detail: expect.stringContaining('/var/lib/kubeadm-patcher'),
  });

  jobs[holder]?.abandon();
  await api.must(`rm ${obstacle}`);
  startAgent(holder, '--repair');
  await severalRounds();
  expect(await turns()).toEqual([`begin ${holder}`, `end ${holder}`]);

  await api.must(`${KUBECTL} delete lease repair`);
  await eventually(async () =>
    expect(await statuses()).toEqual({ a: 'healthy', b: 'healthy', c: 'healthy' }),
  );
});

describe('under --apply', () => {
  const SCHEDULER = `${rootOf('a')}/etc/kubernetes/manifests/kube-scheduler.yaml`;
  const storeVerbosity = (
    level: number | string,
  ) => `kubectl -n kube-system get configmap kubeadm-config -o yaml |
    sed -E "s/^( *scheduler:).*/\\1 {extraArgs: [{name: v, value: '${level}'}]}/" | kubectl replace -f - >&2`;

  /** Only `apply` runs, and restarts nothing. `afterApply` follows it, before the agent looks again. */
  async function takeTurn(afterApply: string, ending = /this node is fixed\n|stopping the fleet.*/) {
    await api.write(
      '/run/fleet/a/nsenter',
      `#!/bin/bash
      export KUBECONFIG=/etc/kubernetes/admin.conf
      until [[ $1 =~ ^(post-init|apply)$ ]]; do shift || exit; done
      [ $1 = apply ] || exec echo '{"status": "healthy"}'
      kubeadm-patcher \${@/--restart} --root ${rootOf('a')} --mountinfo ${rootOf('a')}/proc/1/mountinfo --kubeconfig $KUBECONFIG
      echo apply >>/run/fleet/turns
      ${afterApply}`,
      0o755,
    );
    await api.must(`for phase in 'control-plane all' 'etcd local'; do kubeadm init phase $phase --config ${CONFIG.init}; done
      rm -r ${rootOf('a')}/etc/kubernetes; cp -r /etc/kubernetes ${rootOf('a')}/etc
      ${storeVerbosity(2)}
      ${MANIFEST} --repair --apply | kubectl apply -f -`);
    const agent = startAgent('a', '--repair', '--apply', '--ignore=flex-volume-dir');
    return eventually(() => ending.exec(agent.stderr)?.[0] ?? false);
  }

  test('a configuration that changes during a turn is applied in that turn', async () => {
    expect(await takeTurn(storeVerbosity(3))).toBe('this node is fixed\n');

    expect(await turns()).toEqual(['apply', 'apply']);
    expect(await api.read(SCHEDULER)).toContain('- --v=3\n');
  });

  test('one that keeps changing stops the fleet', async () => {
    const ending = await takeTurn(storeVerbosity('1$(wc -l </run/fleet/turns)'));

    expect(ending).toContain('changed meanwhile, and this was attempt 4');
    expect(await turns()).toHaveLength(4);
  });

  test('no attempt follows once the Lease has changed hands', async () => {
    const handOver = `${KUBECTL} patch lease repair --type merge -p '{"spec":{"holderIdentity":"b"}}' >&2`;
    await takeTurn(`${storeVerbosity(3)}; ${handOver}`, /trying again/);
    await sleep(6_000);

    expect(await turns()).toEqual(['apply']);
  });

  test('an attempt after which the configuration cannot be read is no success', async () => {
    const ending = await takeTurn(`rm -f ${rootOf('a')}/etc/kubernetes/*.conf`, /.*again\n|is fixed/);

    expect(ending).toContain('could not be read afterwards; trying again');
  });

  test('a change that does not stay stops the fleet, and is not made again', async () => {
    expect(await takeTurn(`sed -i /--v=2/d ${SCHEDULER}`)).toContain('still true that kube-scheduler');

    expect(await turns()).toEqual(['apply']);
  });

  test('a change that the gate refuses is left out, and the rest is applied', async () => {
    await api.must(`kubectl -n kube-system get configmap kubeadm-config -o yaml |
      sed -E 's|^( *apiServer:).*|\\1 {extraArgs: [{name: etcd-prefix, value: /other}]}|' | kubectl replace -f -`);

    await takeTurn('');

    expect(await api.read(SCHEDULER)).toContain('- --v=2\n');
    expect(await api.read(SCHEDULER.replace('scheduler', 'apiserver'))).not.toContain('etcd-prefix');
    await eventually(async () =>
      expect((await status()).nodes[0]).toMatchObject({ name: 'a', status: 'at-risk' }),
    );
    expect((await api.sh('kubeadm-patcher fleet status')).stdout).toContain('--etcd-prefix');
  });
});
