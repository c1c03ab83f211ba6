// The files that flags name, on two control planes. One cluster goes through these in order.
import { dirname } from 'node:path';
import { stringify } from 'yaml';
import { eventually, startControlPlanes, type ControlPlane } from '../../bed';
import { expectStatus, findingsOf, reportOf } from '../../operator';
import { AUDIT_LOG, POLICY } from '../../recipes';
import { encryptionConfig, KEYS, secretOf } from './keys';

const PKI = '/etc/kubernetes/pki';

let first: ControlPlane, second: ControlPlane;

beforeAll(async () => {
  [first, second] = await startControlPlanes({ count: 2 });
});

const policyFor = (resource: string) =>
  stringify({
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    rules: [{ level: 'Metadata', resources: [{ resources: [resource] }] }],
  });
const pidOf = (node: ControlPlane, program: string) => node.must(`pgrep -x ${program}`);

test('renewed kubeconfigs are reported until their components have read them, and certificates that reload are not', async () => {
  const [apiServer, etcd, scheduler] = await Promise.all(
    ['kube-apiserver', 'etcd', 'kube-scheduler'].map((each) => pidOf(first, each)),
  );
  await first.must('kubeadm certs renew all');

  expect(await findingsOf(first, 'certificates')).toEqual([
    expect.stringMatching(/^warning: kube-controller-manager has yet to read .*controller-manager.conf/),
    expect.stringMatching(/^warning: kube-scheduler has yet to read .*scheduler.conf/),
  ]);
  expect(await expectStatus(first, 0, 'apply')).toContain('Nothing was changed.');

  expect(await expectStatus(first, 0, 'apply', '--restart')).not.toContain('undoes this');

  expect(await pidOf(first, 'kube-scheduler')).not.toBe(scheduler);
  expect([await pidOf(first, 'kube-apiserver'), await pidOf(first, 'etcd')]).toEqual([apiServer, etcd]);
  for (const [port, file] of [
    [6443, 'apiserver'],
    [2379, 'etcd/server'],
  ])
    await eventually(() =>
      first.must(`served=$(openssl s_client -connect 127.0.0.1:${port} </dev/null 2>/dev/null | openssl x509 || true)
        [ "$served" = "$(openssl x509 -in ${PKI}/${file}.crt)" ]`),
    );
  expect((await reportOf(first, 'preflight')).findings).toEqual([]);
  expect(await expectStatus(first, 0, 'apply', '--restart')).toContain('Nothing was changed.');
});

test('an edited audit policy is reported until it is read, and then until the other node has it too', async () => {
  for (const node of [first, second]) await node.write(POLICY, policyFor('pods'));
  await expectStatus(
    first,
    0,
    'set',
    'kube-apiserver',
    `audit-policy-file=${POLICY}`,
    `audit-log-path=${AUDIT_LOG}`,
  );
  await expectStatus(second, 0, 'apply');
  await first.must(`chmod 600 ${POLICY}; echo '# a comment' >>${POLICY}`);
  expect((await reportOf(first, 'preflight')).findings).toEqual([]);

  await first.write(POLICY, policyFor('namespaces'));
  expect(await findingsOf(first, 'component-start')).toEqual([
    `warning: kube-apiserver has yet to read ${POLICY}, which changed after it started`,
  ]);
  await expectStatus(first, 0, 'apply', '--restart');

  await first.kubectl('create', 'namespace', 'audited');
  await eventually(() => first.must(`grep -q '"name":"audited"' ${AUDIT_LOG}`));
  await first.settled();
  expect(await findingsOf(second, 'config-drift')).toEqual([
    'warning: the file of --audit-policy-file is not the same on node1',
  ]);
  await second.write(POLICY, policyFor('namespaces').replaceAll('\n', '\r\n'));
  await expectStatus(second, 0, 'apply', '--restart');
  expect((await reportOf(first, 'preflight')).findings).toEqual([]);
});

