// What stops a node on 1.34 to 1.37, or changes under it. The releases are those of Kubernetes' and etcd's changelogs.
import { preflight } from '../../src';
import { manifestOf, PATCHES, writtenNode } from '../adopt/node';
import { run } from '../support/command';
import { KUBELET_CONFIG } from '../support/sample-node';
import { isEtcdAdvice } from '../support/written-node';
import { extraArgs, lines } from './nodes';

const API = 'kube-apiserver';
const KCM = 'kube-controller-manager';

type Node = ReturnType<typeof writtenNode>;
type Edit = (node: Node) => void;

const flag =
  (name: string, ...flags: string[]): Edit =>
  (node) =>
    flags.forEach((each) => node.addFlag(name, each));
const gates = (list: string) => flag(API, `--feature-gates=${list}`);
const field =
  (text: string): Edit =>
  (node) =>
    node.edit(KUBELET_CONFIG, (config) => `${config}${text}\n`);
const inSpec =
  (text: string): Edit =>
  (node) =>
    node.edit(manifestOf(API), (pod) => pod.replace('  hostNetwork:', `  ${text}\n$&`));
const volume =
  (source: string): Edit =>
  (node) =>
    node.edit(manifestOf(API), (pod) => pod.replace('  volumes:\n', `$&  - {name: extra, ${source}}\n`));
const both =
  (...edits: Edit[]): Edit =>
  (node) =>
    edits.forEach((edit) => edit(node));
const admission =
  (plugin: string): Edit =>
  (node) => {
    node.addFlag(API, '--admission-control-config-file=/etc/kubernetes/pki/admission.yaml');
    node.write({
      '/etc/kubernetes/pki/webhook.yaml':
        'apiVersion: apiserver.config.k8s.io/v1alpha1\nkind: WebhookAdmission\n',
      '/etc/kubernetes/pki/admission.yaml': lines(
        'apiVersion: apiserver.config.k8s.io/v1',
        'kind: AdmissionConfiguration',
        `plugins: [{name: ValidatingAdmissionWebhook, ${plugin}}]`,
      ),
    });
  };
const AUDIT = '--audit-log-path=/var/log/audit.log';

async function findingsOf(edit: Edit, target: string, release = '1.34.3') {
  const node = writtenNode(release);
  edit(node);
  const { findings } = await preflight({ ...node.options, kubernetesVersion: target });
  return findings.filter((each) => each.rule === 'removed-settings' && !/skips a minor/.test(each.message));
}
const summaryOf = async (...args: Parameters<typeof findingsOf>) =>
  (await findingsOf(...args))
    .filter((each) => !isEtcdAdvice(each))
    .map(({ severity, message }) => `${severity}: ${message}`);

