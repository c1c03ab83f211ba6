import { parse } from 'yaml';
import { preflight, rollback, set, unset } from '../../src';
import { manifestOf, PATCHES, writtenNode } from '../adopt/node';
import { run } from '../support/command';
import { encryptionConfig } from '../support/encryption';
import { KUBELET_CONFIG } from '../support/sample-node';

const API_SERVER = 'kube-apiserver';
const POLICY = '/etc/kubernetes/audit/policy.yaml';
const ENCRYPTION = '/etc/kubernetes/enc/config.yaml';
const AUDIT = [`audit-policy-file=${POLICY}`, 'audit-log-path=/var/log/kubernetes/audit.log'];

function operatedNode() {
  const node = writtenNode();
  node.write({ [POLICY]: 'kind: Policy\n', [ENCRYPTION]: encryptionConfig() });
  const container = (name = API_SERVER) => parse(node.read(manifestOf(name))).spec.containers[0];
  return {
    ...node,
    container,
    flag: (name: string, component = API_SERVER) =>
      container(component)
        .command.filter((word) => word.startsWith(`--${name}=`))
        .map((word) => word.slice(name.length + 3)),
    set: (component: string, settings: string[], more = {}) =>
      set({ ...node.options, component, settings, ...more }),
    unset: (component: string, settings: string[], more = {}) =>
      unset({ ...node.options, component, settings, ...more }),
  };
}

test('flags come with their volumes, and one rollback restores every byte', async () => {
  const node = operatedNode();
  const original = node.everything();

  const { status, stdout } = run([
    'set',
    API_SERVER,
    ...node.flags,
    '--',
    ...AUDIT.map((each) => `--${each}`),
  ]);

  expect([status, stdout]).toEqual([0, expect.stringContaining('`kubeadm-patcher rollback 1` undoes this.')]);
  expect(node.container().volumeMounts).toEqual(
    expect.arrayContaining([
      { name: 'etc-kubernetes-audit', mountPath: '/etc/kubernetes/audit', readOnly: true },
      { name: 'var-log-kubernetes', mountPath: '/var/log/kubernetes' },
    ]),
  );
  expect(node.stored().cluster.apiServer.extraVolumes).toHaveLength(2);
  await rollback(node.options);
  expect(node.everything()).toEqual(original);
});

test('--dry-run shows the change, and makes none', async () => {
  const node = operatedNode();
  const original = node.everything();

  expect((await node.set(API_SERVER, AUDIT, { dryRun: true })).diff).toContain(`+    - --${AUDIT[0]}`);
  expect(node.everything()).toEqual(original);
});

test('other hand edits and comments stay, and are not stored', async () => {
  const node = operatedNode();
  node.addFlag(API_SERVER, '--event-ttl=2h # for the auditors');

  const { exitCode } = await node.set(API_SERVER, ['v=2']);

  expect(exitCode).toBe(3);
  expect(node.read(manifestOf(API_SERVER))).toContain('--event-ttl=2h # for the auditors');
  expect(node.stored().cluster.apiServer).toEqual({ extraArgs: [{ name: 'v', value: '2' }] });
});

test('a volume goes with the last flag that needs it, also when a path changes', async () => {
  const node = operatedNode();
  const mounts = () => node.container().volumeMounts.map(({ mountPath }) => mountPath);
  node.write({ '/etc/kubernetes/audit/webhook.conf': 'kind: Config\n' });
  await node.set(API_SERVER, [...AUDIT, 'audit-webhook-config-file=/etc/kubernetes/audit/webhook.conf']);

  await node.unset(API_SERVER, ['audit-webhook-config-file']);
  await node.set(API_SERVER, ['audit-log-path=/var/log/audit-k8s/audit.log']);

  expect(mounts()).toEqual(expect.arrayContaining(['/etc/kubernetes/audit', '/var/log/audit-k8s']));
  expect(mounts()).not.toContain('/var/log/kubernetes');
  expect((await preflight(node.options)).findings).toEqual([]);
});

test('a file that a new file names is mounted too', async () => {
  const node = operatedNode();
  node.write({
    '/etc/admission/config.yaml': 'plugins: [{name: EventRateLimit, path: /etc/limits/events.yaml}]\n',
    '/etc/limits/events.yaml': 'kind: Configuration\n',
  });

  await node.set(API_SERVER, ['admission-control-config-file=/etc/admission/config.yaml']);

  expect(
    node
      .stored()
      .cluster.apiServer.extraVolumes.map(({ hostPath }) => hostPath)
      .sort(),
  ).toEqual(['/etc/admission', '/etc/limits']);
});

test('--volume and --env are stored, and unset takes them away', async () => {
  const node = operatedNode();
  const stock = node.read(manifestOf(API_SERVER));

  await node.set(API_SERVER, ['audit-policy-file=/policy.yaml'], {
    volume: [`${POLICY}:/policy.yaml:ro`],
    env: ['HTTPS_PROXY=http://proxy:3128'],
  });

  expect(node.stored().cluster.apiServer).toMatchObject({
    extraVolumes: [{ hostPath: POLICY, mountPath: '/policy.yaml', readOnly: true, pathType: 'File' }],
    extraEnvs: [{ name: 'HTTPS_PROXY', value: 'http://proxy:3128' }],
  });
  await node.unset(API_SERVER, ['audit-policy-file'], { env: ['HTTPS_PROXY'] });
  expect(node.read(manifestOf(API_SERVER))).toBe(stock);
  expect(node.stored().cluster.apiServer).toEqual({});
});