test("a node's record does not count once its component has restarted", async () => {
  await second.must('pkill -KILL -x kube-apiserver');

  await eventually(async () =>
    expect((await reportOf(first, 'preflight')).notChecked.join()).toContain(
      `${POLICY} is the same on node2`,
    ),
  );

  await second.settled();
  await expectStatus(second, 0, 'apply');
  await eventually(async () =>
    expect((await reportOf(first, 'preflight')).notChecked.join()).not.toContain(POLICY),
  );
});

test('a component is not restarted into a file that it rejects', async () => {
  const pid = await pidOf(first, 'kube-apiserver');
  await first.write(POLICY, policyFor('namespaces').replace('Metadata', 'Everything'));

  expect(await expectStatus(first, 2, 'apply', '--restart')).toContain('Everything');

  expect(await expectStatus(first, 2, 'rollback')).toContain('Everything');

  expect(await pidOf(first, 'kube-apiserver')).toBe(pid);
  await first.write(POLICY, policyFor('namespaces'));
});

test.each([
  ['a CA that has signed nothing', 'kube-apiserver', 'front-proxy-ca.crt', 'etcd/ca.crt', 'not signed by'],
  ['a key that no API server accepts', 'kube-controller-manager', 'ca.key', 'sa.key', 'will reject'],
])('nor into %s', async (_, component, from, to, cause) => {
  await first.must(`cd ${PKI}; cp ${to} /run/kept; cp ${from} ${to}`);

  const output = await expectStatus(first, 2, 'apply', component, '--restart', '--dry-run');

  await first.must(`cp /run/kept ${PKI}/${to}`);
  expect(output).toContain(cause);
});

test('a restart that fails names the file that no undo brings back', async () => {
  const kubeconfig = '/etc/kubernetes/scheduler.conf';
  await first.must(`sed -i s/:6443/:6444/ ${kubeconfig}`);

  const output = await expectStatus(first, 2, 'apply', 'kube-scheduler', '--restart', '--timeout=5s');

  expect(output).toContain(`${kubeconfig} has changed since kube-scheduler last started`);
  await first.must(`sed -i s/:6444/:6443/ ${kubeconfig}`);
  await expectStatus(first, 0, 'apply', 'kube-scheduler', '--restart');
});