describe.each<[string, Edit, number, RegExp]>([
  [
    'GracefulNodeShutdown=false',
    field('featureGates: {GracefulNodeShutdown: false}'),
    35,
    /^at-risk: the kubelet .* needed by GracefulNodeShutdownBasedOnPodPriority/,
  ],
  [
    'UserNamespacesSupport=false',
    gates('UserNamespacesSupport=false'),
    35,
    /^at-risk: .* needed by ProcMountType$/,
  ],
  [
    'MatchLabelKeysInPodTopologySpread=false',
    gates('MatchLabelKeysInPodTopologySpread=false'),
    35,
    /^at-risk: .*SelectorMerge$/,
  ],
  [
    'ClusterTrustBundleProjection=true',
    gates('ClusterTrustBundleProjection=true'),
    35,
    /^at-risk: .* needs ClusterTrustBundle$/,
  ],
  ['AllAlpha=true', gates('AllAlpha=true'), 35, /^at-risk: .* needs AllBeta$/],
  [
    'APIServerIdentity=false',
    gates('APIServerIdentity=false'),
    36,
    /^at-risk: .* needed by UnknownVersionInteroperabilityProxy$/,
  ],
  [
    'PodLevelResources=false',
    gates('PodLevelResources=false'),
    36,
    /^at-risk: .* needed by InPlacePodLevelResourcesVerticalScaling$/,
  ],
  [
    'ContainerRestartRules=false',
    gates('ContainerRestartRules=false'),
    36,
    /^at-risk: .* needed by RestartAllContainersOnContainerExits$/,
  ],
  ['PodIndexLabel=true', gates('PodIndexLabel=true'), 35, /^at-risk: .* removed in 1.35$/],
  ...[
    ['storagemigration.k8s.io/v1alpha1=true', 35],
    ['scheduling.k8s.io/v1alpha1', 36],
    ['autoscaling/v2beta1=false', 36],
    ['autoscaling/v2beta2/horizontalpodautoscalers=true', 36],
  ].map(([item, release]) => [
    item,
    flag(API, `--runtime-config=api/all=true,v1=true,${item}`),
    release,
    /^at-risk: .* the API version \S+\/v\w+, which was removed/,
  ]),
  [
    'an imageTag of etcd 3.5',
    (node) => node.configure('etcd: {local: {imageTag: 3.5.24-0}}\n'),
    36,
    /^at-risk: etcd 3.5 will not start with --feature-gates and --watch-progress-notify-interval/,
  ],
  [
    "a webhook's config of v1alpha1 in a file",
    admission('path: webhook.yaml'),
    36,
    /^at-risk: .* webhook admission config/,
  ],
  [
    'the same inline',
    admission('configuration: {apiVersion: apiserver.config.k8s.io/v1alpha1}'),
    36,
    /^at-risk: .* webhook admission config/,
  ],
  [
    '--concurrent-service-syncs',
    flag(KCM, '--concurrent-service-syncs=2'),
    37,
    /^at-risk: .* removed in 1.37$/,
  ],
  ['a loopback address', flag(API, '--advertise-address=127.0.0.1'), 37, /^at-risk: .* --advertise-address$/],
  [
    "etcd's --discovery-proxy",
    flag('etcd', '--discovery-proxy=http://192.0.2.1'),
    37,
    /^at-risk: etcd 3.7 .* removed in 3.7$/,
  ],
  [
    'a static pod with a service account, behind the gate',
    both(inSpec('serviceAccountName: own'), field('featureGates: {PreventStaticPodAPIReferences: false}')),
    37,
    /at-risk: the kubelet 1.37 will reject kube-apiserver/,
  ],
  ['an audit log without limits', flag(API, AUDIT), 36, /^warning: .* deletes audit logs/],
  [
    '--audit-log-maxsize=0',
    flag(API, AUDIT, ...['maxage', 'maxbackup', 'maxsize'].map((name) => `--audit-log-${name}=0`)),
    36,
    /^warning: .* never rotated$/,
  ],
  ['eventRecordQPS: 0', field('eventRecordQPS: 0'), 37, /^warning: .* without limit$/],
  [
    'enforcing SELinux',
    (node) => node.write({ '/etc/selinux/config': 'SELINUX=Enforcing\n' }),
    37,
    /^warning: .* SELinuxMount is on/,
  ],
  ...Object.entries({
    WaitForAllControlPlaneComponents: 35,
    ControlPlaneKubeletLocalMode: 36,
    NodeLocalCRISocket: 37,
    PublicKeysECDSA: 37,
  }).map(([name, release]) => [
    `kubeadm's ${name}`,
    (node) => node.configure(`featureGates: {${name}: true}\n`),
    release,
    /^at-risk: kubeadm .* rejects its feature gate/,
  ]),
])('%s', (_, edit, release, finding) => {
  test(`is reported for 1.${release}, and not for the release before`, async () => {
    expect(await summaryOf(edit, `1.${release - 1}`)).toEqual([]);
    expect((await summaryOf(edit, `1.${release}`)).join('\n')).toMatch(finding);
  });
});

test.each<[string, Edit]>([
  ['a stock node', () => undefined],
  ['a gate with the gate that it needs', gates('ClusterTrustBundleProjection=true,ClusterTrustBundle=true')],
  ['AllAlpha with AllBeta', gates('AllAlpha=true,AllBeta=true')],
  [
    "two of the kubelet's gates, one in a field and one in a flag",
    both(field('featureGates: {GracefulNodeShutdown: false}'), (node) =>
      node.write(
        extraArgs(
          '--feature-gates=GracefulNodeShutdownBasedOnPodPriority=false,WindowsGracefulNodeShutdown=false',
        ),
      ),
    ),
  ],
  ['a projected volume of the downward API', volume('projected: {sources: [{downwardAPI: {items: []}}]}')],
  ['an imageTag of etcd 3.6', (node) => node.configure('etcd: {local: {imageTag: 3.6.11-0}}\n')],
])('%s has no finding up to 1.37', async (_, edit) => expect(await summaryOf(edit, '1.37')).toEqual([]));

