// The rule that docs/architecture.md shows, built into the command as that page says.
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execFileSync } from 'node:child_process';
import { parse } from 'yaml';
import { temporaryDirectory } from '../support/files';
import { CHECKOUT, destroyAll, startApiServer } from './bed';
import { storedTexts } from './operator';

const page = readFileSync(join(CHECKOUT, 'docs/architecture.md'), 'utf8');
const example = /^```ts\n([^]*?)^```/m.exec(page)?.[1] ?? '';

function buildWithExample() {
  const copy = temporaryDirectory();
  for (const name of ['src', 'bin', 'scripts', 'package.json', 'tsconfig.json'])
    cpSync(join(CHECKOUT, name), join(copy, name), { recursive: true });
  symlinkSync(join(CHECKOUT, 'node_modules'), join(copy, 'node_modules'));
  writeFileSync(join(copy, 'src/rules/audit-log.ts'), example);
  const list = join(copy, 'src/rules/index.ts');
  const listed = readFileSync(list, 'utf8').replace('  flagPaths,', '  auditLog,\n$&');
  writeFileSync(list, `import { auditLog } from './audit-log';\n${listed}`);
  execFileSync('npx', ['tsc', '--noEmit'], { cwd: copy });
  execFileSync(process.execPath, ['scripts/build.mjs'], { cwd: copy });
  return join(copy, 'bin/kubeadm-patcher.js');
}

afterAll(destroyAll);

test('in under 60 lines, it sets a flag with its volume on the node and in the stored configuration', async () => {
  expect(example.split('\n').length).toBeLessThan(60);
  const command = buildWithExample();
  const api = await startApiServer();
  await api.must(['cp', '-a', join(CHECKOUT, 'fixtures/coreos-node'), '/var/tmp/node']);
  const run = async (name: string) => {
    const host = ['--root=/var/tmp/node/root', '--mountinfo=/var/tmp/node/mountinfo'];
    const options = [
      ...host,
      '--kubeconfig=/etc/kubernetes/admin.conf',
      '--ignore=config-drift',
      '-o',
      'json',
    ];
    return JSON.parse(await api.must([process.execPath, command, name, ...options]));
  };

  const { mended } = await run('repair');

  expect(mended.filter(({ rule }) => rule === 'audit-log').map(({ message }) => message)).toEqual([
    'kube-apiserver keeps no audit log',
    'the kube-apiserver that kubeadm will write keeps no audit log',
  ]);
  const [name, path] = ['var-log-kubernetes', '/var/log/kubernetes'];
  const { spec } = parse(await api.read('/var/tmp/node/root/etc/kubernetes/manifests/kube-apiserver.yaml'));
  expect(spec.containers[0].command).toContain(`--audit-log-path=${path}/audit.log`);
  expect(spec.containers[0].volumeMounts).toContainEqual({ name, mountPath: path });
  expect(spec.volumes).toContainEqual({ name, hostPath: { path, type: 'DirectoryOrCreate' } });
  const { apiServer } = parse((await storedTexts(api)).kubeadm);
  expect(apiServer.extraArgs).toEqual([{ name: 'audit-log-path', value: `${path}/audit.log` }]);
  expect(apiServer.extraVolumes).toContainEqual({
    name,
    hostPath: path,
    mountPath: path,
    pathType: 'DirectoryOrCreate',
  });
  expect((await run('preflight')).findings).toEqual([]);
});
