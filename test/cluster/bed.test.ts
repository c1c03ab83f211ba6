import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { CHECKOUT, destroyAll, eventually, inMountNamespace, openSandbox, startApiServer } from './bed';
import { Job } from './bed/job';

afterEach(destroyAll);

test('a mount namespace has a read-only /usr and keeps its files from the machine', async () => {
  const result = await inMountNamespace('touch /etc/left-by-the-bed; mkdir /usr/libexec/kubernetes', {
    usr: 'read-only',
  });

  expect(result.stderr).toContain('Read-only file system');
  expect(existsSync('/etc/left-by-the-bed')).toBe(false);
});

describe.each(['memory', 'disk'] as const)('a sandbox with its files in %s', (storage) => {
  const PLACES = ['/', '/tmp', '/var/tmp', '/root', '/run', '/dev', '/dev/shm', CHECKOUT];

  test('cannot write more than its size', async () => {
    const sandbox = await openSandbox({ storage });

    expect((await sandbox.run('fallocate --length 3G /tmp/large')).stderr).toContain('No space left');
  });

  test('leaves no file, process or loop device when the process that opened it is killed', async () => {
    const mark = `left-${randomUUID()}`;
    const paths = PLACES.map((place) => join(place, mark));
    const script = `for path in ${paths.join(' ')}; do mkdir $path; mknod $path/zero.yaml c 1 5; done
      chattr +i /tmp/${mark}; mountpoint --fs-devno /dev/shm`;
    const contents = `require('./bed').openSandbox({ storage: '${storage}' }).then(async (sandbox) => {
      sandbox.start('exec -a ${mark} sleep 600');
      console.log(await sandbox.must(${JSON.stringify(script)}));
    });`;
    const { outputFiles } = buildSync({
      stdin: { contents, resolveDir: __dirname },
      define: { __dirname: JSON.stringify(__dirname) },
      bundle: true,
      platform: 'node',
      write: false,
    });
    const opener = spawn(process.execPath, { stdio: ['pipe', 'pipe', 'inherit'] });
    opener.stdin.end(outputFiles[0].text);
    const device = String(await once(opener.stdout, 'data')).trim();
    const printed = async (...command: string[]) => (await new Job(command).result).stdout;
    const traces = async () => ({
      files: paths.filter((path) => existsSync(path)),
      isRunning: (await printed('pgrep', '-f', `^${mark}`)) !== '',
      hasLoopDevice: (await printed('losetup', '--output=BACK-MAJ:MIN')).split(/\s+/).includes(device),
    });
    const whileOpen = await traces();

    opener.kill('SIGKILL');

    expect(whileOpen).toEqual({ files: [], isRunning: true, hasLoopDevice: storage === 'disk' });
    await eventually(async () =>
      expect(await traces()).toEqual({ files: [], isRunning: false, hasLoopDevice: false }),
    );
  });
});

test("the API server holds kubeadm's ConfigMaps and tells identities apart", async () => {
  const api = await startApiServer();
  const readAs = async (identity: Parameters<typeof api.kubeconfig>[0]) =>
    api.run('kubectl -n kube-system get configmap kubeadm-config kubelet-config', {
      env: { KUBECONFIG: await api.kubeconfig(identity) },
    });

  expect(await readAs('admin')).toMatchObject({ status: 0 });
  expect(await readAs('kubelet')).toMatchObject({ status: 0 });
  expect((await readAs('nobody')).stderr).toContain('Forbidden');
  expect((await readAs('expired')).stderr).toContain('You must be logged in');
});