test.each<[string, Edit]>([
  ['serviceAccountName', inSpec('serviceAccountName: own')],
  ['imagePullSecrets', inSpec('imagePullSecrets: [{name: registry}]')],
  ['resourceClaims', inSpec('resourceClaims: [{name: a, resourceClaimName: b}]')],
  [
    'secretRef',
    (node) =>
      node.edit(manifestOf(API), (pod) =>
        pod.replace('    image:', '    envFrom: [{secretRef: {name: a}}]\n$&'),
      ),
  ],
  ['configMap', volume('configMap: {name: a}')],
  ['csi', volume('csi: {driver: a}')],
  ['serviceAccountToken', volume('projected: {sources: [{serviceAccountToken: {path: a}}]}')],
])('a static pod with %s is an error from 1.34, and at risk before', async (key, edit) => {
  const cause = `kube-apiserver: a static pod may not have \`${key}\``;
  expect(await summaryOf(edit, '1.33', '1.33.4')).toEqual([]);
  expect(await summaryOf(edit, '1.34', '1.33.4')).toEqual([`at-risk: the kubelet 1.34 will reject ${cause}`]);
  expect(await summaryOf(edit, '1.34')).toEqual([`error: the kubelet 1.34 rejects ${cause}`]);
});

test('a patch that will add imagePullSecrets is named', async () => {
  const file = `${PATCHES}/etcd.yaml`;
  const findings = await findingsOf(
    (node) => node.write({ [file]: 'spec: {imagePullSecrets: [{name: a}]}' }),
    '1.34',
  );
  expect(findings).toMatchObject([{ severity: 'at-risk', location: { file } }]);
});

test('an API version that the running server lacks is an error', async () => {
  expect(await summaryOf(flag(API, '--runtime-config=resource.k8s.io/v1alpha2=true'), '1.34')).toEqual([
    'error: kube-apiserver 1.34 does not start with the API version resource.k8s.io/v1alpha2, which was removed in 1.31',
  ]);
});

test.each([
  ['1.33.4', '3.5.21', '1.34', '3.5.32'],
  ['1.33.4', '3.5.32', '1.34', undefined],
  ['1.34.3', '3.6.8', '1.36', undefined],
  ['1.34.3', '3.6.8', '1.37', '3.6.11'],
])('on %s with etcd %s, the way to %s has the advice %s', async (release, tag, target, least) => {
  const retag: Edit = (node) =>
    node.edit(manifestOf('etcd'), (pod) => pod.replace(/etcd:3.*/, `etcd:${tag}-0`));
  expect(
    (await findingsOf(retag, target, release)).map(({ severity, message }) => [
      severity,
      message.split(' ')[2],
    ]),
  ).toEqual(least ? [['warning', least]] : []);
});

describe('a look several releases ahead', () => {
  const edited = () => {
    const node = writtenNode('1.33.4');
    node.addFlag(KCM, '--concurrent-service-syncs=2');
    node.addFlag(API, '--feature-gates=PodIndexLabel=true');
    node.configure(
      lines(
        'controllerManager: {extraArgs: [{name: concurrent-service-syncs, value: "2"}]}',
        'apiServer: {extraArgs: [{name: feature-gates, value: PodIndexLabel=true}]}',
      ),
    );
    return node;
  };

  test('has each setting once, under the release before which it must change', async () => {
    const node = edited();
    const { findings } = await preflight({ ...node.options, kubernetesVersion: '1.37' });
    expect(findings.map(({ before, message }) => [before, message])).toEqual([
      [undefined, expect.stringContaining('skips a minor release')],
      ['1.34', expect.stringContaining('etcd advises')],
      ['1.35', expect.stringContaining('PodIndexLabel')],
      ['1.37', expect.stringContaining('--concurrent-service-syncs')],
    ]);
    expect(findings[2]).toMatchObject({
      location: { file: manifestOf(API) },
      detail: expect.stringContaining(node.config),
    });
  });

  test('is printed under headings, which a single step has none of', () => {
    const headings = (version: string) =>
      run(['preflight', ...edited().flags, '--kubernetes-version', version]).stdout.match(
        /^(Now|Before .*):$/gm,
      );
    expect(headings('1.37')).toEqual(['Now:', 'Before 1.34:', 'Before 1.35:', 'Before 1.37:']);
    expect(headings('1.34')).toBeNull();
  });
});
