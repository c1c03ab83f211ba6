// Every kubeadm API in its own shape, and what the next kubeadm run will make of it.
import { join } from 'node:path';
import { patch } from '../../src';
import {
  BLANK,
  DIRECTORY,
  documents,
  HEALTHY,
  kubeadm,
  kubeletAt,
  kubeletConfiguration,
} from '../rules/nodes';
import { extraArgs, lines, MANIFESTS, ofRelease } from '../rules/nodes';
import { atRisk, CONFIG, testRule, warning } from '../rules/rule-tester';
import type { Expected } from '../rules/rule-tester';
import { temporaryDirectory } from '../support/files';
import { DEFAULT_DIR, KUBELET_CONFIG, OPT_DIR, VAR_DIR, WRITABLE } from '../support/sample-node';

const GENERATED = 'the kube-controller-manager that kubeadm will write';
const willNotStart = atRisk(`${GENERATED} cannot start: its volume flexvolume-dir cannot be created`);
const seesNothing = `${GENERATED} cannot see any FlexVolume drivers`;
const kubeletOf = (purpose: string) =>
  warning(`the kubelet that \`kubeadm ${purpose}\` sets up cannot create its plugin directory`);

// In these texts, `@` stands for the directory.
const at = (directory: string, text: string) => text.replaceAll('@', directory);
const cluster = (api: string, version: string | undefined, ...body: string[]) =>
  kubeadm(api, 'ClusterConfiguration', ...(version ? [`kubernetesVersion: ${version}`] : []), ...body);
const argMap = ['controllerManager:', '  extraArgs:', '    flex-volume-plugin-dir: @'];
const argList = ['controllerManager:', '  extraArgs:', '  - name: flex-volume-plugin-dir', '    value: @'];
const volume = ['  - name: flexvolume-dir', '    hostPath: @', '    mountPath: @'];
const extraVolume = ['  extraVolumes:', ...volume, '    pathType: DirectoryOrCreate'];
const flat = (mountPath: string, ...more: string[]) => [
  ...['controllerManagerExtraArgs:', '  flex-volume-plugin-dir: @', 'controllerManagerExtraVolumes:'],
  ...['  - name: audit', '    hostPath: /var/log', '    mountPath: /logs'],
  ...[...volume.slice(0, 2), `    mountPath: ${mountPath}`, ...more],
];
const writable = ['    writable: true', '    pathType: DirectoryOrCreate'];
const flagMap = ['nodeRegistration:', '  kubeletExtraArgs:', '    volume-plugin-dir: @'];
const flagList = ['nodeRegistration:', '  kubeletExtraArgs:', '  - name: volume-plugin-dir', '    value: @'];
const field = kubeletConfiguration('volumePluginDir: @');
// A list of the operator's own, whose indentation new lists follow.
const sans = ['apiServer:', '  certSANs:', '  - k8s.example.org'];

