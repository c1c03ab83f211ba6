import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { release } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { onMachine } from '../cluster/bed/job';
import { CACHE } from '../cluster/bed/paths';
import { temporaryDirectory } from '../support/files';
import { destroyAll, eventually, resumeControlPlane } from './bed';

afterEach(destroyAll);

const qemuUnder = async (parent?: number) =>
  Number(await onMachine(['pgrep', '--parent', String(parent), 'qemu-system']));
const hasEnded = (pid: number) =>
  !existsSync(`/proc/${pid}`) || readFileSync(`/proc/${pid}/cmdline`).length === 0;

test('a guest boots its own kernel, runs kubeadm init, and leaves nothing behind', async () => {
  // The snapshot is of a boot and an init, and is made again whenever the disk or the configs change.
  const node = await resumeControlPlane();
  const qemu = await qemuUnder(process.pid);
  expect(await node.must('uname -r')).not.toBe(`${release()}\n`);
  expect(await node.must('stat -fc %T /sys/fs/cgroup')).toBe('cgroup2fs\n');
  expect((await node.run('mkdir /usr/libexec/kubernetes')).stderr).toContain('Read-only file system');

  const listening = (await onMachine(['ss', '-Hltunp']))
    .split('\n')
    .filter((line) => line.includes(`pid=${qemu},`));
  expect(listening).toEqual([expect.stringContaining(' 127.0.0.1:')]);
  // QEMU would offer the machine's loopback at this address.
  const server = createServer((socket) => socket.end('reached')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const attempt = await node.run(
    `timeout 5 bash -c 'cat </dev/tcp/203.0.113.2/${(server.address() as AddressInfo).port}'`,
  );
  server.close();
  expect(attempt.stdout).toBe('');

  await eventually(async () =>
    expect(await node.kubectl('get', 'nodes')).toMatch(/node1 +Ready +control-plane/),
  );

  await node.destroy();
  expect([hasEnded(qemu), existsSync(join(CACHE, 'guests/0'))]).toEqual([true, false]);
});

test('a guest ends when the tests are killed', async () => {
  const outfile = join(temporaryDirectory(), 'run.cjs');
  const stdin = { contents: `require('./bed').bootNode()`, resolveDir: __dirname };
  buildSync({
    stdin,
    outfile,
    bundle: true,
    platform: 'node',
    define: { __dirname: JSON.stringify(__dirname) },
  });
  const run = spawn(process.execPath, [outfile], { stdio: 'inherit' });
  const qemu = await eventually(() => qemuUnder(run.pid)).finally(() => run.kill('SIGKILL'));

  await eventually(() => expect(hasEnded(qemu)).toBe(true), { timeout: 10 });
});
