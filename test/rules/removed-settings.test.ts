// The releases in which names went are those of the Kubernetes changelogs.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { adopt, patch, preflight, repair } from '../../src';
import type { PreflightOptions } from '../../src';
import { skewCheck } from '../../src/commands/fleet/skew';
import { manifestOf, PATCHES, writtenNode } from '../adopt/node';
import { temporaryDirectory } from '../support/files';
import { KUBELET_CONFIG, OPT_DIR } from '../support/sample-node';
import { isEtcdAdvice } from '../support/written-node';
import { extraArgs, HEALTHY, kubeadm, ofRelease } from './nodes';
import { atRisk, CONFIG, error, testRule } from './rule-tester';

const API_SERVER = 'kube-apiserver';
const DEFAULTS = '/etc/default/kubelet';
const NEXT = { kubernetesVersion: '1.34' };

const nodeOf = (release = '1.33.4') => writtenNode(release);
type Node = ReturnType<typeof nodeOf>;

async function findingsOn(node: Node, options: PreflightOptions = NEXT) {
  const { findings } = await preflight({ ...node.options, ...options });
  return findings.filter((each) => each.rule === 'removed-settings' && !isEtcdAdvice(each));
}
const summaryOf = async (...args: Parameters<typeof findingsOn>) =>
  (await findingsOn(...args)).map(({ severity, message }) => `${severity}: ${message}`);

testRule('removed-settings', {
  base: HEALTHY,
  valid: [
    {
      name: 'a gate that is locked to the value that it is given',
      files: extraArgs('--feature-gates=SidecarContainers=true'),
    },
    { name: 'a flag that only a later release drops', files: extraArgs('--pod-infra-container-image=pause') },
  ],
  invalid: [
    {
      name: 'a flag without effect that the running kubelet rejects, and removes it',
      files: extraArgs('--v=2 --keep-terminated-pod-volumes=false'),
      findings: [
        error(
          'the kubelet 1.34 does not start with --keep-terminated-pod-volumes, which was removed in 1.31',
        ),
      ],
      output: extraArgs('--v=2'),
    },
    {
      name: 'network flags that the next kubelet rejects',
      files: { ...ofRelease('v1.23.6'), ...extraArgs('--network-plugin=cni --cni-conf-dir=/etc/cni/net.d') },
      options: { kubernetesVersion: '1.24' },
      findings: ['network-plugin', 'cni-conf-dir'].map((flag) =>
        atRisk(`the kubelet 1.24 will not start with --${flag}, which was removed in 1.24`),
      ),
    },
    {
      name: 'a removed flag in a kubeadm config',
      files: {
        [CONFIG]: kubeadm(
          'v1beta3',
          'JoinConfiguration',
          `nodeRegistration: {kubeletExtraArgs: {volume-plugin-dir: ${OPT_DIR}, cni-bin-dir: /opt/cni/bin}}`,
        ),
      },
      findings: [
        atRisk(
          'the kubelet 1.34 that kubeadm will set up will not start with --cni-bin-dir, which was removed in 1.24',
          { at: `${CONFIG}:3` },
        ),
      ],
    },
  ],
});

test('what the next release rejects is at risk, and repair removes what has no effect', async () => {
  const node = nodeOf();
  node.addFlag(API_SERVER, '--feature-gates=ElasticIndexedJob=true,WatchList=true');
  node.write({ [DEFAULTS]: 'KUBELET_EXTRA_ARGS=--register-schedulable=true --v=2\n' });
  node.edit(KUBELET_CONFIG, (text) => `${text}featureGates:\n  ElasticIndexedJob: true\n`);
  node.configure('scheduler:\n  extraArgs:\n  - {name: feature-gates, value: ElasticIndexedJob=true}\n');
  const gate = 'will not start with the feature gate ElasticIndexedJob=true, which was removed in 1.34';

  expect(await summaryOf(node)).toEqual([
    `at-risk: kube-apiserver 1.34 ${gate}`,
    'at-risk: the kubelet 1.34 will not start with --register-schedulable, which was removed in 1.34',
    `at-risk: the kubelet 1.34 ${gate}`,
    `at-risk: the kube-scheduler 1.34 that kubeadm will set up ${gate}`,
  ]);
  expect(await summaryOf(node, {})).toEqual([]);

  await repair({ ...node.options, ...NEXT });

  expect(node.read(manifestOf(API_SERVER))).toContain('- --feature-gates=WatchList=true\n');
  expect(node.read(DEFAULTS)).toBe('KUBELET_EXTRA_ARGS=--v=2\n');
  expect(node.read(KUBELET_CONFIG)).not.toContain('featureGates');
  expect(node.stored().cluster.scheduler).toEqual({});
});

