import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { butane, cloudInit, CONFIG, daemonSet, documentsOf, patchText } from '../patch/documents';
import { CHECKOUT, COMMAND } from '../support/command';
import { temporaryDirectory } from '../support/files';
import { DEFAULT_DIR, MANIFEST, VAR_DIR } from '../support/sample-node';
import { destroyAll, openSandbox, tool } from './bed';
import type { Host } from './bed';

afterEach(destroyAll);

const PHASE = 'kubeadm init phase control-plane controller-manager';

async function expectFixedManifest(sandbox: Host) {
  const text = await sandbox.read(MANIFEST);
  const { containers, volumes } = parse(text).spec;
  const [{ command, args = [], volumeMounts }] = containers;
  const isFlex = ({ name }: { name: string }) => name === 'flexvolume-dir';
  expect([...command, ...args].filter((word) => word.includes('flex-volume'))).toEqual([
    `--flex-volume-plugin-dir=${VAR_DIR}`,
  ]);
  expect(volumeMounts.filter(isFlex)).toEqual([{ name: 'flexvolume-dir', mountPath: VAR_DIR }]);
  expect(volumes.filter(isFlex)).toMatchObject([{ hostPath: { path: VAR_DIR, type: 'DirectoryOrCreate' } }]);
  expect(text).not.toContain(DEFAULT_DIR);
}

test.each([
  ['v1beta3', () => patchText(CONFIG.replace('v1beta4', 'v1beta3')).output],
  ['v1beta4', () => patchText(CONFIG).output],
  ['cloud-init', () => parse(patchText(cloudInit(CONFIG)).output).write_files[0].content],
  ['Butane', () => parse(patchText(butane(CONFIG)).output).storage.files[0].contents.inline],
])(
  'kubeadm accepts a patched %s config, and writes a flag, mountPath and hostPath that agree',
  async (_, config) => {
    const sandbox = await openSandbox();
    await sandbox.write('/run/kubeadm.yaml', config());
    await sandbox.must(
      `kubeadm config validate --config /run/kubeadm.yaml; ${PHASE} --config /run/kubeadm.yaml`,
    );
    await expectFixedManifest(sandbox);
  },
);

test.each([
  ["kubeadm's defaults", '', ''],
  ['a config', '/run/kubeadm.yaml', ''],
  [
    'a config with an unusable directory',
    '/run/kubeadm.yaml',
    'controllerManager:\n  extraArgs:\n  - {name: flex-volume-plugin-dir, value: /usr/drivers}\n',
  ],
])(
  'patches emitted for %s fix the controller manager and the kubelet, and leave no mount over',
  async (_, input, extra) => {
    const sandbox = await openSandbox();
    const init =
      'apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\npatches: {directory: /run/patches}\n';
    await sandbox.write('/run/kubeadm.yaml', CONFIG + extra);
    await sandbox.write('/run/with-patches.yaml', `${CONFIG}${extra}---\n${init}`);
    await sandbox.must(`kubeadm-patcher patch --os fedora-coreos --emit-patches /run/patches ${input}
    ${PHASE} --config /run/with-patches.yaml
    kubeadm init phase kubelet-start --config /run/with-patches.yaml`);
    const { containers, volumes } = parse(await sandbox.read(MANIFEST)).spec;
    const words: string[] = containers[0].command;
    expect(words.findLast((word) => word.includes('flex-volume'))).toBe(
      `--flex-volume-plugin-dir=${VAR_DIR}`,
    );
    expect(containers[0].volumeMounts).toContainEqual({ name: 'flexvolume-dir', mountPath: VAR_DIR });
    expect(volumes).toContainEqual({
      name: 'flexvolume-dir',
      hostPath: { path: VAR_DIR, type: 'DirectoryOrCreate' },
    });
    expect(JSON.stringify([containers[0].volumeMounts, volumes])).not.toMatch(/\/usr\/(libexec|drivers)/);
    expect(parse(await sandbox.read('/var/lib/kubelet/config.yaml')).volumePluginDir).toBe(VAR_DIR);
  },
);

const hostPathIn = (stream: string) => documentsOf(stream)[0].spec.template.spec.volumes[0].hostPath.path;

test('it serves as a Helm post-renderer', async () => {
  const chart = temporaryDirectory({
    'Chart.yaml': 'apiVersion: v2\nname: agent\nversion: 1.0.0\n',
    'values.yaml': `directory: ${DEFAULT_DIR}\n`,
    'templates/agent.yaml': daemonSet('DIRECTORY/vendor~driver').replaceAll(
      'DIRECTORY',
      '{{ .Values.directory }}',
    ),
  });
  const renderer = [COMMAND, 'patch', '--os=fedora-coreos'].map((word) => `--post-renderer-args=${word}`);
  const args = ['template', chart, '--post-renderer', process.execPath, ...renderer];
  expect(hostPathIn(execFileSync(await tool('helm'), args, { encoding: 'utf8' }))).toBe(
    `${VAR_DIR}/vendor~driver`,
  );
});

test('it serves after kustomize build', async () => {
  const cwd = temporaryDirectory({
    'kustomization.yaml': 'resources: [agent.yaml]\n',
    'agent.yaml': daemonSet(DEFAULT_DIR),
  });
  const pipe = 'set -o pipefail; "$0" build . | "$@" patch --os fedora-coreos';
  const args = ['--norc', '-c', pipe, await tool('kustomize'), process.execPath, COMMAND];
  expect(hostPathIn(execFileSync('bash', args, { cwd, encoding: 'utf8', stdio: 'pipe' }))).toBe(VAR_DIR);
});

test("Helm 4 takes the manual's plugin as its post-renderer", async () => {
  const [, plugin] =
    /```yaml\n(apiVersion: v1\ntype: postrenderer[^]*?)```/.exec(
      readFileSync(`${CHECKOUT}/docs/repositories.md`, 'utf8'),
    ) ?? [];
  const [sandbox, helm] = [await openSandbox(), await tool('helm', '4.2.0')];
  await sandbox.write('/run/plugin/plugin.yaml', plugin);
  await sandbox.write('/run/chart/Chart.yaml', 'apiVersion: v2\nname: a\nversion: 1.0.0\n');
  await sandbox.write('/run/chart/templates/a.yaml', daemonSet(DEFAULT_DIR));

  const output = await sandbox.must(`${helm} plugin install /run/plugin >&2
    ${helm} template /run/chart --post-renderer kubeadm-patcher --post-renderer-args=--os=fedora-coreos`);

  expect(parse(output).spec.template.spec.volumes[0].hostPath.path).toBe(VAR_DIR);
});

test("a colleague's group-writable file is fixed, and a directory that may not be read is only a warning", async () => {
  const sandbox = await openSandbox();
  await sandbox.write('/run/shared/kubeadm.yaml', CONFIG, 0o664);
  await sandbox.must(
    `cd /run/shared; chown -R 1001:2000 .; chmod 775 .; mkdir -m 700 private; cp -r ${CHECKOUT}/bin ${CHECKOUT}/dist /run`,
  );

  const output = await sandbox.must(
    'setpriv --reuid 1002 --regid 1002 --groups 2000 node /run/bin/kubeadm-patcher.js patch --os fedora-coreos --in-place /run/shared',
  );

  expect(output).toMatch(/WARNING input.*\n.*private\n/);
  expect(await sandbox.read('/run/shared/kubeadm.yaml')).toContain(VAR_DIR);
  expect(await sandbox.must('stat -c "%a %g" /run/shared/kubeadm.yaml')).toBe('664 2000\n');
});
