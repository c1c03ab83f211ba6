// Writes code caches for this Node into the given directory. V8 compiles a function when it first runs, so
// the commonest commands are run first, on the sample node, which they only read.
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { createLoader } from '../../bin/load.js';

const isBundle = (name) => name.endsWith('.js') && existsSync(join('dist', name));
const { load, caches } = createLoader((name) =>
  isBundle(name) ? readFileSync(join('dist', name)) : undefined,
);

const node = ['--root', 'fixtures/coreos-node/root', '--mountinfo', 'fixtures/coreos-node/mountinfo'];
await load('cli.js').main(['preflight', ...node], []);
await load('cli.js').main(['patch', '--os', 'coreos', 'fixtures/coreos-node/root/etc/kubernetes'], []);
// A cache is accepted only under the flags that it was made with, and `patch` has changed this one.
setFlagsFromString('--turbo-inlining');
for (const name of ['kubeconfig.js', 'yaml.js', 'toml-eslint-parser.js']) load(name);

for (const [name, cache] of caches()) {
  const path = join(process.argv[2], name);
  // A command that starts meanwhile must not see half of one.
  writeFileSync(`${path}.${process.pid}`, cache);
  renameSync(`${path}.${process.pid}`, path);
}
// The sample node's fault is no failure of the build.
process.exitCode = 0;