test('the API server loses --cloud-provider=external before 1.33, and the controller manager keeps it', async () => {
  const node = nodeOf('1.32.3');
  for (const name of [API_SERVER, 'kube-controller-manager']) node.addFlag(name, '--cloud-provider=external');

  expect(await findingsOn(node, { kubernetesVersion: '1.33' })).toMatchObject([
    { severity: 'at-risk', location: { file: manifestOf(API_SERVER) } },
  ]);
  await repair({ ...node.options, kubernetesVersion: '1.33' });

  expect(node.read(manifestOf(API_SERVER))).not.toContain('cloud-provider');
  expect(node.read(manifestOf('kube-controller-manager'))).toContain('--cloud-provider=external');
});

test.each([
  ['--cloud-provider=aws', /--cloud-provider, which was removed in 1.33/, /cloud controller manager/],
  ['--audit-log-maxag=3', /--audit-log-maxag, which it does not know/, /Did you mean audit-log-maxage/],
  ['--audit-log-maxage 3', /which it does not know/, /--name=value/],
  ['--feature-gates=ElasticIndexedJob=false', /locked to true from 1.31/, /can no longer be turned off/],
  [
    '--enable-admission-plugins=PodSecurityPolicy',
    /admission plugin PodSecurityPolicy, which was removed in 1.25/,
    /Pod Security Admission/,
  ],
])('%s is an error now, and is left to the operator', async (flag, message, remedy) => {
  const node = nodeOf();
  node.addFlag(API_SERVER, flag);

  const { findings, changes } = await repair(node.options);

  expect(findings[0]).toMatchObject({
    severity: 'error',
    message: expect.stringMatching(message),
    remedy: expect.stringMatching(remedy),
  });
  expect(changes).toEqual([]);
});

test('a gate that will only become the default is not removed yet', async () => {
  const node = nodeOf('1.29.4');
  node.addFlag(API_SERVER, '--feature-gates=ElasticIndexedJob=true');

  expect((await findingsOn(node)).at(-1)?.remedy).toBe(
    'Remove it once kube-apiserver 1.31 runs, where it is the default.',
  );
});

test.each([
  ['--feature-gates=kube:WatchList=true'],
  ['--feature-gates=SidecarContainers=false', '--emulated-version=1.31'],
])('%s is accepted', async (...flags) => {
  const node = nodeOf();
  for (const flag of flags) node.addFlag(API_SERVER, flag);
  expect(await findingsOn(node, {})).toEqual([]);
});

test('a built-in cloud provider is gone from 1.31, though the flag stays', async () => {
  const node = nodeOf('1.30.3');
  node.addFlag('kube-controller-manager', '--cloud-provider=gce');
  expect(await summaryOf(node, { kubernetesVersion: '1.31' })).toEqual([
    'at-risk: kube-controller-manager 1.31 has no built-in cloud provider gce',
  ]);
});

test('adopt does not store a flag that the running release rejects', async () => {
  const node = nodeOf();
  node.addFlag(API_SERVER, '--audit-log-maxag=3');
  expect(await adopt(node.options)).toMatchObject({ adopted: [{ storedIn: null }], changes: [] });
});

