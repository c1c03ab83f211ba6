import { join } from 'node:path';
import { parse } from 'yaml';
import { run, runJson } from '../support/command';
import { temporaryDirectory } from '../support/files';
import type { Tree } from '../support/files';
import { KUBELET_CONFIG, OPT_DIR, sampleNode } from '../support/sample-node';
import { API_SERVER, edited, ETCD, HEALTHY, healthyConfig, kubeletAt, lines, MANIFESTS } from './nodes';
import { SCHEDULER, stock } from './nodes';
import { withFlags, withVariable, withVolume } from './pod-edits';
import { atRisk, CONFIG, testRule, warning } from './rule-tester';

const KEYS = '/etc/kubernetes/enc/keys.yaml';
const PATCHES = '/etc/kubernetes/patches';
const scheduler = (...flags: string[]) => ({ [SCHEDULER]: withFlags(stock(SCHEDULER), ...flags) });
const editing = (file: string, from: string, to: string) => ({ [file]: edited(stock(file), from, to) });
const storing = (section: string, ...flags: string[]) => {
  const extraArgs = flags.map((flag) => flag.split('=')).map(([name, value]) => ({ name, value }));
  return { [CONFIG]: healthyConfig([`${section}: ${JSON.stringify({ extraArgs })}`]) };
};
const encrypted = {
  [KEYS]: 'kind: EncryptionConfiguration\n',
  [API_SERVER]: withVolume(
    withFlags(stock(API_SERVER), '--audit-log-maxage=30', `--encryption-provider-config=${KEYS}`),
    { name: 'enc', path: '/etc/kubernetes/enc' },
  ),
};
const verbosePatch = {
  [`${PATCHES}/kube-scheduler+json.yaml`]: '- {op: add, path: /spec/containers/0/command/-, value: --v=4}\n',
};
const changes = (subject: string, at: string, detail: RegExp, count = '1 setting') =>
  atRisk(`the next upgrade will change ${count} of ${subject}`, { at, detail });
const pending = (subject: string, detail: RegExp) =>
  warning(`${subject} lacks 1 setting that the next upgrade will bring`, { detail });

