// Builds the named artefacts, or all of them, into release/.
import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { buildExecutable, requireSelfContainedNode } from './package/executable.mjs';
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

// By the Debian package that has each.
const TOOLS = {
  image: { tar: 'tar', ldd: 'libc-bin', 'dpkg-query': 'dpkg', '/usr/bin/nsenter': 'util-linux' },
  sysext: { tar: 'tar', mksquashfs: 'squashfs-tools' },
  npm: { npm: 'npm' },
};

function requireTools(names) {
  const isFound = (program) =>
    (process.env.PATH ?? '').split(delimiter).some((each) => existsSync(resolve(each, program)));
  const missing = names.flatMap((name) =>
    Object.entries(TOOLS[name] ?? {}).flatMap(([program, source]) =>
      isFound(program) ? [] : [`${name} needs ${program}, from ${source}`],
    ),
  );
  if (missing.length > 0) throw new Error(`nothing was built: ${missing.join('; ')}.`);
  if (names.includes('executable')) requireSelfContainedNode();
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
  requireTools(names);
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
