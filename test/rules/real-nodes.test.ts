// Layouts and slips that are seen on real nodes.
import { lstatSync } from 'node:fs';
import { adopt, preflight, repair, rollback } from '../../src';
import { manifestOf, PATCHES, writtenNode } from '../adopt/node';
import type { Tree } from '../support/files';
import { KUBELET_CONFIG, OPT_DIR, sampleNode, WRITABLE } from '../support/sample-node';
import {
  API_SERVER,
  CONTAINERD,
  DEFAULTS,
  edited,
  ETCD,
  extraArgs,
  HEALTHY,
  kubeletAt,
  kubeletConfiguration,
} from './nodes';
import { lines, MANIFESTS, program, stock } from './nodes';

const healthyWith = (files: Tree) => sampleNode({ ...HEALTHY, ...files });
const findingsOf = async (node: { options: object }) => (await preflight(node.options)).findings;
const withFlag = (flag: string) => ({
  [API_SERVER]: edited(stock(API_SERVER), '    image:', `    - ${flag}\n    image:`),
});

test("CRI-O is given the distribution's directory that holds a chained plugin", async () => {
  const node = healthyWith({
    [CONTAINERD]: null,
    [KUBELET_CONFIG]: edited(kubeletAt(OPT_DIR), 'containerd/containerd.sock', 'crio/crio.sock'),
    '/etc/crio/crio.conf': lines('[crio.network]', 'plugin_dirs = ["/opt/cni/bin"]'),
    '/etc/cni/net.d/10-flannel.conflist': '{"plugins": [{"type": "flannel"}, {"type": "portmap"}]}',
    '/opt/cni/bin/flannel': program('flannel'),
    '/usr/libexec/cni/portmap': program('portmap'),
  });
  expect(await findingsOf(node)).toMatchObject([{ rule: 'cni-dirs', severity: 'error' }]);

  expect((await repair(node.options)).findings).toEqual([]);
  expect(node.read('/etc/crio/crio.conf')).toContain('["/opt/cni/bin", "/usr/libexec/cni"]');
});

test('a link to the --root-dir is a warning, becomes a bind mount, and comes back in a rollback', async () => {
  const node = healthyWith(extraArgs('--root-dir=/mnt/k'));
  const data = ['config.yaml', 'kubeadm-flags.env'].map((name) => [
    `/mnt/k/${name}`,
    node.read(`/var/lib/kubelet/${name}`),
  ]);
  node.write({ ...Object.fromEntries(data), '/var/lib/kubelet': { link: '/mnt/k' } });
  const before = node.tree();
  expect(await findingsOf(node)).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('only a link') },
  ]);

  expect((await repair({ ...node.options, kubeletRootDir: '/mnt/k' })).findings).toEqual([]);

  expect(lstatSync(`${node.root}/var/lib/kubelet`, { throwIfNoEntry: false })).toBeUndefined();
  expect(node.read('/etc/systemd/system/var-lib-kubelet.mount')).toContain('What=/mnt/k\n');
  expect(node.read(DEFAULTS)).not.toContain('root-dir');
  // As systemd leaves it after an unmount.
  node.write({ '/var/lib/kubelet': { directory: true } });
  await rollback(node.options);
  expect(node.tree()).toEqual(before);
});

test.each([[''], [program('')]])(
  "a move to a directory with an empty file of a driver's name is refused (%j)",
  async (empty) => {
    const node = healthyWith({ [`${OPT_DIR}/a~b/b`]: program('driver'), '/opt/f/a~b/b': empty });
    await expect(repair({ ...node.options, flexVolumeDir: '/opt/f' })).rejects.toThrow(
      'the driver a~b/b would stop working',
    );
  },
);

test.each([
  ['["/srv/cni"]', ['error']],
  ['["/opt/cni/bin"]', []],
])("containerd's bin_dir beside bin_dirs = %s gives %j", async (list, severities) => {
  const config = lines(
    'version = 3',
    '[plugins."io.containerd.cri.v1.runtime".cni]',
    'bin_dir = "/opt/cni/bin"',
    `bin_dirs = ${list}`,
  );
  expect((await findingsOf(healthyWith({ [CONTAINERD]: config }))).map(({ severity }) => severity)).toEqual(
    severities,
  );
});

test("a drop-in's null brings the kubelet's default directory back", async () => {
  const dropIn = '/etc/kubernetes/kubelet.conf.d/10.conf';
  const node = healthyWith({
    ...extraArgs('--config-dir=/etc/kubernetes/kubelet.conf.d'),
    [dropIn]: kubeletConfiguration('volumePluginDir: null'),
  });
  expect(await findingsOf(node)).toMatchObject([
    { rule: 'flex-volume-dir', detail: expect.stringContaining('/usr/libexec') },
  ]);

  await repair(node.options);
  expect(node.read(dropIn)).toContain(`volumePluginDir: ${OPT_DIR}`);
});