type Fixed = [name: string, before: string, after: string, findings: Expected[], directory?: string];
const usual = [willNotStart, kubeletOf('init')];
const fixed: Fixed[] = [
  [
    'v1beta4',
    cluster('v1beta4', 'v1.34.3', ...sans),
    documents(cluster('v1beta4', 'v1.34.3', ...sans, ...argList), field),
    usual,
  ],
  [
    'v1beta4 for an unknown version, with the volume that 1.36 needs',
    cluster('v1beta4', undefined, ...argList).replace('@', '/usr/flex'),
    documents(cluster('v1beta4', undefined, ...argList, ...extraVolume), field),
    usual,
  ],
  [
    'v1beta4 for 1.36, which mounts nothing for the flag',
    documents(cluster('v1beta4', 'v1.36.0', ...argList), field),
    documents(cluster('v1beta4', 'v1.36.0', ...argList, ...extraVolume), field),
    [warning(seesNothing)],
  ],
  [
    'v1beta4 with the flag twice',
    documents(
      cluster('v1beta4', 'v1.34.3', ...argList.slice(0, 3), '    value: /srv/a', ...argList.slice(2)),
      field,
    ),
    documents(cluster('v1beta4', 'v1.34.3', ...argList), field),
    [warning(`${GENERATED} is given --flex-volume-plugin-dir more than once`)],
  ],
  [
    'v1beta3',
    cluster('v1beta3', 'v1.29.4'),
    documents(cluster('v1beta3', 'v1.29.4', ...argMap), field),
    usual,
  ],
  [
    'v1beta3 with dashes in the name',
    documents(cluster('v1beta3', 'v1.29.4', ...argMap).replace('flex', '--flex'), field),
    documents(cluster('v1beta3', 'v1.29.4', ...argMap), field),
    [
      atRisk(
        'the kube-controller-manager 1.29 that kubeadm will set up will not start with ----flex-volume-plugin-dir, which it does not know',
        { rule: 'removed-settings', remedy: /without its dashes/ },
      ),
      willNotStart,
    ],
  ],
  [
    'v1beta3 with only an InitConfiguration, and an empty KubeletConfiguration before it',
    documents(kubeletConfiguration(), kubeadm('v1beta3', 'InitConfiguration', '# Mine.')),
    documents(
      field,
      kubeadm('v1beta3', 'InitConfiguration', '# Mine.'),
      cluster('v1beta3', undefined, ...argMap, ...extraVolume),
    ),
    usual,
  ],
  [
    'v1beta2 for 1.20',
    cluster('v1beta2', 'v1.20.3'),
    documents(cluster('v1beta2', 'v1.20.3', ...argMap), field),
    usual,
  ],
  [
    'v1beta1 for 1.17, whose kubelet needs the flag',
    cluster('v1beta1', 'v1.17.5'),
    documents(cluster('v1beta1', 'v1.17.5', ...argMap), kubeadm('v1beta1', 'InitConfiguration', ...flagMap)),
    usual,
  ],
  [
    'v1beta1 for 1.16, whose mount does not follow the flag',
    cluster('v1beta1', 'v1.16.2', ...sans, ...argMap),
    documents(
      cluster('v1beta1', 'v1.16.2', ...sans, ...argMap, ...extraVolume),
      kubeadm('v1beta1', 'InitConfiguration', ...flagMap),
    ),
    [warning(seesNothing), kubeletOf('init')],
  ],
  [
    'the widely copied workaround in v1alpha3',
    cluster('v1alpha3', undefined, ...flat(DEFAULT_DIR)),
    documents(
      cluster('v1alpha3', undefined, ...flat('@', ...writable)),
      kubeadm('v1alpha3', 'InitConfiguration', ...flagMap),
    ),
    [warning(seesNothing), kubeletOf('init')],
    OPT_DIR,
  ],
  [
    'the widely copied workaround in v1alpha2',
    kubeadm('v1alpha2', 'MasterConfiguration', ...flat(DEFAULT_DIR)),
    kubeadm('v1alpha2', 'MasterConfiguration', ...flat('@', ...writable), ...flagMap),
    [warning(seesNothing), kubeletOf('init')],
    OPT_DIR,
  ],
  ...Object.entries({ v1alpha2: 'NodeConfiguration', v1beta3: 'JoinConfiguration' }).map(
    ([api, kind]): Fixed => [
      `a ${api} ${kind}`,
      kubeadm(api, kind),
      kubeadm(api, kind, ...flagMap),
      [kubeletOf('join')],
    ],
  ),
  [
    'a v1beta4 JoinConfiguration',
    kubeadm('v1beta4', 'JoinConfiguration', ...flagList).replace('@', '/usr/flex'),
    kubeadm('v1beta4', 'JoinConfiguration', ...flagList),
    [kubeletOf('join')],
  ],
];

describe('patch fixes', () => {
  test.each(
    fixed.map(([name, before, after, , directory = VAR_DIR]) => [
      name,
      at(directory, before),
      at(directory, after),
    ]),
  )('%s', (_, before, after) => {
    const paths = [join(temporaryDirectory({ [CONFIG]: before }), CONFIG)];
    expect(patch({ paths, os: 'coreos' })).toMatchObject({ output: after, findings: [] });
  });
});

