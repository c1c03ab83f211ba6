// Builds the named artefacts, or all of them, into release/.
import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { buildExecutable } from './package/executable.mjs';
import { buildImage } from './package/image.mjs';
import { buildSysext } from './package/sysext.mjs';
import { buildTarball } from './package/tarball.mjs';

const builders = { executable: buildExecutable, image: buildImage, sysext: buildSysext, npm: buildTarball };
const release = resolve('release');

function chosen(names) {
  const unknown = names.find((name) => !Object.hasOwn(builders, name));
  if (unknown) throw new Error(`there is no "${unknown}". Choose from: ${Object.keys(builders).join(', ')}.`);
  const needsExecutable = names.includes('image') || names.includes('sysext');
  return Object.keys(builders).filter(
    (name) => names.length === 0 || names.includes(name) || (name === 'executable' && needsExecutable),
  );
}

function writeChecksums() {
  const sumOf = (name) =>
    createHash('sha256')
      .update(readFileSync(join(release, name)))
      .digest('hex');
  const lines = readdirSync(release)
    .sort()
    .map((name) => `${sumOf(name)}  ${name}\n`);
  writeFileSync(join(release, 'SHA256SUMS'), lines.join(''));
}

// The modes of what is packed must not depend on who packs it.
process.umask(0o022);
const scratch = mkdtempSync(join(tmpdir(), 'kubeadm-patcher-package-'));
try {
  const names = chosen(process.argv.slice(2));
  // What is left from another version must not be signed off with this one.
  rmSync(release, { recursive: true, force: true });
  mkdirSync(release);
  for (const name of names) {
    mkdirSync(join(scratch, name));
    console.log(await builders[name](release, join(scratch, name)));
  }
  writeChecksums();
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true });
}
