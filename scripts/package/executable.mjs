// A copy of the target's Node with the command inside it: a single executable application.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { inject } from 'postject';
import { notice } from '../build/notices.mjs';
import { manifest, NOTICES, run } from './staging.mjs';

const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';

/** Gives its version. */
export function requireSelfContainedNode({ node, architecture, command }) {
  const question = 'JSON.stringify([process.versions.node, process.config.variables])';
  const answer = architecture && spawnSync(...command(node, ['--print', question], { encoding: 'utf8' }));
  const [version, variables] =
    answer?.status === 0 && answer.stdout[0] === '[' ? JSON.parse(answer.stdout) : [];
  const isShared = ([name, value]) => name.startsWith('node_shared') && String(value) === 'true';
  if (version && !Object.entries(variables).some(isShared)) return version;
  const complaint = `${node} is not a self-contained Node for Linux. Use an official build.\n${answer?.stderr ?? ''}`;
  throw new Error(complaint.trim());
}

function nodeNotice({ node, nodeVersion }) {
  const places = ['LICENSE', 'share/doc/nodejs/LICENSE'].map((path) => join(dirname(node), '..', path));
  const licence = places.find(existsSync);
  if (!licence) throw new Error(`Node's licence is at neither ${places.join(' nor ')}.`);
  return notice(`Node.js ${nodeVersion}`, readFileSync(licence, 'utf8'));
}

// Node takes our --env-file for its own and obeys NODE_OPTIONS, from that file too, which would run other code
// as root. A Node without options against that gets other names for them.
const RENAMED = {
  '--env-file\0': '--env file\0',
  '--env-file=\0': '--env file=\0',
  'NODE_OPTIONS\0': 'NODE OPTIONS\0',
};

function deafened(bytes) {
  for (const [name, replacement] of Object.entries(RENAMED)) {
    const offset = bytes.indexOf(`\0${name}`);
    if (offset >= 0) bytes.write(replacement, offset + 1);
  }
  return bytes;
}

/** Gives its complaint if it refuses the option or the missing file, as Node itself would. */
function complaintOf(executable, scratch, { command }) {
  const env = { NODE_OPTIONS: '--no-such-option' };
  const args = ['--version', '--env-file', 'missing', '--env-file=missing'];
  const { stdout, stderr } = spawnSync(...command(executable, args, { env, cwd: scratch, encoding: 'utf8' }));
  return stdout === `${manifest.version}\n` ? undefined : `${stderr}`;
}

async function prepareBlob(scratch, { node, emulator, command }) {
  const entryPoints = ['scripts/package/executable-main.js'];
  await build({ entryPoints, bundle: true, platform: 'node', outfile: join(scratch, 'main.js') });
  // With these two, Node reads no option from the command line or the environment. An older one ignores them.
  const ownOptions = { execArgv: ['--'], execArgvExtension: 'none' };
  // The code cache goes inside the executable. Node's compile cache would need files on the node.
  // One that an emulator has made may not suit a real processor.
  const config = {
    main: 'main.js',
    output: 'blob',
    disableExperimentalSEAWarning: true,
    useCodeCache: !emulator,
    ...ownOptions,
  };
  writeFileSync(join(scratch, 'sea.json'), JSON.stringify(config));
  run(...command(node, ['--experimental-sea-config', 'sea.json'], { cwd: scratch }));
  return readFileSync(join(scratch, 'blob'));
}

export async function buildExecutable(release, scratch, target) {
  writeFileSync(join(release, NOTICES), readFileSync(join('dist', NOTICES), 'utf8') + nodeNotice(target));
  const executable = join(release, 'kubeadm-patcher');
  const blob = await prepareBlob(scratch, target);
  let complaint;
  for (const adapt of [(bytes) => bytes, deafened]) {
    writeFileSync(executable, adapt(readFileSync(target.node)), { mode: 0o755 });
    await inject(executable, 'NODE_SEA_BLOB', blob, { sentinelFuse: FUSE });
    complaint = complaintOf(executable, scratch, target);
    if (complaint === undefined) return executable;
  }
  rmSync(executable);
  throw new Error(
    `the executable does not work as made from Node ${target.nodeVersion}. Use a current release.\n${complaint}`,
  );
}