test('a flag with an exact successor is renamed', async () => {
  const node = nodeOf();
  node.write({ [DEFAULTS]: 'KUBELET_EXTRA_ARGS=--experimental-kernel-memcg-notification=true\n' });

  await repair(node.options);

  expect(node.read(DEFAULTS)).toBe('KUBELET_EXTRA_ARGS=--kernel-memcg-notification=true\n');
});

test("our own patch is corrected, and the operator's is named", async () => {
  const node = nodeOf();
  node.addFlag(API_SERVER, '--feature-gates=ElasticIndexedJob=true');
  const operators = `${PATCHES}/kube-scheduler+json.yaml`;
  const text =
    '- {op: add, path: /spec/containers/0/command/-, value: --feature-gates=ElasticIndexedJob=true}\n';
  node.write({
    [operators]: text,
    [`${PATCHES}/kube-apiserver~kubeadm-patcher-flags+json.yaml`]: `- {op: test, path: /kind, value: Pod}\n${text}`,
  });

  await repair({ ...node.options, ...NEXT });

  expect(await findingsOn(node)).toMatchObject([
    { location: { file: operators }, remedy: expect.stringContaining('by hand') },
  ]);
  expect((await adopt({ ...node.options, ...NEXT })).adopted).toEqual([]);
  expect(node.read(operators)).toBe(text);
});

test('--ignore cni-dirs hides no flag that would stop the kubelet', async () => {
  const node = nodeOf();
  node.write({ [DEFAULTS]: 'KUBELET_EXTRA_ARGS=--network-plugin=cni --register-schedulable=false\n' });

  expect(await findingsOn(node)).toHaveLength(2);
  expect(await summaryOf(node, { ...NEXT, ignore: ['cni-dirs'] })).toEqual([
    expect.stringContaining('--network-plugin'),
    expect.stringContaining('--register-schedulable'),
  ]);
});

test("the flags that kubeadm drops by itself are no finding, but an operator's copy of one is", async () => {
  const node = nodeOf('1.34.3');
  expect(await findingsOn(node, { kubernetesVersion: '1.35' })).toEqual([]);

  node.write({ [DEFAULTS]: 'KUBELET_EXTRA_ARGS=--pod-infra-container-image=pause\n' });
  expect(await findingsOn(node, { kubernetesVersion: '1.35' })).toMatchObject([
    { severity: 'at-risk', location: { file: DEFAULTS } },
  ]);
  await repair({ ...node.options, kubernetesVersion: '1.35' });
  expect(node.read('/var/lib/kubelet/kubeadm-flags.env')).toContain('--pod-infra-container-image');
});

test("a scheduler's config of an API that a coming release drops is named", async () => {
  const node = nodeOf('1.25.3');
  node.write({ '/etc/kubernetes/scheduler.conf': 'apiVersion: kubescheduler.config.k8s.io/v1beta3\n' });
  node.addFlag('kube-scheduler', '--config=/etc/kubernetes/scheduler.conf');

  expect(await summaryOf(node, { kubernetesVersion: '1.29' })).toContain(
    'at-risk: kube-scheduler 1.29 will not read kubescheduler.config.k8s.io/v1beta3, which was removed in 1.29',
  );
});

test.each([
  ['1.99', /skips a minor release/, /1\.99 \(not in the tables\)/],
  ['1.36', /skips a minor release/, /1\.35 and Kubernetes 1\.36 \(known only from reading\)/],
  ['1.32', /goes back/, /the cluster/],
])(
  'looking ahead to %s is a warning, and what is not known is listed',
  async (kubernetesVersion, message, unknown) => {
    const { findings, notChecked } = await preflight({ ...nodeOf().options, kubernetesVersion });

    expect(findings).toContainEqual(
      expect.objectContaining({ severity: 'warning', message: expect.stringMatching(message) }),
    );
    expect(notChecked.join()).toMatch(unknown);
  },
);

