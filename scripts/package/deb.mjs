// A package for Debian and Ubuntu.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { BEFORE_REMOVAL, DESCRIPTION, packagedFiles } from './contents.mjs';
import { EPOCH, manifest, run, stage, SUMMARY } from './staging.mjs';

export function buildDeb(release, scratch, { architecture }) {
  const { name, version } = manifest;
  stage(scratch, packagedFiles(release, '/usr/share/zsh/vendor-completions'));
  const control = {
    Package: name,
    Version: version,
    Architecture: architecture.debian,
    Maintainer: process.env.DEBEMAIL ?? name,
    'Installed-Size': parseInt(run('du', ['--summarize', '--apparent-size', '-k', scratch])),
    Depends: 'libc6 (>= 2.28), libstdc++6',
    Section: 'admin',
    Priority: 'optional',
    Description: `${SUMMARY}\n${DESCRIPTION.replace(/^/gm, ' ')}`,
  };
  stage(scratch, {
    'DEBIAN/control': Object.entries(control)
      .map(([field, value]) => `${field}: ${value}\n`)
      .join(''),
    'DEBIAN/prerm': `#!/bin/sh\n[ "$1" = remove ] || exit 0\n${BEFORE_REMOVAL}\n`,
  });
  chmodSync(join(scratch, 'DEBIAN/prerm'), 0o755);
  const archive = join(release, `${name}_${version}_${architecture.debian}.deb`);
  // Every dpkg reads gzip, and xz takes ten times as long.
  run('dpkg-deb', ['--build', '--root-owner-group', '-Zgzip', '-z6', scratch, archive], {
    env: { ...process.env, SOURCE_DATE_EPOCH: String(EPOCH) },
  });
  return archive;
}
