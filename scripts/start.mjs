// With arguments, runs the command. Without, shows it at work on a copy of a sample node.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const command = resolve('bin/kubeadm-patcher.js');
// npm has changed to the project's folder, but the arguments are relative to the caller's.
const run = (args) =>
  spawnSync(process.execPath, ['--', command, ...args], { stdio: 'inherit', cwd: process.env.INIT_CWD })
    .status ?? 2;

function editByHand(manifest) {
  const flag = '--event-ttl=24h';
  console.log(`\n# Someone adds ${flag} to ${manifest} by hand.`);
  writeFileSync(manifest, readFileSync(manifest, 'utf8').replace('    image: ', `    - ${flag}\n$&`));
}

function demonstrate() {
  const node = mkdtempSync(join(tmpdir(), 'coreos-node-'));
  try {
    cpSync('fixtures/coreos-node', node, { recursive: true, verbatimSymlinks: true });
    const [root, mountinfo, config] = ['root', 'mountinfo', 'kubeadm.yaml'].map((name) => join(node, name));
    cpSync('fixtures/coreos-kubeadm.yaml', config);
    const exits = (name, expected) => {
      const args = [name, '--root', root, '--mountinfo', mountinfo, '--config', config];
      console.log(`\n$ kubeadm-patcher ${args.join(' ')}`);
      const status = run(args);
      console.log(`(exit status ${status})`);
      return status === expected;
    };
    if (!(exits('preflight', 1) && exits('repair', 0) && exits('preflight', 0))) return 1;
    editByHand(join(root, 'etc/kubernetes/manifests/kube-apiserver.yaml'));
    const isAsExpected = exits('preflight', 3) && exits('adopt', 0) && exits('preflight', 0);
    return isAsExpected ? 0 : 1;
  } finally {
    rmSync(node, { recursive: true, force: true });
  }
}

const args = process.argv.slice(2);
process.exitCode = args.length > 0 ? run(args) : demonstrate();
