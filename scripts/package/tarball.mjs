// The npm package. It is packed from a copy, so that npm does not build dist/ again under a running test.
import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { manifest, run } from './staging.mjs';

export async function buildTarball(release, scratch) {
  for (const name of [...manifest.files, 'README.md', 'LICENSE'].filter(existsSync)) {
    cpSync(name, join(scratch, name), { recursive: true });
  }
  const { writeTypes } = await import('../build/types.mjs');
  writeTypes(join(scratch, 'dist/types'));
  const shipped = { ...manifest, scripts: undefined, devDependencies: undefined };
  writeFileSync(join(scratch, 'package.json'), `${JSON.stringify(shipped, null, 2)}\n`);
  run('npm', ['pack', '--pack-destination', release], { cwd: scratch });
  return join(release, `${manifest.name}-${manifest.version}.tgz`);
}