testRule('config-drift', {
  base: { ...HEALTHY, [CONFIG]: healthyConfig() },
  valid: [
    { name: 'a node as kubeadm wrote it' },
    {
      name: 'an edit, when there is nothing to compare it with',
      files: { ...scheduler('--v=4'), [CONFIG]: null },
    },
    { name: 'a flag that is stored too', files: { ...scheduler('--v=4'), ...storing('scheduler', 'v=4') } },
    { name: 'a manifest that was rewritten as JSON', files: { [ETCD]: JSON.stringify(parse(stock(ETCD))) } },
    {
      name: 'a flag that moved to args',
      files: editing(SCHEDULER, '    - --leader-elect=true', '    args: ["--leader-elect=true"] # Mine.'),
    },
    { name: 'an equal quantity', files: editing(SCHEDULER, 'cpu: 100m', 'cpu: 0.1') },
    {
      name: "a joined etcd's list of members",
      files: editing(ETCD, 'cluster=node1=', 'cluster=node0=https://192.0.2.9:2380,node1='),
    },
    { name: 'defaults that only the next release changes', options: { kubernetesVersion: '1.35' } },
    {
      name: "a static pod that is not kubeadm's",
      files: {
        [`${MANIFESTS}/vip.yaml`]: lines(
          'apiVersion: v1',
          'kind: Pod',
          'metadata: {name: vip}',
          'spec: {containers: [{name: vip, image: vip}]}',
        ),
      },
    },
  ],
  invalid: [
    {
      name: 'an added flag as an edit',
      files: scheduler('--v=4'),
      findings: [
        {
          ...changes('kube-scheduler', `${SCHEDULER}:18`, /^line 18 +--v: 4 -> not set$/),
          remedy: /^With the same options, `kubeadm-patcher adopt kube-scheduler` stores/,
        },
      ],
    },
    {
      name: 'a removed flag as an edit',
      files: editing(SCHEDULER, '    - --leader-elect=true\n', ''),
      findings: [changes('kube-scheduler', SCHEDULER, /^ +--leader-elect: not set -> true$/)],
    },
    {
      name: 'a changed field as an edit',
      files: editing(ETCD, 'memory: 100Mi', 'memory: 1Gi'),
      findings: [changes('etcd', `${ETCD}:63`, /^line 63 +resources.requests.memory: 1Gi -> 100Mi$/)],
    },
    {
      name: 'a stored flag that the node lacks as pending',
      files: storing('scheduler', 'v=4'),
      findings: [pending('kube-scheduler', /--v: not set -> 4 \(pending\)$/)],
    },
    {
      name: "a stored flag where the node has kubeadm's default as pending",
      files: storing('scheduler', 'leader-elect=false'),
      findings: [pending('kube-scheduler', /^line 17 +--leader-elect: true -> false \(pending\)$/)],
    },
    {
      name: 'two values as a conflict',
      files: { ...scheduler('--v=2'), ...storing('scheduler', 'v=4') },
      findings: [
        {
          ...changes('kube-scheduler', `${SCHEDULER}:18`, /--v: 2 -> 4 \(conflict\)$/),
          remedy: /adopt kube-scheduler[^]*writes the stored value/,
        },
      ],
    },
    {
      name: 'a repeated flag in another order, since the first issuer signs',
      files: {
        ...editing(
          API_SERVER,
          'issuer=https://kubernetes.default.svc.cluster.local',
          'issuer=https://b\n    - --service-account-issuer=https://a',
        ),
        ...storing('apiServer', 'service-account-issuer=https://a', 'service-account-issuer=https://b'),
      },
      findings: [changes('kube-apiserver', API_SERVER, /https:\/\/b https:\/\/a -> https:\/\/a https:\/\/b/)],
    },
    {
      name: "the kubelet's edit and its pending field together",
      files: {
        [KUBELET_CONFIG]: `maxPods: 200\n${kubeletAt(OPT_DIR)}`,
        [CONFIG]: healthyConfig([], ['podPidsLimit: 99']),
      },
      findings: [
        changes(
          'the kubelet',
          KUBELET_CONFIG,
          /line 1 +maxPods: 200 -> not set\n +podPidsLimit: not set -> 99 \(pending\)$/,
          '2 settings',
        ),
      ],
    },
    {
      name: 'encryption that was mounted by hand, before the harmless edits of any component',
      files: { ...encrypted, ...editing(ETCD, 'count=10000', 'count=5000') },
      findings: [
        changes(
          'kube-apiserver',
          `${API_SERVER}:43`,
          /^line 43 +--encryption-provider-config: .*\n +Encrypted Secrets can no longer be read/,
          '3 settings',
        ),
        changes('etcd', `${ETCD}:31`, /--snapshot-count: 5000 -> 10000$/),
      ],
    },
    {
      name: "etcd's data that was moved by its hostPath alone",
      files: editing(ETCD, ' path: /var/lib/etcd', ' path: /srv/etcd'),
      findings: [
        changes('etcd', ETCD, /\/srv\/etcd .* -> \/var\/lib\/etcd .*\n.*leave the cluster's data behind/),
      ],
    },
    {
      name: "a pending move of etcd's data as a loss",
      files: { [CONFIG]: healthyConfig(['etcd: {local: {dataDir: /srv/etcd}}']) },
      findings: [
        changes(
          'etcd',
          `${ETCD}:18`,
          /^line 18 +--data-dir: \/var\/lib\/etcd -> \/srv\/etcd \(pending\)\n.*data behind/,
          '3 settings',
        ),
      ],
    },
    {
      name: 'a service-account issuer that was changed by hand',
      files: editing(API_SERVER, 'https://kubernetes.default.svc.cluster.local', 'https://id.example.org'),
      findings: [changes('kube-apiserver', `${API_SERVER}:36`, /tokens that pods hold now will be rejected/)],
    },
    {
      name: 'a setting that only a patch keeps, with the command to upgrade with',
      files: { ...scheduler('--v=4'), ...verbosePatch },
      options: { kubernetesVersion: 'v1.35.1' },
      findings: [
        warning('this node has 1 setting from patches, which kubeadm does not remember', {
          at: PATCHES,
          detail: /^kube-scheduler: --v$/,
          remedy: new RegExp(`\`kubeadm upgrade apply v1.35.1 --patches ${PATCHES}\``),
        }),
      ],
    },
    {
      name: 'a patch that has not reached the node as pending',
      files: verbosePatch,
      findings: [pending('kube-scheduler', /--v: not set -> 4/)],
    },
    {
      name: 'a proxy as an edit, since the next kubeadm may run without it',
      files: { [SCHEDULER]: withVariable(stock(SCHEDULER), 'HTTPS_PROXY', 'http://proxy:3128') },
      findings: [
        atRisk('the next upgrade will change 1 setting of kube-scheduler', { detail: /env HTTPS_PROXY/ }),
      ],
    },
  ],
});

function preflightOn(files: Tree) {
  const config = join(temporaryDirectory({ [CONFIG]: healthyConfig() }), CONFIG);
  return ['preflight', ...sampleNode({ ...HEALTHY, ...files }).flags, '--config', config];
}

test('encryption that was added by hand exits 3, and the JSON has each setting as data', () => {
  const { status, report } = runJson(preflightOn(encrypted));
  const consequence = 'Encrypted Secrets can no longer be read.';
  expect(status).toBe(3);
  expect(report.findings).toMatchObject([{ rule: 'config-drift', component: 'kube-apiserver' }]);
  expect(report.findings[0].settings).toEqual([
    { name: '--encryption-provider-config', kind: 'edit', line: 43, now: KEYS, after: null, consequence },
    {
      name: 'mount /etc/kubernetes/enc',
      kind: 'edit',
      line: 87,
      now: '/etc/kubernetes/enc (read-only, DirectoryOrCreate)',
      after: null,
      consequence,
    },
    { name: '--audit-log-maxage', kind: 'edit', line: 42, now: '30', after: null },
  ]);
});

test.each<[string, Tree, string]>([
  ['a variable', { [ETCD]: withVariable(stock(ETCD), 'PLAIN', 'hunter2') }, 'PLAIN'],
  [
    'a proxy',
    { [SCHEDULER]: withVariable(stock(SCHEDULER), 'HTTP_PROXY', 'http://me:hunter2@proxy') },
    'HTTP_PROXY',
  ],
  ['a flag', { [ETCD]: withFlags(stock(ETCD), '--discovery-password=hunter2') }, '--discovery-password'],
  ['a URL', scheduler('--master=https://me:hunter2@192.0.2.10'), '--master'],
  [
    "a kubelet's header",
    { [KUBELET_CONFIG]: `staticPodURLHeader: {Authorization: [Bearer hunter2]}\n${kubeletAt(OPT_DIR)}` },
    'staticPodURLHeader',
  ],
  [
    "a sidecar's variable",
    editing(
      ETCD,
      '  hostNetwork',
      '  - {name: backup, image: backup, env: [{name: A, value: hunter2}]}\n  hostNetwork',
    ),
    'backup',
  ],
])('a credential in %s is never shown', (_, files, name) => {
  for (const format of ['text', 'json']) {
    const { stdout } = run([...preflightOn(files), '-o', format]);
    expect(stdout).toContain(name);
    expect(stdout).not.toContain('hunter2');
  }
});