const master = (version: string, ...body: string[]) => ({
  [CONFIG]: at(OPT_DIR, kubeadm('v1alpha1', 'MasterConfiguration', `kubernetesVersion: ${version}`, ...body)),
});
const noKubeletSetting = { ...kubeletOf('init'), remedy: /cannot set the kubelet's --volume-plugin-dir/ };

describe('before kubeadm has run', () => {
  testRule('flex-volume-dir', {
    base: BLANK,
    valid: [
      {
        name: 'a stock config on a writable host',
        files: { [CONFIG]: cluster('v1beta4', 'v1.34.3') },
        mounts: WRITABLE,
      },
      {
        name: 'a config for 1.36 that sets only the kubelet',
        files: { [CONFIG]: at(VAR_DIR, documents(cluster('v1beta4', 'v1.36.0'), field)) },
      },
    ],
    invalid: [
      ...fixed.map(([name, before, after, findings, directory = VAR_DIR]) => ({
        name,
        files: { [CONFIG]: at(directory, before) },
        findings,
        output: { [CONFIG]: at(directory, after), [directory]: DIRECTORY },
      })),
      ...Object.entries({ 'v1.9.0': 0, 'v1.10.0': 1, 'v1.11.0': 2 }).map(([version, known]) => ({
        name: `the widely copied workaround in v1alpha1, with the fields that ${version} knows`,
        files: master(version, ...flat(DEFAULT_DIR)),
        findings: [warning(seesNothing), noKubeletSetting],
        output: { ...master(version, ...flat('@', ...writable.slice(0, known))), [OPT_DIR]: DIRECTORY },
        remaining: [noKubeletSetting],
      })),
      {
        name: 'v1alpha1 for 1.8, which has no setting for volumes',
        files: master('v1.8.4'),
        findings: [{ ...willNotStart, remedy: /post-init/ }, noKubeletSetting],
      },
    ],
    rejected: [
      { name: 'an unknown API version', text: cluster('v2', undefined), code: 'unsupported', line: 1 },
      {
        name: 'an unknown kind',
        text: kubeadm('v1beta4', 'MasterConfiguration'),
        code: 'unsupported',
        line: 2,
      },
      {
        name: 'a map in v1beta4',
        text: at('/a', cluster('v1beta4', undefined, ...argMap)),
        code: 'syntax',
        line: 5,
      },
      {
        name: 'a list in v1beta3',
        text: at('/a', cluster('v1beta3', undefined, ...argList)),
        code: 'syntax',
        line: 5,
      },
      {
        name: 'extraVolumes as a map',
        text: cluster('v1beta3', undefined, 'apiServer: {extraVolumes: {name: a}}'),
        code: 'syntax',
        line: 3,
      },
      { name: 'a kind given twice', text: at('/a', documents(field, field)), code: 'syntax', line: 6 },
      { name: 'a template', text: cluster('v1beta3', '${VERSION}'), code: 'template', line: 3 },
      { name: 'broken YAML', text: cluster('v1beta3', 'a: b'), code: 'syntax', line: 3 },
      { name: 'a file of another sort', text: 'kind: Pod\n', code: 'usage', line: 1 },
    ].map(({ name, text, code, line }) => ({
      name,
      files: { [CONFIG]: text },
      error: { code, message: /\w/, at: `${CONFIG}:${line}` },
    })),
  });
});

const config = (...each: string[]) => ({ [CONFIG]: at(OPT_DIR, documents(...each)) });
const stockCluster = cluster('v1beta3', undefined);
const movedCluster = cluster('v1beta3', undefined, ...argMap);
const patching = kubeadm('v1beta3', 'InitConfiguration', 'patches: {directory: /etc/patches}');
const patches = {
  'kube-controller-manager.yaml': lines(
    'spec:',
    '  containers:',
    '  - name: kube-controller-manager',
    '    args: [--flex-volume-plugin-dir=@]',
    `    volumeMounts: [{mountPath: ${DEFAULT_DIR}, $patch: delete}, {mountPath: @, name: flexvolume-dir}]`,
    '  volumes: [{name: flexvolume-dir, hostPath: {path: @}}]',
  ),
  'kube-controller-manager0+json.yaml': lines(
    '- {op: add, path: /spec/containers/0/command/-, value: --flex-volume-plugin-dir=@}',
    '- {op: replace, path: /spec/containers/0/volumeMounts/2/mountPath, value: @}',
    '- {op: replace, path: /spec/volumes/2/hostPath/path, value: @}',
  ),
};
const breaking = 'spec: {volumes: [{name: flexvolume-dir, hostPath: {path: /usr/flex}}]}\n';

describe('on a node that works now', () => {
  testRule('flex-volume-dir', {
    base: HEALTHY,
    valid: [
      { name: 'a config that would regenerate it', files: config(movedCluster, field) },
      {
        name: 'a .yml patch, which kubeadm skips',
        files: {
          ...config(patching, movedCluster, field),
          '/etc/patches/kube-controller-manager.yml': breaking,
        },
        options: { ignore: ['invalid-pod'] },
      },
    ],
    invalid: [
      {
        name: 'a manifest that was fixed by hand',
        files: config(stockCluster, field),
        findings: [{ ...willNotStart, detail: new RegExp(`${OPT_DIR}, will be lost`) }],
        output: config(movedCluster, field),
      },
      {
        name: 'a flag that would be lost although the default works',
        files: config(stockCluster, field),
        mounts: WRITABLE,
        findings: [
          atRisk(
            `kubeadm will regenerate kube-controller-manager without --flex-volume-plugin-dir=${OPT_DIR}`,
          ),
        ],
        output: config(movedCluster, field),
      },
      {
        name: 'a kubelet setting that is only in the local file',
        files: config(movedCluster),
        findings: [
          atRisk(`the kubelet that \`kubeadm init\` sets up will lose its volumePluginDir, ${OPT_DIR}`),
        ],
        output: config(movedCluster, field),
      },
      ...Object.entries(patches).map(([name, text]) => ({
        name: `a fix that is only in the patch ${name}`,
        files: { ...config(patching, stockCluster, field), [`/etc/patches/${name}`]: at(OPT_DIR, text) },
        findings: [
          atRisk(
            'only the patches directory fixes kube-controller-manager, and kubeadm does not remember it at an upgrade',
          ),
        ],
        output: config(patching, movedCluster, field),
      })),
      {
        name: 'a patch in a subdirectory that breaks a good config',
        files: {
          ...config(patching, movedCluster, field),
          '/etc/patches/a/kube-controller-manager.yaml': breaking,
        },
        findings: [
          atRisk(`once it is patched, ${willNotStart.message}`, {
            at: '/etc/patches/a/kube-controller-manager.yaml',
          }),
        ],
      },
      {
        name: "the step to 1.17, which adds the mount, and adopts the kubelet's directory",
        files: {
          [MANIFESTS]: null,
          ...extraArgs(`--volume-plugin-dir=${OPT_DIR}`),
          ...config(cluster('v1beta2', 'v1.16.2'), kubeadm('v1beta2', 'InitConfiguration', ...flagMap)),
        },
        options: { kubernetesVersion: '1.17' },
        findings: [willNotStart],
        output: config(
          cluster('v1beta2', 'v1.16.2', ...argMap),
          kubeadm('v1beta2', 'InitConfiguration', ...flagMap),
        ),
      },
      {
        name: 'the step to 1.36, which drops the mount',
        files: { ...ofRelease('v1.35.1'), ...config(cluster('v1beta4', 'v1.35.1', ...argList), field) },
        options: { kubernetesVersion: '1.36', ignore: ['removed-settings'] },
        findings: [atRisk(seesNothing)],
        output: config(cluster('v1beta4', 'v1.35.1', ...argList, ...extraVolume), field),
      },
      {
        name: "a broken kubelet, which prefers the config's directory to the manifest's",
        files: {
          [KUBELET_CONFIG]: kubeletAt('/usr/flex'),
          [CONFIG]: at('/srv/flex', documents(movedCluster, field)),
          '/srv/flex': DIRECTORY,
        },
        findings: [warning("the kubelet's plugin directory cannot be created")],
        output: { [KUBELET_CONFIG]: kubeletAt('/srv/flex') },
        remaining: [warning(`kube-controller-manager uses ${OPT_DIR}, but the kubelet uses /srv/flex`)],
      },
    ],
  });
});