describe('kubelet-certificate-authority', () => {
  const SET = ['set', 'kube-apiserver', `kubelet-certificate-authority=${PKI}/ca.crt`];
  const SERVING = '/var/lib/kubelet/pki/kubelet';
  const serve = async (node: ControlPlane, issuer: string, address = node.address) => {
    await node.must(`pkill -x openssl || true; mkdir -p ${SERVING}/..
      openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 300 -subj /CN=${node.name} ${issuer} \\
        -addext subjectAltName=IP:${address} -keyout ${SERVING}.key -out ${SERVING}.crt`);
    node.start(`exec openssl s_server -quiet -www -accept 10250 -cert ${SERVING}.crt -key ${SERVING}.key`);
    await eventually(() => node.must('curl -sk https://127.0.0.1:10250'));
  };
  const BY_CA = `-CA ${PKI}/ca.crt -CAkey ${PKI}/ca.key`;

  test("is refused while any kubelet's certificate would not verify, with the way that works", async () => {
    await serve(first, '');
    expect(await expectStatus(first, 2, ...SET)).toMatch(
      /has signed its own certificate[^]*serverTLSBootstrap=true/,
    );

    await serve(first, BY_CA);
    expect(await expectStatus(first, 2, ...SET)).toMatch(/node2 cannot be verified \(.*ECONNREFUSED/);
    await serve(second, '');
    expect(await expectStatus(first, 2, ...SET)).toMatch(/node2 cannot be verified \(self.signed/);
    await serve(second, BY_CA, '192.0.2.99');
    expect(await expectStatus(first, 2, ...SET)).toMatch(/node2 cannot be verified \(.*altnames/);
    await expectStatus(first, 0, ...SET, '--force', '--dry-run');
  });

  test('is set once they all do', async () => {
    await serve(second, BY_CA);

    await expectStatus(first, 0, ...SET);
  });
});

test('different keys in the encryption configs are named, and no node begins to write with its own', async () => {
  await first.write(KEYS, encryptionConfig('identity', 'one'), 0o600);
  await second.write(KEYS, encryptionConfig('identity', 'one=other'), 0o600);
  await expectStatus(first, 0, 'set', 'kube-apiserver', `encryption-provider-config=${KEYS}`);
  await first.settled();

  expect(await expectStatus(second, 0, 'apply')).toContain(
    'holds other keys, or another order of them, on node1',
  );

  await second.settled();
  await first.write(KEYS, encryptionConfig('one', 'identity'), 0o600);
  expect(await expectStatus(first, 3, 'preflight')).toContain('will write with a key that node2 cannot read');
  expect(await expectStatus(first, 2, 'apply', '--restart')).toContain('That would happen on node2');
  expect(await expectStatus(first, 2, 'set', 'kube-apiserver', 'v=2')).toContain(
    'That would happen on node2',
  );
});

test('fleet status names the control planes whose keys differ', async () => {
  const account = '/var/run/secrets/kubernetes.io/serviceaccount';
  await first.must('kubeadm-patcher fleet manifest --image example.test/agent:1 | kubectl apply -f -');
  // A result lasts as long as the pod that owns it. These pods never run.
  const pods = await eventually(async () => {
    const { items } = JSON.parse(await first.kubectl('-n', 'kubeadm-patcher', 'get', 'pods', '-o', 'json'));
    expect(items).toHaveLength(2);
    return items;
  });
  const agents = [first, second].map((node, index) =>
    node.start(
      `mkdir -p ${account}; cp ${PKI}/ca.crt ${account}
      kubectl --namespace kubeadm-patcher create token kubeadm-patcher >${account}/token
      mkdir -p /run/host; mount --rbind / /run/host
      exec kubeadm-patcher fleet agent --root /run/host`,
      {
        env: {
          NODE_NAME: node.name,
          POD_NAME: pods[index].metadata.name,
          POD_UID: pods[index].metadata.uid,
          KUBERNETES_SERVICE_HOST: first.address,
          KUBERNETES_SERVICE_PORT: '6443',
        },
      },
    ),
  );

  await eventually(async () => {
    const report = await reportOf(first, 'fleet', 'status');
    expect(report.findings).toContainEqual(
      expect.objectContaining({
        message: `the keys in ${KEYS} differ between the control planes`,
        nodes: ['node1', 'node2'],
      }),
    );
    expect(JSON.stringify(report)).not.toContain(secretOf('one'));
  });

  for (const agent of agents) agent.abandon();
});

test('once one does write with it, that is an error on the other', async () => {
  await expectStatus(first, 3, 'apply', 'kube-apiserver', '--restart', '--force');
  await first.settled();

  expect(await expectStatus(second, 1, 'preflight')).toContain(
    'kube-apiserver cannot read encrypted Secrets: it differs from node1 in the keys of --encryption-provider-config',
  );
});

describe('keys that were written before the start, and are put in place afterwards', () => {
  const DIRECTORY = dirname(KEYS);
  const STAGED = `${DIRECTORY}.new`;

  beforeAll(async () => {
    await second.write(`${STAGED}/config.yaml`, encryptionConfig('identity', 'one'), 0o600);
    await expectStatus(second, 1, 'set', 'kube-apiserver', 'v=1', '--local');
    await second.must(`mv ${DIRECTORY} ${DIRECTORY}.old; mv ${STAGED} ${DIRECTORY}`);
  });

  test('are seen to be unread', async () => {
    expect(await findingsOf(second, 'component-start')).toEqual([
      expect.stringContaining(`kube-apiserver has yet to read ${KEYS}`),
    ]);
  });

  test('stop a restart if the keys that it would drop were never recorded', async () => {
    await second.must('rm /var/lib/kubeadm-patcher/record.json');

    expect(await expectStatus(second, 2, 'apply', '--restart')).toContain('were not recorded');
    await second.must(`mv ${DIRECTORY} ${STAGED}; mv ${DIRECTORY}.old ${DIRECTORY}; mv ${STAGED}/* ${KEYS}`);
    expect(await expectStatus(second, 2, 'apply', '--restart')).toContain('were not recorded');

    await expectStatus(second, 0, 'apply', 'kube-apiserver', '--restart', '--force');
  });
});
