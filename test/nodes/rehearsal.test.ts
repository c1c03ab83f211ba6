// What a rehearsal needs of a real containerd. One node goes through these in order.
import { stringify } from 'yaml';
import { CONFIG, destroyAll, eventually, OLD_VERSION, resumeControlPlane, VERSION, type Node } from './bed';
import { expectStatus, storedTexts } from './operator';

const API_SERVER = '/etc/kubernetes/manifests/kube-apiserver.yaml';
const POLICY = '/etc/kubernetes/audit/policy.yaml';
const AUDIT_LOG = '/var/log/kubernetes/audit.log';
// A release accepts only the one before it here.
const OUTDATED = 'show-hidden-metrics-for-version';

let node: Node;

const leftovers = () =>
  node.must(
    `ctr -n k8s.io containers ls -q | grep kubeadm-patcher || true
     ctr -n k8s.io snapshots ls | grep kubeadm-patcher || true; ls /run/kubeadm-patcher/rehearsals`,
  );

beforeAll(async () => {
  node = await resumeControlPlane({ version: OLD_VERSION });
  await node.write(
    POLICY,
    stringify({
      apiVersion: 'audit.k8s.io/v1',
      kind: 'Policy',
      rules: [{ level: 'Metadata', resources: [{ resources: ['configmaps'] }] }],
    }),
  );
});
afterAll(destroyAll);

test('a good change is rehearsed and made, and leaves no container', async () => {
  const settings = [`audit-policy-file=${POLICY}`, `audit-log-path=${AUDIT_LOG}`, `${OUTDATED}=1.32`];

  const output = await expectStatus(node, 0, 'set', 'kube-apiserver', ...settings);

  expect(output).toMatch(new RegExp(`Checked: [^:]*a rehearsal of kube-apiserver v${OLD_VERSION}`));
  expect(await leftovers()).toBe('');
});

test('a setting that 1.34 rejects, and that no table knows, stops the wrapper before kubeadm starts', async () => {
  await node.stage(VERSION);
  const before = [await node.read(API_SERVER), await storedTexts(node)];
  await expectStatus(node, 0, 'preflight', '--no-rehearsal');

  const upgrade = ['kubeadm', 'upgrade', 'apply', `v${VERSION}`, '--yes', '--config', CONFIG.upgrade];
  const output = await expectStatus(node, 3, 'post-init', '--', ...upgrade);

  expect(output).toMatch(
    new RegExp(`kube-apiserver v${VERSION} will not start[^]*${OUTDATED}[^]*kubeadm was not started`),
  );
  expect(output).not.toContain('[upgrade');
  expect([await node.read(API_SERVER), await storedTexts(node)]).toEqual(before);
  await node.stage(OLD_VERSION);
});

describe('with the control plane stopped', () => {
  const REHEARSED = 'kube-controller-manager';
  const preflight = ['preflight', '--offline'];

  beforeAll(async () => {
    await eventually(() => node.must(`test -s ${AUDIT_LOG}`));
    await node.must(`systemctl stop kubelet
      for name in kube-scheduler kube-controller kube-apiserver etcd; do pkill -KILL -x $name; done; sleep 3; sync`);
  });

  test("etcd's data and the audit log are untouched, and nothing is dialled", async () => {
    const state = () =>
      node.must(
        `find /var/lib/etcd /var/log/kubernetes -printf '%p %s %T@ %C@\\n' -type f -exec cksum {} \\;`,
      );
    const before = await state();
    // The API server dials etcd there. Our own probes go to other ports.
    node.start([
      ...['node', '-e'],
      "require('net').createServer(() => require('fs').writeFileSync('/run/dialled', '')).listen(2379, () => require('fs').writeFileSync('/run/listening', ''))",
    ]);
    await eventually(() => node.must('test -e /run/listening'));

    const { stdout } = await node.run(['kubeadm-patcher', ...preflight]);

    expect(stdout).toMatch(
      /Checked: [^:]*a rehearsal of etcd \S+ and kube-apiserver\/kube-controller-manager\/kube-scheduler v/,
    );
    expect(await state()).toBe(before);
    expect((await node.run('test -e /run/dialled')).status).toBe(1);
  });

  test('after a kill in the middle, the program ends by itself, and the next run removes the rest', async () => {
    const command = node.start(
      `echo $$ >/run/command.pid; exec kubeadm-patcher ${preflight.join(' ')} >/dev/null 2>&1`,
    );
    // Stopped, the command neither ends its rehearsal nor gives it up.
    const program = await node.must(
      `until pgrep -x ${REHEARSED.slice(0, 15)}; do sleep 0.5; done; kill -STOP $(</run/command.pid)`,
    );
    const pid = program.trim();
    expect((await node.read(`/proc/${pid}/net/dev`)).match(/\S+(?=:)/g)).toEqual(['lo']);
    await eventually(() => node.must(`grep -q ':2811 .* 0A ' /proc/${pid}/net/tcp`));

    // It listens on the real one's port, in its own network. The real one still counts as down.
    const { stdout } = await node.run(['kubeadm-patcher', ...preflight, '--no-rehearsal']);
    expect(stdout).toMatch(
      new RegExp(`Not checked: .*a rehearsal of [^(]*${REHEARSED}[^(]*\\(--no-rehearsal`),
    );

    await node.must(
      `test -d /proc/${pid}; ours=$(</run/command.pid); kill -KILL $(pgrep -P $ours -x ctr) $ours`,
    );
    await command.result;
    await eventually(() => node.must(`! test -d /proc/${pid}`), { timeout: 30 });
    expect(await leftovers()).toContain('kubeadm-patcher-');

    await node.run(['kubeadm-patcher', 'repair', '--offline', '--dry-run']);
    expect(await leftovers()).toBe('');
  });
});
