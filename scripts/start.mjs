// With arguments, runs the command. Without, shows it at work on a copy of a sample node.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const command = resolve('bin/kubeadm-patcher.js');
// npm has changed to the project's folder, but the arguments are relative to the caller's.
const run = (args) =>
  spawnSync(process.execPath, ['--', command, ...args], { stdio: 'inherit', cwd: process.env.INIT_CWD })
    .status ?? 2;

function demonstrate() {
  const node = mkdtempSync(join(tmpdir(), 'coreos-node-'));
  try {
    cpSync('fixtures/coreos-node', node, { recursive: true, verbatimSymlinks: true });
    const steps = [
      ['preflight', 1],
      ['repair', 0],
      ['preflight', 0],
    ];
    const isAsExpected = steps.every(([name, expected]) => {
      const args = [name, '--root', join(node, 'root'), '--mountinfo', join(node, 'mountinfo')];
      console.log(`\n$ kubeadm-patcher ${args.join(' ')}`);
      const status = run(args);
      console.log(`(exit status ${status})`);
      return status === expected;
    });
    return isAsExpected ? 0 : 1;
  } finally {
    rmSync(node, { recursive: true, force: true });
  }
}

const args = process.argv.slice(2);
process.exitCode = args.length > 0 ? run(args) : demonstrate();