describe('patch', () => {
  function patched(text: string, options = {}) {
    const path = join(temporaryDirectory({ 'input.yaml': text }), 'input.yaml');
    const report = patch({
      paths: [path],
      os: 'flatcar',
      inPlace: true,
      diff: true,
      ignore: ['flex-volume-dir'],
      ...options,
    });
    return { ...report, text: readFileSync(path, 'utf8') };
  }
  const controlPlane = (version: string) => `apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
spec:
  version: ${version}
  kubeadmConfigSpec:
    clusterConfiguration:
      apiServer:
        extraArgs:
          cloud-provider: external
          profiling: "false"
      controllerManager:
        extraArgs:
          cloud-provider: external
`;
  const config = (api: string, version: string, more = '') =>
    `apiVersion: kubeadm.k8s.io/${api}\nkind: ClusterConfiguration\nkubernetesVersion: ${version}\n${more}`;

  test('a Cluster API control plane for 1.33 loses one line, and one for 1.32 none', () => {
    const { text, diff } = patched(controlPlane('v1.32.5') + '---\n' + controlPlane('v1.33.1'));

    expect(diff.match(/^[-+] .*/gm)).toEqual(['-          cloud-provider: external']);
    expect(text).toBe(
      `${controlPlane('v1.32.5')}---\n${controlPlane('v1.33.1').replace(/.*external\n/, '')}`,
    );
  });

  test("looking ahead removes no gate that still matters in the file's own release", () => {
    const text = config(
      'v1beta3',
      'v1.29.4',
      'apiServer: {extraArgs: {feature-gates: ValidatingAdmissionPolicy=true}}\n',
    );
    expect(patched(text, { kubernetesVersion: '1.32' })).toMatchObject({ text, exitCode: 3 });
  });

  test('what could not be checked is named', () => {
    const text = config('v1beta4', 'stable', 'scheduler: {extraArgs: [{name: v, value: "1"}]}\n');
    expect(patched(text).notChecked).toEqual([expect.stringContaining('its version is not known')]);
    expect(patched(text, { kubernetesVersion: '1.99' }).notChecked).toEqual([
      expect.stringContaining('1.99 (not in the tables)'),
    ]);
  });

  test('a v1beta3 config for 1.37 gets the command that migrates it', () => {
    expect(patched(config('v1beta3', 'v1.37.0')).findings).toMatchObject([
      {
        severity: 'at-risk',
        remedy: expect.stringMatching(
          /kubeadm 1\.36, run `kubeadm config migrate --old-config \S+input.yaml/,
        ),
      },
    ]);
  });

  test.each([
    ['v1.34.0', 'at-risk'],
    ['v1.36.0', 'warning'],
    ['v1.40.0', 'warning'],
  ])('an unknown flag for %s is %s', (version, severity) => {
    const text = config('v1beta4', version, 'scheduler: {extraArgs: [{name: novelty, value: "1"}]}\n');
    expect(patched(text).findings).toMatchObject([{ severity }]);
  });
});

test.each([
  ['v1.30.2', 'v1.33.4', undefined, ['v1.33.4'], undefined],
  [
    'v1.30.2',
    'v1.33.4',
    undefined,
    ['v1.33.4', 'v1.34.3'],
    'would be outside the skew policy of a control plane of 1.34',
  ],
  ['v1.30.2', 'v1.33.4', '1.34', [], 'would be outside'],
  ['v1.34.1', 'v1.33.4', undefined, [], 'is outside'],
  ['v1.24.0', 'v1.27.0', undefined, [], 'is outside'],
])(
  'a kubelet of %s under %s, with the target %s and kubeadm %j: %s',
  (kubelet, server, target, kubeadms, message) => {
    const findings = skewCheck(
      { kubelets: new Map([['worker', kubelet]]), server, target },
      kubeadms,
    )('worker');
    expect(findings.map((each) => each.message)).toEqual(message ? [expect.stringContaining(message)] : []);
  },
);