test.each([
  ['a pasted dash', withFlag('–-v=2'), 'error', /not a hyphen/],
  [
    'quotes in a value',
    withFlag('--audit-policy-file="/etc/a.yaml"'),
    'error',
    /quotes .* are part of its value/,
  ],
  [
    'no manifests at all',
    {
      [MANIFESTS]: null,
      '/etc/kubernetes/pki/ca.crt': '',
      '/etc/kubernetes/scheduler.conf': '',
      '/var/lib/kubelet/pki/kubelet-client-current.pem': '',
    },
    'error',
    /has no kube-apiserver/,
  ],
  [
    "etcd's data in an emptyDir",
    {
      [ETCD]: edited(
        stock(ETCD),
        'hostPath:\n      path: /var/lib/etcd\n      type: DirectoryOrCreate',
        'emptyDir: {}',
      ),
    },
    'at-risk',
    /emptyDir/,
  ],
  ['a patch that ends in .yml', { [`${PATCHES}/etcd.yml`]: '{}' }, 'warning', /skips this patch/],
])('%s is reported', async (_, files, severity, message) => {
  const node = healthyWith({});
  node.write(files);
  expect((await findingsOf(node))[0]).toMatchObject({ severity, message: expect.stringMatching(message) });
});

test.each(['/usr/log/a/audit.log', '/var/lib/etcd/audit.log', '/var/log/audit/kubernetes.log'])(
  'no volume is added for a log at %s',
  async (path) => {
    expect(await repair(healthyWith(withFlag(`--audit-log-path=${path}`)).options)).toMatchObject({
      status: 'warning',
      changes: [],
    });
  },
);

test("a root without kubeadm's files says that nothing was found", async () => {
  const { notChecked } = await preflight(
    sampleNode({ '/etc/kubernetes': null, '/var/lib/kubelet': null }, WRITABLE).options,
  );
  expect(notChecked.join()).toContain("none of kubeadm's files was found");
});

test('a pod that has lost its namespace is still compared', async () => {
  const node = writtenNode();
  node.edit(API_SERVER, (text) => edited(text, '  namespace: kube-system\n', ''));
  expect(await findingsOf(node)).toMatchObject([
    { settings: [{ name: 'metadata.namespace' }], remedy: expect.stringContaining('change it back') },
  ]);
});

describe('adopt', () => {
  test("takes nothing of etcd's for an edit because the API server's manifest is broken", async () => {
    const node = writtenNode();
    node.edit(API_SERVER, (text) => `${text}\tfoo: [`);
    expect(await adopt(node.options)).toMatchObject({ adopted: [], changes: [] });
  });

  test.each([
    ['OS_PASSWORD', '[a', true],
    ['VSPHERE_PASS', 'a', true],
    ['AZURE_STORAGE_KEY', 'a', true],
    ['OTEL_EXPORTER_OTLP_HEADERS', 'a=b', true],
    ['LICENCE', 'q8Zr4kT1mN7vB2xC9w', true],
    ['GOGC', '50', false],
    ['GOOGLE_APPLICATION_CREDENTIALS', '/etc/google/key.json', false],
  ])('keeps %s=%s out of the shared configuration: %s', async (name, value, isPrivate) => {
    const node = writtenNode();
    node.edit(manifestOf('kube-scheduler'), (text) =>
      edited(text, '    image:', `    env: [${JSON.stringify({ name, value })}]\n    image:`),
    );
    const report = await adopt(node.options);
    expect(report.adopted).toMatchObject([
      { storedIn: isPrivate ? PATCHES : node.config, value: '(hidden)' },
    ]);
    expect(report.diff).toMatch(/^\+ +value: \*\*\*$/m);
  });

  test('patches the probes together with an address that they follow', async () => {
    const node = writtenNode();
    node.edit(manifestOf('kube-scheduler'), (text) => text.replaceAll('127.0.0.1', '192.0.2.10'));
    await adopt(node.options);
    expect(node.patches().match(/host: 192.0.2.10/g)).toHaveLength(3);
  });

  test('from a backup leaves a newer issuer in the configuration', async () => {
    const node = writtenNode();
    const withIssuer = (issuer: string) => node.read(API_SERVER).replace(/issuer=.*/, `issuer=${issuer}`);
    node.configure(
      'apiServer: {extraArgs: [{name: service-account-issuer, value: "https://new.example"}]}\n',
    );
    node.write({
      '/backup/kube-apiserver.yaml': withIssuer('https://old.example'),
      [API_SERVER]: withIssuer('https://new.example'),
    });
    expect(await adopt({ ...node.options, fromBackup: '/backup' })).toMatchObject({
      adopted: [{ storedIn: null }],
      changes: [],
      notes: ['The backup is /backup.'],
    });
  });
});