test.each([
  [
    ['enable-admission-plugins+=AlwaysPullImages'],
    'enable-admission-plugins',
    ['NodeRestriction,AlwaysPullImages'],
  ],
  [['enable-admission-plugins-=NodeRestriction'], 'enable-admission-plugins', ['']],
  [
    ['feature-gates+=WatchList=true,ImageVolume=true', 'feature-gates+=WatchList=false'],
    'feature-gates',
    ['WatchList=false,ImageVolume=true'],
  ],
  [['feature-gates+=WatchList=true', 'feature-gates-=WatchList'], 'feature-gates', []],
  [['api-audiences+=vault'], 'api-audiences', ['https://kubernetes.default.svc.cluster.local,vault']],
  [['oidc-required-claim=a=b', 'oidc-required-claim=c=d'], 'oidc-required-claim', ['a=b', 'c=d']],
  [['event_ttl=2h'], 'event-ttl', ['2h']],
])('%j gives --%s the uses %j', async (settings, name, uses) => {
  const node = operatedNode();
  expect((await node.set(API_SERVER, settings)).findings).toEqual([]);
  expect(node.flag(name)).toEqual(uses);
});

test('an item is added to what is stored, where the node has yet to get that', async () => {
  const node = operatedNode();
  node.configure(
    'apiServer: {extraArgs: [{name: enable-admission-plugins, value: "NodeRestriction,DenyServiceExternalIPs"}]}\n',
  );

  await node.set(API_SERVER, ['enable-admission-plugins+=AlwaysPullImages']);

  expect(node.flag('enable-admission-plugins')).toEqual([
    'NodeRestriction,DenyServiceExternalIPs,AlwaysPullImages',
  ]);
});

test('--local leaves the configuration alone, and a later set shares only what it names', async () => {
  const node = operatedNode();
  await node.set(API_SERVER, ['v=2', 'event-ttl=2h'], { local: true });
  expect(node.stored().cluster.apiServer).toBeUndefined();

  await node.set(API_SERVER, ['v=2']);

  expect(node.stored().cluster.apiServer).toEqual({ extraArgs: [{ name: 'v', value: '2' }] });
  expect(node.patches()).toMatch(/--event-ttl=2h/);
  expect(node.patches()).not.toMatch(/--v=/);

  await node.unset(API_SERVER, ['v'], { local: true });
  expect([node.flag('v'), node.stored().cluster.apiServer.extraArgs.length]).toEqual([[], 1]);
  expect((await preflight(node.options)).exitCode).toBe(0);
});

test('without any configuration, only --local works', async () => {
  const node = operatedNode();
  await expect(node.set(API_SERVER, ['v=2'], { config: undefined })).rejects.toThrow(
    'no stored configuration',
  );

  await node.set(API_SERVER, ['v=2'], { config: undefined, local: true });
  await node.set(API_SERVER, ['event-ttl=2h'], { config: undefined, local: true });

  expect((await preflight(node.options)).findings).toMatchObject([
    { severity: 'warning', location: { file: PATCHES } },
  ]);
});

test("the kubelet's fields get the types that it reads", async () => {
  const node = operatedNode();

  const { findings } = await node.set('kubelet', [
    ...[
      'maxPods=200',
      'serializeImagePulls=false',
      'evictionHard.memory.available=5%',
      'clusterDNS+=10.96.0.11',
    ],
    ...['kubeReserved=cpu=1,memory=1Gi', 'registerWithTaints=[{key: a, effect: NoSchedule}]'],
  ]);

  const expected = {
    maxPods: 200,
    serializeImagePulls: false,
    evictionHard: { 'memory.available': '5%' },
    clusterDNS: ['10.96.0.10', '10.96.0.11'],
    kubeReserved: { cpu: '1', memory: '1Gi' },
    registerWithTaints: [{ key: 'a', effect: 'NoSchedule' }],
  };
  expect(parse(node.read(KUBELET_CONFIG))).toMatchObject(expected);
  expect(node.stored().kubelet).toMatchObject(expected);
  expect(findings).toMatchObject([{ message: expect.stringContaining('other default thresholds are off') }]);
});

