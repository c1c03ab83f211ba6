// The built command, as an operator runs it.
import { spawnSync } from 'node:child_process';
import type { SpawnSyncOptions } from 'node:child_process';
import { resolve } from 'node:path';

export const CHECKOUT = resolve(__dirname, '../..');
export const COMMAND = resolve(CHECKOUT, 'bin/kubeadm-patcher.js');

export function run(args: string[], options: SpawnSyncOptions = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, ['--', COMMAND, ...args], {
    timeout: 50_000,
    maxBuffer: 2 ** 28,
    ...options,
    encoding: 'utf8',
  });
  return { status, stdout, stderr };
}

export function runJson(args: string[], options: SpawnSyncOptions = {}) {
  const { status, stdout } = run([...args, '-o', 'json'], options);
  return { status, report: JSON.parse(stdout) };
}
