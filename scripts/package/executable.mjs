// A copy of the running Node with the command inside it: a single executable application.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { inject } from 'postject';
import { notice } from '../build/notices.mjs';
import { manifest, NOTICES, run } from './staging.mjs';

const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';

function requireSelfContainedNode() {
  const isShared = ([name, value]) => name.startsWith('node_shared') && String(value) === 'true';
  if (process.platform !== 'linux' || Object.entries(process.config.variables).some(isShared)) {
    throw new Error(`${process.execPath} is not a self-contained Node for Linux. Use an official build.`);
  }
}

function nodeNotice() {
  const places = ['LICENSE', 'share/doc/nodejs/LICENSE'].map((path) =>
    join(dirname(process.execPath), '..', path),
  );
  const licence = places.find(existsSync);
  if (!licence) throw new Error(`Node's licence is at neither ${places.join(' nor ')}.`);
  return notice(`Node.js ${process.versions.node}`, readFileSync(licence, 'utf8'));
}

// Node takes our --env-file for its own and obeys NODE_OPTIONS, from that file too, which would run other code
// as root. It has no switch for either, so this copy of it gets other names for them.
const RENAMED = {
  '--env-file\0': '--env file\0',
  '--env-file=\0': '--env file=\0',
  'NODE_OPTIONS\0': 'NODE OPTIONS\0',
};

function deafenedNode() {
  const bytes = readFileSync(process.execPath);
  for (const [name, replacement] of Object.entries(RENAMED)) {
    const offset = bytes.indexOf(`\0${name}`);
    if (offset >= 0) bytes.write(replacement, offset + 1);
  }
  return bytes;
}

/** An unchanged Node would refuse both the option and the missing file. */
function verify(executable, scratch) {
  const env = { NODE_OPTIONS: '--no-such-option' };
  const args = ['--version', '--env-file', 'missing', '--env-file=missing'];
  const { stdout, stderr } = spawnSync(executable, args, { env, cwd: scratch, encoding: 'utf8' });
  if (stdout === `${manifest.version}\n`) return;
  throw new Error(
    `the executable does not work as made from Node ${process.version}. Use Node 20.\n${stderr}`,
  );
}

async function prepareBlob(scratch) {
  const entryPoints = ['scripts/package/executable-main.js'];
  await build({ entryPoints, bundle: true, platform: 'node', outfile: join(scratch, 'main.js') });
  const config = { main: 'main.js', output: 'blob', disableExperimentalSEAWarning: true };
  writeFileSync(join(scratch, 'sea.json'), JSON.stringify(config));
  run(process.execPath, ['--experimental-sea-config', 'sea.json'], { cwd: scratch });
  return readFileSync(join(scratch, 'blob'));
}

export async function buildExecutable(release, scratch) {
  requireSelfContainedNode();
  writeFileSync(join(release, NOTICES), readFileSync(join('dist', NOTICES), 'utf8') + nodeNotice());
  const executable = join(release, 'kubeadm-patcher');
  writeFileSync(executable, deafenedNode(), { mode: 0o755 });
  await inject(executable, 'NODE_SEA_BLOB', await prepareBlob(scratch), { sentinelFuse: FUSE });
  verify(executable, scratch);
  return executable;
}
