// Builds the named artefacts, or all of them, into release/. With `--node`, they are made from that Node.js, and
// those of another architecture go into release-ARCHITECTURE/.
import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { buildDeb } from './package/deb.mjs';
import { buildExecutable, requireSelfContainedNode } from './package/executable.mjs';
import { buildImage } from './package/image.mjs';
import { buildRpm } from './package/rpm.mjs';
import { buildSysext } from './package/sysext.mjs';
import { buildTarball } from './package/tarball.mjs';
import { targetOf, withSystem } from './package/target.mjs';

const builders = {
  executable: buildExecutable,
  image: buildImage,
  sysext: buildSysext,
  deb: buildDeb,
  rpm: buildRpm,
  npm: buildTarball,
};

function chosen(names) {
  const unknown = names.find((name) => !Object.hasOwn(builders, name));
  if (unknown) throw new Error(`there is no "${unknown}". Choose from: ${Object.keys(builders).join(', ')}.`);
  const needsExecutable = names.some((name) => name !== 'npm');
  return Object.keys(builders).filter(
    (name) => names.length === 0 || names.includes(name) || (name === 'executable' && needsExecutable),
  );
}

// By the Debian package that has each.
const TOOLS = {
  image: { tar: 'tar', 'dpkg-query': 'dpkg', '/usr/bin/nsenter': 'util-linux' },
  sysext: { tar: 'tar', mksquashfs: 'squashfs-tools' },
  deb: { 'dpkg-deb': 'dpkg' },
  rpm: { rpmbuild: 'rpm' },
  npm: { npm: 'npm' },
};

function requireTools(names, { emulator }) {
  const tools = { ...TOOLS, executable: emulator && { [emulator]: 'qemu-user', 'apt-get': 'apt' } };
  const isFound = (program) =>
    (process.env.PATH ?? '').split(delimiter).some((each) => existsSync(resolve(each, program)));
  const missing = names.flatMap((name) =>
    Object.entries(tools[name] ?? {}).flatMap(([program, source]) =>
      isFound(program) ? [] : [`${name} needs ${program}, from ${source}`],
    ),
  );
  if (missing.length > 0) throw new Error(`nothing was built: ${missing.join('; ')}.`);
}

function prepared(target, scratch) {
  const runnable = withSystem(target, scratch);
  return { ...runnable, nodeVersion: requireSelfContainedNode(runnable) };
}

function writeChecksums(release) {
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
  const { values, positionals } = parseArgs({
    options: { node: { type: 'string' } },
    allowPositionals: true,
  });
  const names = chosen(positionals);
  // npm runs a script in the checkout, wherever it was called from.
  const named = targetOf(realpathSync(resolve(process.env.INIT_CWD ?? '.', values.node ?? process.execPath)));
  requireTools(names, named);
  const target = names.includes('executable') ? prepared(named, join(scratch, 'system')) : named;
  const release = resolve(target.emulator ? `release-${target.architecture.debian}` : 'release');
  // What is left from another version must not be signed off with this one.
  rmSync(release, { recursive: true, force: true });
  mkdirSync(release);
  for (const name of names) {
    mkdirSync(join(scratch, name));
    console.log(await builders[name](release, join(scratch, name), target));
  }
  writeChecksums(release);
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true });
}
