// A package for Fedora, RHEL, SUSE and their kin.
import { join } from 'node:path';
import { BEFORE_REMOVAL, DESCRIPTION, DOCS, packagedFiles } from './contents.mjs';
import { EPOCH, manifest, run, stage, SUMMARY } from './staging.mjs';

export function buildRpm(release, scratch, { architecture }) {
  const { name, version, license = 'NOASSERTION' } = manifest;
  const files = packagedFiles(release, '/usr/share/zsh/site-functions');
  const root = join(scratch, 'root');
  stage(root, files);
  stage(scratch, {
    spec: `Name: ${name}
Version: ${version}
Release: 1
Summary: ${SUMMARY}
License: ${license}

%description
${DESCRIPTION}

%install
cp -a '${root}'/. '%{buildroot}'

%preun
[ "$1" = 0 ] || exit 0
${BEFORE_REMOVAL}

%files
${[...Object.keys(files).filter((path) => !path.startsWith(DOCS)), DOCS].join('\n')}
`,
  });
  const archive = `${name}-${version}-1.${architecture.kernel}.rpm`;
  const macros = {
    _topdir: scratch,
    _tmppath: scratch,
    _dbpath: join(scratch, 'database'),
    _rpmdir: release,
    _rpmfilename: archive,
    _buildhost: 'localhost',
    _binary_payload: 'w6.gzdio',
    // Stripping would break the executable, and its build id is that of every copy of this Node.js.
    __os_install_post: '%{nil}',
    debug_package: '%{nil}',
    _build_id_links: 'none',
    clamp_mtime_to_source_date_epoch: 1,
    use_source_date_epoch_as_buildtime: 1,
  };
  const definitions = Object.entries(macros).map((pair) => `--define=${pair.join(' ')}`);
  run('rpmbuild', ['-bb', '--quiet', `--target=${architecture.kernel}-linux`, ...definitions, 'spec'], {
    cwd: scratch,
    env: { ...process.env, SOURCE_DATE_EPOCH: String(EPOCH) },
  });
  return join(release, archive);
}
