// `set`, `unset` and `apply` beside a real API server, judged by what real kubeadm writes from the ConfigMaps.
import { encryptionConfig } from '../support/encryption';
import { parse } from 'yaml';
import { manifestOf, PATCHES, startControlPlane } from './adopt-node';
import type { ControlPlane } from './adopt-node';
import { CONFIG } from './bed';
import { KUBELET_CONFIG, storedTexts } from './operator';

const OWN = '/etc/kubernetes';
const FILES = {
  [`${OWN}/audit/policy.yaml`]: 'apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata}]\n',
  [`${OWN}/oidc/ca.crt`]: 'a certificate\n',
  [`${OWN}/encryption.yaml`]: encryptionConfig(),
  [`${OWN}/scheduler/config.yaml`]: `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: /etc/kubernetes/scheduler.conf}\n`,
};
const AUDIT = [`audit-policy-file=${OWN}/audit/policy.yaml`, 'audit-log-path=/var/log/kubernetes/audit.log'];

let node: ControlPlane;

beforeAll(async () => {
  node = await startControlPlane();
});
beforeEach(() => Promise.all(Object.entries(FILES).map(([path, text]) => node.api.write(path, text))));
afterEach(() => node.reset());

const pathOf = (component: string) => (component === 'kubelet' ? KUBELET_CONFIG : manifestOf(component));

async function run(...args: [string, ...string[]]) {
  const { report } = await node.run(...args);
  expect(report.error).toBeUndefined();
  return report;
}

/** From the ConfigMaps and the patches, as they are now. */
async function kubeadmWrites(component: string) {
  const { kubeadm, kubelet } = await storedTexts(node.api);
  const [init] = (await node.api.read(CONFIG.init)).replace('/etc/kubeadm/patches', PATCHES).split('---\n');
  await node.api.write('/run/stored.yaml', [init, kubeadm, kubelet].join('---\n'));
  const phase = { kubelet: 'kubelet-start', etcd: 'etcd local' }[component] ?? 'control-plane all';
  return node.api.must(`
    rm -rf /run/written; mkdir -p /run/written ${PATCHES}
    KUBEADM_INIT_DRYRUN_DIR=/run/written kubeadm init phase ${phase} --dry-run --config /run/stored.yaml >/dev/null
    cat /run/written/${component === 'kubelet' ? 'config' : component}.yaml`);
}

test.each([
  ['audit logging', 'kube-apiserver', [...AUDIT, 'audit-log-maxage=30']],
  [
    'OIDC',
    'kube-apiserver',
    [
      ...['oidc-issuer-url=https://id.example', 'oidc-client-id=kubernetes', 'oidc-username-prefix=oidc:'],
      `oidc-ca-file=${OWN}/oidc/ca.crt`,
    ],
  ],
  ['encryption', 'kube-apiserver', [`encryption-provider-config=${OWN}/encryption.yaml`]],
  ['a scheduler config', 'kube-scheduler', [`config=${OWN}/scheduler/config.yaml`]],
  ["the scheduler's metrics", 'kube-scheduler', ['bind-address=0.0.0.0']],
  ["the controller manager's metrics", 'kube-controller-manager', ['bind-address=0.0.0.0']],
  ["etcd's metrics", 'etcd', ['listen-metrics-urls=http://0.0.0.0:2381']],
  ["etcd's quota", 'etcd', ['quota-backend-bytes=8589934592']],
  ['an admission plugin', 'kube-apiserver', ['enable-admission-plugins+=AlwaysPullImages']],
  ['a second issuer', 'kube-apiserver', ['service-account-issuer+=https://old.example']],
  ['the FlexVolume directory', 'kube-controller-manager', ['flex-volume-plugin-dir=/var/lib/drivers']],
  [
    "the kubelet's fields",
    'kubelet',
    ['maxPods=200', 'systemReserved.memory=1Gi', 'featureGates.ImageVolume=true'],
  ],
])(
  'kubeadm writes the bytes that set wrote for %s, and unset restores its own',
  async (_, component, settings) => {
    const stock = await node.api.read(pathOf(component));

    const report = await run('set', component, ...settings);

    expect(report.findings).toEqual([]);
    expect(report.notChecked.join()).not.toContain('dry run');
    expect(await node.patches()).toBe('');
    expect(await node.api.read(pathOf(component))).not.toBe(stock);
    expect(await node.api.read(pathOf(component))).toBe(await kubeadmWrites(component));
    expect((await run('set', component, ...settings)).changes).toEqual([]);

    await run('unset', component, '--force', ...settings.map((each) => each.replace(/\+?=.*/, '')));

    expect(await node.api.read(pathOf(component))).toBe(stock);
    expect(await storedTexts(node.api)).toEqual(node.original);
  },
);