test.each([
  [API_SERVER, 'audit-log-maxag=3', /1\.34 has no flag audit-log-maxag\n.*Did you mean audit-log-maxage\?/],
  [API_SERVER, 'cloud-provider=external', /no flag cloud-provider\n.*removed in 1\.33/],
  [API_SERVER, 'feature-gates=WatchLst=true', /no feature gate WatchLst\n.*Did you mean WatchList\?/],
  [API_SERVER, 'feature-gates=SidecarContainers=false', /locked to true/],
  [API_SERVER, 'feature-gates=WatchList', /takes a list such as A=true/],
  [API_SERVER, 'enable-admission-plugins+=AlwaysPullImage', /Did you mean AlwaysPullImages\?/],
  [API_SERVER, 'authorization-mode+=rbac', /Did you mean RBAC\?/],
  [API_SERVER, 'audit-log-maxage=month', /takes a whole number/],
  [API_SERVER, 'event-ttl=2', /takes a duration/],
  [API_SERVER, 'event-ttl+=2h', /is not a list/],
  [API_SERVER, 'event-ttl', /gives no value/],
  [
    API_SERVER,
    'audit-policy-file=/etc/kubernetes/audit/none.yaml',
    /the host has no \/etc\/kubernetes\/audit\/none.yaml/,
  ],
  [API_SERVER, 'audit-policy-file=/etc/kubernetes/none.yaml', /none.yaml|does not exist/],
  [API_SERVER, 'audit-log-path=/var/log/audit.log', /a directory of its own/],
  [API_SERVER, 'audit-log-path=/etc/kubernetes/pki/audit.log', /its mount is read-only/],
  [API_SERVER, 'oidc-client-id=a$$b', /the kubelet would replace/],
  [API_SERVER, 'oidc-client-id=$(HOME)', /the kubelet would replace/],
  [API_SERVER, 'oidc-client-id=a\nb', /a line break/],
  [API_SERVER, 'service-account-issuer=https://new.example', /destructive.*tokens[^]*--force/],
  [API_SERVER, '--v=2', /without its dashes, or after `--`/],
  [API_SERVER, 'etcd-prefix=/other', /destructive/],
  ['kubelet', 'staticPodPath=/etc/other', /does not run the control plane/],
  ['etcd', 'data-dir=/srv/etcd', /never moved or guessed/],
  ['kubelet', 'max-pods=10', /Did you mean maxPods\?/],
  ['kubelet', 'maxPods=many', /takes a whole number/],
  ['kubelet', 'authentication=x', /holds several fields/],
  ['kubelet', 'featureGates.ImageVolum=true', /Did you mean ImageVolume\?/],
  ['apiserver', 'v=2', /there is no component "apiserver"/],
])('%s %j is refused, and nothing changes', (component, setting, message) => {
  const node = operatedNode();
  const original = node.everything();

  const { status, stderr } = run(['set', component, setting, ...node.flags]);

  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(node.everything()).toEqual(original);
});

test('a name that a release is not known to have is only a warning', async () => {
  const node = writtenNode('1.25.3');
  const { findings } = await set({
    ...node.options,
    component: API_SERVER,
    settings: ['event-tl=2h'],
    dryRun: true,
  });
  expect(findings[0]).toMatchObject({ severity: 'warning', remedy: 'Did you mean event-ttl?' });
});

test('a stored encryption config is kept although this node lacks it', async () => {
  const node = operatedNode();
  const stock = node.read(manifestOf(API_SERVER));
  await node.set(API_SERVER, [`encryption-provider-config=${ENCRYPTION}`]);
  node.write({ [manifestOf(API_SERVER)]: stock });

  await expect(node.unset(API_SERVER, ['encryption-provider-config'])).rejects.toThrow('destructive');
});

test.each([
  [['oidc-issuer-url=https://192.0.2.10/dex', 'oidc-client-id=a'], []],
  [['oidc-issuer-url=https://id.example', 'oidc-client-id=$(CLIENT_SECRET)'], ['CLIENT_SECRET=a']],
])('of %j, no flag is shared without the one that it needs', async (settings, env) => {
  const node = operatedNode();
  await node.set(API_SERVER, settings, { env });
  expect(node.stored().cluster.apiServer).toBeUndefined();
});

test('a variable is written as kubeadm writes it', async () => {
  const node = operatedNode();
  await node.set(API_SERVER, [], { env: ['GOMEMLIMIT=4GiB'] });
  expect(node.read(manifestOf(API_SERVER))).toContain(
    '    env:\n    - name: GOMEMLIMIT\n      value: 4GiB\n    image:',
  );
});

test('a setting that breaks the probes gets a warning with the way that works', async () => {
  const { findings } = await operatedNode().set(API_SERVER, ['anonymous-auth=false'], { dryRun: true });
  expect(findings).toMatchObject([
    { severity: 'warning', remedy: expect.stringContaining('anonymous.conditions') },
  ]);
});

test('encryption is turned off by neither unset nor rollback, unless it is named and forced', async () => {
  const node = operatedNode();
  const { transaction } = await node.set(API_SERVER, [`encryption-provider-config=${ENCRYPTION}`]);
  const loss = 'Encrypted Secrets can no longer be read.';

  await expect(node.unset(API_SERVER, ['encryption-provider-config'])).rejects.toThrow(loss);
  await expect(rollback({ ...node.options, id: transaction })).rejects.toThrow(loss);
  await expect(rollback({ ...node.options, force: true })).rejects.toThrow(loss);
  expect(node.flag('encryption-provider-config')).toEqual([ENCRYPTION]);

  await rollback({ ...node.options, id: transaction, force: true });
  expect(node.flag('encryption-provider-config')).toEqual([]);
});
