// A copy of the running Node with the command inside it: a single executable application.
import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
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

async function prepareBlob(scratch) {
  const caches = join(scratch, 'caches');
  mkdirSync(caches);
  run(process.execPath, ['scripts/build/code-cache.mjs', caches]);
  const bundles = readdirSync('dist').filter((name) => name.endsWith('.js') && name !== 'index.js');
  const assets = Object.fromEntries([
    ...bundles.map((name) => [name, resolve('dist', name)]),
    ...readdirSync(caches).map((name) => [name, join(caches, name)]),
  ]);
  const entryPoints = ['scripts/package/executable-main.js'];
  await build({ entryPoints, bundle: true, platform: 'node', outfile: join(scratch, 'main.js') });
  const config = { main: 'main.js', output: 'blob', assets, disableExperimentalSEAWarning: true };
  writeFileSync(join(scratch, 'sea.json'), JSON.stringify(config));
  run(process.execPath, ['--experimental-sea-config', 'sea.json'], { cwd: scratch });
  return readFileSync(join(scratch, 'blob'));
}

export async function buildExecutable(release, scratch) {
  requireSelfContainedNode();
  writeFileSync(join(release, NOTICES), readFileSync(join('dist', NOTICES), 'utf8') + nodeNotice());
  const executable = join(release, 'kubeadm-patcher');
  copyFileSync(process.execPath, executable);
  chmodSync(executable, 0o755);
  await inject(executable, 'NODE_SEA_BLOB', await prepareBlob(scratch), { sentinelFuse: FUSE });
  if (run(executable, ['--version']).trim() !== manifest.version)
    throw new Error(`${executable} does not work`);
  return executable;
}
