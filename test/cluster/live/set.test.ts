// One control plane goes through these in order.
import { stringify } from 'yaml';
import { CONFIG, eventually, startControlPlanes, VERSION, type ControlPlane } from '../bed';
import { expectStatus, storedTexts } from '../operator';

const API_SERVER = '/etc/kubernetes/manifests/kube-apiserver.yaml';
const SCHEDULER = '/etc/kubernetes/manifests/kube-scheduler.yaml';
const POLICY = '/etc/kubernetes/audit/policy.yaml';
const BAD_POLICY = '/etc/kubernetes/audit/bad.yaml';
const AUDIT_LOG = '/var/log/kubernetes/audit.log';
const ENCRYPTION = '/etc/kubernetes/pki/encryption.yaml';

let node: ControlPlane;

const policy = (level: string) =>
  stringify({
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    rules: [{ level, resources: [{ resources: ['namespaces'] }] }],
  });
const storedVersion = () =>
  node.kubectl(
    '-n',
    'kube-system',
    'get',
    'configmap',
    'kubeadm-config',
    '-o',
    'jsonpath={.metadata.resourceVersion}',
  );

async function expectAuditing(mark: string) {
  await eventually(() => node.kubectl('create', 'namespace', mark));
  await eventually(() => node.must(`grep -q '"name":"${mark}"' ${AUDIT_LOG}`));
}

beforeAll(async () => {
  [node] = await startControlPlanes({ usr: 'read-only' });
  await node.write(POLICY, policy('Metadata'));
  await node.write(BAD_POLICY, policy('Everything'));
});

test("after one set, audit events appear in the host's file", async () => {
  await expectStatus(
    node,
    0,
    'set',
    'kube-apiserver',
    `audit-policy-file=${POLICY}`,
    `audit-log-path=${AUDIT_LOG}`,
  );

  await expectAuditing('after-set');
  expect((await storedTexts(node)).kubeadm).toContain(POLICY);
});

test("unrehearsed, a bad policy is undone without a wait for the timeout, in the API server's own words", async () => {
  const before = [await node.read(API_SERVER), await storedVersion()];

  const start = Date.now();
  const output = await expectStatus(
    node,
    2,
    'set',
    'kube-apiserver',
    `audit-policy-file=${BAD_POLICY}`,
    '--no-rehearsal',
  );

  expect(output).toMatch(/does not run with the change: .*Unsupported value: \\?"Everything/);
  expect(output).toContain('Every change was undone.');
  expect([await node.read(API_SERVER), await storedVersion()]).toEqual(before);
  // The timeout is four minutes.
  expect(Date.now() - start).toBeLessThan(120_000);
});

test('it is undone too when the terminal hangs up meanwhile', async () => {
  const before = [await node.read(API_SERVER), await storedVersion()];

  const output = await node.must(`
    setsid kubeadm-patcher set kube-apiserver audit-policy-file=${BAD_POLICY} --no-rehearsal >/run/set.log 2>&1 & pid=$!
    until grep -q ${BAD_POLICY} ${API_SERVER}; do sleep 0.1; done
    kill -HUP -- -$pid; sleep 0.5; kill -INT -- -$pid
    wait $pid || echo "exit $?"; cat /run/set.log`);

  expect(output).toMatch(/^exit 2\n[^]*finishing first[^]*Everything[^]*Every change was undone\./);
  expect([await node.read(API_SERVER), await storedVersion()]).toEqual(before);
});

test('preflight quotes a component that is down, and unset brings it back', async () => {
  await node.must(`sed -i 's/^    - --leader-elect=true/&\\n    - --tls-min-version=none/' ${SCHEDULER}`);

  await eventually(async () =>
    expect(await expectStatus(node, 1, 'preflight', '--no-rehearsal')).toMatch(
      /kube-scheduler is down: .*unknown tls version/,
    ),
  );
  await expectStatus(node, 0, 'unset', 'kube-scheduler', 'tls-min-version');
});

test('odd values reach the running program exactly', async () => {
  const values = ['a #b', 'a: b', `"'`, '$HOME', 'a\\b', ' é日本 ', '0644', 'no'];
  const variables = values.map((value, index) => `ODD_${index}=${value}`);
  const flags = ['a #b', 'c: d', '$e'].map((value) => `--requestheader-allowed-names=${value}`);

  await expectStatus(
    node,
    0,
    'set',
    'kube-scheduler',
    ...variables.map((each) => `--env=${each}`),
    '--',
    ...flags,
  );

  const seen = async (file: string) =>
    (await node.must(`cat /proc/$(pgrep -xn kube-scheduler)/${file}`)).split('\0');
  expect(await seen('environ')).toEqual(expect.arrayContaining(variables));
  expect(await seen('cmdline')).toEqual(expect.arrayContaining(flags));
});

test('a lone etcd member is restarted', async () => {
  await expectStatus(node, 0, 'set', 'etcd', 'quota-backend-bytes=4294967296');

  expect(await node.must('curl -s http://127.0.0.1:2381/metrics')).toContain(
    'quota_backend_bytes 4.294967296e+09',
  );
});

test('auditing survives a plain upgrade, and the encryption that does not is brought back from the backup', async () => {
  const keys = [{ name: 'first', secret: Buffer.alloc(32, 'k').toString('base64') }];
  const resources = [{ resources: ['secrets'], providers: [{ aescbc: { keys } }, { identity: {} }] }];
  await node.write(
    ENCRYPTION,
    stringify({ apiVersion: 'apiserver.config.k8s.io/v1', kind: 'EncryptionConfiguration', resources }),
  );
  await node.must(
    `sed -i 's#^    - kube-apiserver#&\\n    - --encryption-provider-config=${ENCRYPTION}#' ${API_SERVER}`,
  );
  await eventually(async () => {
    const pods = await node.kubectl('-n', 'kube-system', 'get', 'pods', '-o', 'yaml');
    expect([pods.includes(ENCRYPTION), pods.match(/ ready: true/g)?.length]).toEqual([true, 4]);
  });
  await node.kubectl('create', 'secret', 'generic', 'before', '--from-literal=word=kept');
  const read = () => node.run(['kubectl', 'get', 'secret', 'before', '-o', 'jsonpath={.data.word}']);
  await node.stage(VERSION);
  await node.must(
    `mkdir -p /etc/kubernetes/patches; sed -i 's#^apply:#&\\n  patches: {directory: /etc/kubernetes/patches}#' ${CONFIG.upgrade}`,
  );

  await node.must(['kubeadm', 'upgrade', 'apply', `v${VERSION}`, '--yes', '--config', CONFIG.upgrade]);

  await expectAuditing('after-upgrade');
  expect((await read()).stderr).toContain('identity transformer tried to read encrypted data');

  expect(await expectStatus(node, 3, 'adopt', '--from-backup')).toContain('cannot read encrypted Secrets');
  await expectStatus(node, 0, 'apply');

  expect((await read()).stdout).toBe(btoa('kept'));
});
