import { spawnSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { parse, parseAllDocuments } from 'yaml';
import { patch } from '../../src';
import type { PatchOptions } from '../../src';
import { CONTAINERD, kubeadm, kubeletConfiguration, lines, manifestAt, stock } from '../rules/nodes';
import { COMMAND, run } from '../support/command';
import { readTree, temporaryDirectory } from '../support/files';
import type { Tree } from '../support/files';
import { DEFAULT_DIR, MANIFEST, OPT_DIR, sampleNode, VAR_DIR } from '../support/sample-node';

const CLUSTER = kubeadm('v1beta4', 'ClusterConfiguration', 'kubernetesVersion: v1.34.3');
const indented = (text: string, width: number) => text.replace(/^(?=.)/gm, ' '.repeat(width));

function patched(tree: Tree, options: PatchOptions = {}) {
  const directory = temporaryDirectory(tree);
  const report = patch({ paths: [directory], os: 'fedora-coreos', inPlace: true, ...options });
  const read = (name: string) => readTree(directory)[`/${name}`].replace(/^\d+ /, '');
  return { ...report, directory, read };
}

const installer = (path: string, mount = '', type = '') => `apiVersion: apps/v1
kind: DaemonSet
metadata: {name: installer}
spec:
  template:
    spec:
      containers:
      - {name: a, volumeMounts: [{name: target, mountPath: /host${mount}}]}
      volumes:
      - name: target
        hostPath:
          path: ${path}
          type: "${type}"
`;

describe('a config that is kept in several files', () => {
  test('gets no second document of a kind that a sibling has', () => {
    const { read, findings } = patched({
      'cluster.yaml': CLUSTER,
      'init.yaml': kubeadm('v1beta4', 'InitConfiguration'),
      'kubelet.yaml': kubeletConfiguration('maxPods: 250'),
    });

    expect(parse(read('cluster.yaml')).controllerManager.extraArgs).toHaveLength(1);
    expect(read('init.yaml')).toBe(kubeadm('v1beta4', 'InitConfiguration'));
    expect(parse(read('kubelet.yaml')).volumePluginDir).toBe(VAR_DIR);
    expect(findings).toEqual([]);
  });

  test.each([
    ['kubelet.yaml', `\ufeffkind: KubeletConfiguration\r\napiVersion: kubelet.config.k8s.io/v1beta1\r\n`],
    ['kubelet.yaml.j2', kubeletConfiguration(`volumePluginDir: ${VAR_DIR}`, 'maxPods: {{ pods }}')],
    ['kubelet.yml', kubeletConfiguration(`# ${'long '.repeat(100_000)}`)],
  ])('counts %s as a sibling', (name, text) => {
    const { read } = patched({ 'cluster.yaml': CLUSTER, [name]: text });
    expect(parseAllDocuments(read('cluster.yaml')).map((document) => document.toJS())).toMatchObject([
      {
        kind: 'ClusterConfiguration',
        controllerManager: { extraArgs: [{ name: 'flex-volume-plugin-dir', value: VAR_DIR }] },
      },
    ]);
  });

  test('names the sibling that was left out', () => {
    const directory = temporaryDirectory({ 'cluster.yaml': CLUSTER, 'kubelet.yaml': kubeletConfiguration() });
    const { findings } = patch({ paths: [join(directory, 'cluster.yaml')], os: 'fedora-coreos', diff: true });
    expect(findings).toMatchObject([
      { severity: 'warning', location: { file: join(directory, 'kubelet.yaml') } },
    ]);
  });

  test('is not mixed up with the config of another cluster', () => {
    const { read } = patched({ 'a.yaml': CLUSTER, 'b.yaml': `${CLUSTER}---\n${kubeletConfiguration()}` });
    expect(read('a.yaml')).toContain('kind: KubeletConfiguration');
  });
});

describe('Cluster API', () => {
  const controlPlane = (body: string, kind = 'KubeadmControlPlane') =>
    `apiVersion: controlplane.cluster.x-k8s.io/v1beta2\nkind: ${kind}\nmetadata: {name: a}\nspec:\n${body}`;

  // Its CRD has minItems: 1 on every list, and minProperties: 1 on every section.
  test('v1beta2 is left no empty list or section', () => {
    const { read } = patched({
      'a.yaml': controlPlane(`  version: v1.34.3
  kubeadmConfigSpec:
    clusterConfiguration:
      apiServer:
        extraArgs:
        - {name: cloud-provider, value: external}
      controllerManager:
        extraArgs:
        - {name: flex-volume-plugin-dir, value: /var/lib/flex}
        extraVolumes:
        - {name: old, hostPath: ${DEFAULT_DIR}, mountPath: ${DEFAULT_DIR}, pathType: DirectoryOrCreate}
`),
    });

    expect(parse(read('a.yaml')).spec.kubeadmConfigSpec.clusterConfiguration).toEqual({
      controllerManager: { extraArgs: [{ name: 'flex-volume-plugin-dir', value: '/var/lib/flex' }] },
    });
  });

  test('a changed template is said to be immutable, with its file', () => {
    const text = controlPlane(
      '  template: {spec: {kubeadmConfigSpec: {format: ignition}}}\n',
      'KubeadmControlPlaneTemplate',
    );
    expect(patched({ 'a.yaml': text }).findings).toMatchObject([
      { message: expect.stringContaining('immutable'), location: { file: expect.stringMatching(/a.yaml$/) } },
    ]);
  });
});

test.each([
  [
    'an Ansible task',
    `- tasks:\n    - copy:\n        content: |\n${indented(CLUSTER, 10)}`,
    (data) => data[0].tasks[0].copy.content,
  ],
  [
    "Butane's append",
    `storage:\n  files:\n  - append:\n    - inline: |\n${indented(CLUSTER, 8)}`,
    (data) => data.storage.files[0].append[0].inline,
  ],
  ["a chart's values", `kubeadm:\n  config: |\n${indented(CLUSTER, 4)}`, (data) => data.kubeadm.config],
])('a config in %s is edited through its parent', (_, text, inner) => {
  const { read, exitCode } = patched({ 'a.yaml': text });
  expect([exitCode, inner(parse(read('a.yaml')))]).toEqual([
    0,
    patched({ 'a.yaml': CLUSTER }).read('a.yaml'),
  ]);
});

test("a config in Terraform's heredoc is reported with its line", () => {
  const { exitCode, findings } = patched({
    'main.tf': `locals {\n  config = <<-EOT\n${indented(CLUSTER, 4)}  EOT\n}\n`,
  });
  expect([exitCode, findings[0].location?.line]).toEqual([4, 3]);
});

describe('a template', () => {
  const right = `${kubeadm('v1beta3', 'ClusterConfiguration', 'controlPlaneEndpoint: "${endpoint}"', '{% if ha %}', 'clusterName: {{ name }}', '{% endif %}')}controllerManager:
  extraArgs:
    flex-volume-plugin-dir: ${VAR_DIR}
---
${kubeletConfiguration(`volumePluginDir: ${VAR_DIR}`)}`;

  test.each(['fedora-coreos', 'flatcar'])('that is right already passes under %s', (os) => {
    expect(patched({ 'kubeadm.yaml.j2': right }, { os })).toMatchObject({
      exitCode: 0,
      findings: [],
      changes: [],
    });
  });

  test.each([
    ['lacks the directory', right.replace(/controllerManager:\n.*\n.*\n/, '')],
    ['leaves the directory open', right.replace(VAR_DIR, '{{ directory }}')],
  ])('that %s is reported, and not edited', (_, text) => {
    expect(patched({ 'kubeadm.yaml.j2': text })).toMatchObject({
      exitCode: 4,
      findings: [{ detail: expect.stringContaining('By its literal parts') }],
      changes: [],
    });
  });

  test('of TOML is no syntax error, and the files beside it are fixed', () => {
    const toml = lines(
      'version = 2',
      'oom_score = {{ score }}',
      '[plugins."io.containerd.grpc.v1.cri".cni]',
      'bin_dir = "/opt/cni/bin"',
    );
    expect(patched({ 'config.toml.j2': toml, 'cluster.yaml': CLUSTER })).toMatchObject({
      exitCode: 0,
      changes: { length: 2 },
    });
    expect(patched({ 'config.toml.j2': toml }, { os: 'bootc' }).exitCode).toBe(4);
  });
});

test.each([
  ['ExecStart=/usr/bin/kubeadm init --pod-network-cidr=10.244.0.0/16', 'at-risk'],
  ['sudo kubeadm init', 'at-risk'],
  ['kubeadm init --token=$TOKEN | tee log', 'at-risk'],
  ['kubeadm init $ARGS', 'warning'],
  ['kubeadm init \\\n  --config /etc/kubeadm.yaml', undefined],
  ['kubeadm init phase certs all', undefined],
  ['# kubeadm init', undefined],
  ['echo "kubeadm init"', undefined],
  ['kubeadm-patcher post-init -- kubeadm init', undefined],
])('the command %j is %s', (command, severity) => {
  const { findings } = patched({ 'boot.sh': `${command}\n` });
  expect(findings).toMatchObject(
    severity ? [{ severity, remedy: expect.stringContaining('hook install'), location: { line: 1 } }] : [],
  );
  expect(patched({ 'boot.sh': `${command}\n` }, { os: 'flatcar' }).findings).toEqual([]);
});

test('a bare init passes where another file installs the hook', () => {
  expect(patched({ 'a.sh': 'kubeadm init\n', 'b.sh': 'kubeadm-patcher hook install\n' }).findings).toEqual(
    [],
  );
});

test.each([
  [installer('/usr/libexec/cni'), 1],
  [installer('/usr/share/vendor', '', 'DirectoryOrCreate'), 1],
  [installer('/usr/libexec/cni', ', readOnly: true'), 0],
  [installer('/usr/lib/modules'), 0],
  [installer('/opt/cni/bin'), 0],
  [installer('/run/xtables.lock', '', 'FileOrCreate'), 0],
])('an installer is reported only if it writes where the OS cannot (%#)', (text, count) => {
  expect(patched({ 'a.yaml': text }).findings.map(({ rule }) => rule)).toEqual(
    Array(count).fill('host-path'),
  );
});

test("under --root, an installer follows that host's runtime", () => {
  const node = sampleNode(
    {
      [CONTAINERD]: lines(
        'version = 2',
        '[plugins."io.containerd.grpc.v1.cri".cni]',
        'bin_dir = "/home/kubernetes/bin"',
      ),
    },
    { '/': 'ext4 ro', '/var': 'ext4 rw', '/home': 'ext4 rw', '/etc': 'ext4 rw' },
  );
  const { read } = patched({ 'a.yaml': installer('/opt/cni/bin') }, { os: undefined, ...node.options });
  expect(read('a.yaml')).toBe(installer('/home/kubernetes/bin'));
});

test('a large data file and an --exclude that does not exist stop nothing', () => {
  const directory = temporaryDirectory({ 'cluster.yaml': CLUSTER, 'data.json': '' });
  truncateSync(join(directory, 'data.json'), 50 * 2 ** 20);

  expect(
    patch({ paths: [directory], os: 'fedora-coreos', diff: true, exclude: [join(directory, 'gone')] }),
  ).toMatchObject({
    exitCode: 0,
    diff: expect.stringContaining(VAR_DIR),
    findings: [
      {
        severity: 'warning',
        detail: 'It was skipped.',
        location: { file: expect.stringMatching(/data.json$/) },
      },
    ],
  });
});

test("a pod's result does not depend on how many others the stream has", () => {
  const results = [1, 15, 16, 40].map((count) => {
    const { read } = patched({
      'a.yaml': [stock(MANIFEST), ...Array(count).fill(manifestAt(OPT_DIR))].join('---\n'),
    });
    return read('a.yaml').split('---\n')[0];
  });
  expect(results).toEqual(Array(4).fill(manifestAt(VAR_DIR)));
});

test.each([
  [['--os', 'fedora-coreos', '--diff'], 'against fedora-coreos. 1 would change.'],
  [['--os', 'fedora-coreos', '--check'], 'against fedora-coreos. 1 would change.'],
  [['--os', 'flatcar', '--in-place'], 'against flatcar. Changed 0.'],
  [
    ['--check', '--ignore', 'flex-volume-dir'],
    'against this machine, since no --os was given. 0 would change.',
  ],
])('with %j the report ends in "%s", and claims no fix', (flags, ending) => {
  const { stdout, stderr } = run([
    'patch',
    ...flags,
    temporaryDirectory({ 'a.yaml': CLUSTER, 'b.yaml': 'a: b\n' }),
  ]);
  expect((stdout + stderr).trimEnd().split('\n').at(-1)).toBe(`Examined 2 files ${ending}`);
  expect(stdout + stderr).not.toMatch(/FIXED|This run/);
});

describe('in a heap of 300 MB', () => {
  const limited = (...args: string[]) =>
    spawnSync(process.execPath, ['--max-old-space-size=300', COMMAND, ...args], { encoding: 'utf8' });

  test.each([
    [599_000, 0],
    [5_000_000, 2],
  ])('--diff on %d comment lines exits %d', (count, status) => {
    const directory = temporaryDirectory({ 'a.yaml': CLUSTER + '# \n'.repeat(count) });
    expect(limited('patch', '--os', 'fedora-coreos', '--diff', directory).status).toBe(status);
  });

  test.each([
    [599_000, 0],
    [6_000_000, 4],
  ])('repair of a manifest with %d blank lines exits %d', (count, status) => {
    const node = sampleNode({ [MANIFEST]: stock(MANIFEST) + '\n'.repeat(count) });
    expect(limited('repair', ...node.flags).status).toBe(status);
  });
});