test.each([
  ['--local', 'kube-apiserver', [...AUDIT, '--local', '--env=GOGC=50']],
  ["this node's address", 'kube-scheduler', ['bind-address=192.0.2.1']],
  ['a volume of etcd', 'etcd', ['log-outputs=/var/log/etcd/etcd.log']],
  ['a secret', 'kube-controller-manager', ['--env=CLOUD_PASSWORD=hunter2']],
])('%s stays in a patch, from which kubeadm writes the same', async (_, component, settings) => {
  const address = parse(await node.api.read(CONFIG.init).then((text) => text.split('---')[0]))
    .localAPIEndpoint.advertiseAddress;

  await run('set', component, ...settings.map((each) => each.replace('192.0.2.1', address)));

  expect(await storedTexts(node.api)).toEqual(node.original);
  expect(await node.read(manifestOf(component))).toEqual(parse(await kubeadmWrites(component)));
});

test('set names the control planes that lack the setting, and apply brings it to one', async () => {
  await node.addPeer('node2', 'control-plane');
  const stock = await node.api.read(manifestOf('kube-apiserver'));

  const { adopted, notes } = await run('set', 'kube-apiserver', ...AUDIT);

  expect(adopted[0].reason).toBe('node2 lacks it');
  expect(adopted.flatMap(({ needs = [] }) => needs)).toEqual([expect.stringMatching(/^\/etc\/.*policy/)]);
  expect(notes).toEqual(['Run `kubeadm-patcher apply kube-apiserver` on node2.']);

  await node.api.write(manifestOf('kube-apiserver'), stock);
  await node.api.must(`mv ${OWN}/audit /run/audit`);
  expect((await node.run('apply')).report.error?.message).toContain(
    `the host has no ${OWN}/audit/policy.yaml`,
  );
  expect(await node.api.read(manifestOf('kube-apiserver'))).toBe(stock);

  await node.api.must(`mv /run/audit ${OWN}/audit`);
  expect(await run('apply')).toMatchObject({
    status: 'healthy',
    changes: [{ target: manifestOf('kube-apiserver') }],
  });
  expect(await node.api.read(manifestOf('kube-apiserver'))).toBe(await kubeadmWrites('kube-apiserver'));
});

test('apply leaves a certificate to kubeadm, and names the command', async () => {
  const kubeadm = node.original.kubeadm.replace('apiServer: {}', 'apiServer: {certSANs: [api.example]}');
  await node.store({ ...node.original, kubeadm });

  expect(await run('apply')).toMatchObject({
    changes: [],
    findings: [
      {
        message: expect.stringMatching(/^apiserver.crt lacks api.example,/),
        remedy: expect.stringContaining('kubeadm init phase certs apiserver'),
      },
    ],
  });
});

test('a ConfigMap that may not be written undoes the change', async () => {
  const reader = await node.api.kubeconfig('nobody');
  await node.api.must(`
    kubectl create clusterrole reader --verb=get,list --resource=configmaps,nodes,pods
    kubectl create clusterrolebinding reader --clusterrole=reader --user=nobody`);
  const stock = await node.api.read(manifestOf('kube-scheduler'));

  const { status, report } = await node.run('set', 'kube-scheduler', 'v=4', '--kubeconfig', reader);

  expect([status, report.error?.remedy]).toEqual([2, expect.stringContaining('Every change was undone.')]);
  expect(await node.api.read(manifestOf('kube-scheduler'))).toBe(stock);
});

test('while the API server is down, its manifest is still changed, and the report says that nothing is stored', async () => {
  await node.api.stop();
  const { status, report } = await node.run('set', 'kube-apiserver', 'event-ttl=2h');
  await node.api.serve();

  expect([status, report.notes]).toEqual([4, [expect.stringContaining('is not stored')]]);
  expect(await node.api.read(manifestOf('kube-apiserver'))).toContain('--event-ttl=2h');
  expect((await run('set', 'kube-apiserver', 'event-ttl=2h')).changes).toMatchObject([
    { target: expect.stringContaining('kubeadm-config') },
  ]);
});

test.each([
  ...[
    '',
    'no',
    '0644',
    '1e3',
    'null',
    'a#b',
    'a #b',
    '#a',
    'a: b',
    'a:',
    ' a ',
    'a,b',
    'a=b',
    '-a',
    '- a',
    '*a',
    '&a',
  ],
  ...[
    'a"b',
    "a'b",
    'a\\b',
    '$HOME',
    '%n',
    '`a`',
    '{a: b}',
    '[a]',
    '|',
    'é日本',
    '😀',
    `${'long '.repeat(30)}words`,
  ],
])('the value %j is read back exactly from our manifest and from that of kubeadm', async (value) => {
  await run('set', 'kube-apiserver', `oidc-username-prefix=${value}`, `--env=ODD=${value}`);

  for (const input of [
    await node.api.read(manifestOf('kube-apiserver')),
    await kubeadmWrites('kube-apiserver'),
  ]) {
    const read = await node.api.must('kubectl label --local -f - read=yes -o json', { input });
    const [{ command, env }] = JSON.parse(read).spec.containers;
    expect(command).toContain(`--oidc-username-prefix=${value}`);
    expect(env.map((each) => [each.name, each.value ?? ''])).toEqual([['ODD', value]]);
  }
});
