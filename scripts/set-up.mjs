// Makes a fresh clone runnable: installs the locked dependencies and builds, each only when out of date.
import { execFileSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
// Standard output is left to the command that follows.
const run = (program, ...args) => execFileSync(program, args, { stdio: ['ignore', 2, 2] });

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  run('npm', 'ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error');
}

const under = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
const inputs = [
  ...under('src'),
  ...under('scripts/build'),
  'scripts/build.mjs',
  'package.json',
  'package-lock.json',
];
// The notices are written once every bundle is.
if (inputs.some((path) => modified(path) > modified('dist/THIRD-PARTY-NOTICES.txt'))) {
  run(process.execPath, 'scripts/build.mjs');
}
