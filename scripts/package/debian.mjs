// Debian's libraries and nsenter for another architecture, from the builder's own apt sources. Nothing is installed.
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { run, stage } from './staging.mjs';

const PACKAGES = ['base-files', 'libstdc++6', 'util-linux'];

function download(architecture, scratch) {
  const [lists, archives] = ['lists', 'archives'].map((name) => join(scratch, name));
  for (const directory of [lists, archives]) mkdirSync(join(directory, 'partial'), { recursive: true });
  stage(scratch, {
    status: '',
    'apt.conf': `#clear APT::Architectures;
      #clear APT::Update;
      #clear DPkg;
      APT::Architecture "${architecture}";
      APT::Architectures { "${architecture}"; };
      Acquire::Languages "none";
      Debug::NoLocking "true";
      Dir::Cache "${scratch}";
      Dir::Cache::archives "${archives}";
      Dir::State "${scratch}";
      Dir::State::lists "${lists}";
      Dir::State::status "${scratch}/status";\n`,
  });
  const apt = (...args) => run('apt-get', ['-qq', '--config-file', join(scratch, 'apt.conf'), ...args]);
  apt('update');
  apt('install', '--download-only', '--no-install-recommends', ...PACKAGES);
  return readdirSync(archives).flatMap((name) => (name.endsWith('.deb') ? [join(archives, name)] : []));
}

/** Gives the root of the unpacked packages. It has a database, so that `dpkg-query` can tell whose a file is. */
export function fetchDebian(architecture, scratch) {
  const root = join(scratch, 'root');
  const records = download(architecture, scratch).map((archive) => {
    const name = run('dpkg-deb', ['--field', archive, 'Package']).trim();
    const paths = run('dpkg-deb', ['--vextract', archive, root]).replace(/^\.\/$|^\.|\/$/gm, '');
    stage(root, { [`/var/lib/dpkg/info/${name}.list`]: paths.trimStart() });
    return `Status: install ok installed\n${run('dpkg-deb', ['--field', archive])}`;
  });
  stage(root, { '/var/lib/dpkg/status': records.join('\n') });
  return root;
}
