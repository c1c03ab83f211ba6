import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT, VERSION } from '../../../test/cluster/bed';
import { memoryUnder, PATCHER, race, rowOf, timesAsLong } from '../measure.mjs';

const CERTIFICATES = 140;

export const title = 'Preflight on a node';

/** As update-ca-certificates leaves them: a link by hash, to a link by name, to a file under /usr. */
function addCertificates(root) {
  const store = '/usr/share/ca-certificates/mozilla';
  mkdirSync(root + store, { recursive: true });
  for (let index = 0; index < CERTIFICATES; index++) {
    const [name, hash] = [`Authority_${index}`, (0x10000000 + index * 0x1234567).toString(16)];
    writeFileSync(`${root}${store}/${name}.crt`, `certificate ${index}\n`);
    symlinkSync(`${store}/${name}.crt`, `${root}/etc/ssl/certs/${name}.pem`);
    symlinkSync(`${name}.pem`, `${root}/etc/ssl/certs/${hash}.0`);
  }
}

export async function run({ scratch, runs = 31 }) {
  cpSync(join(CHECKOUT, 'fixtures/coreos-node'), scratch, { recursive: true, verbatimSymlinks: true });
  addCertificates(join(scratch, 'root'));
  const flags = ['--offline', '--kubernetes-version', VERSION, '--root', 'root', '--mountinfo', 'mountinfo'];
  execFileSync(process.execPath, ['scripts/package.mjs', 'executable'], { cwd: CHECKOUT, stdio: 'pipe' });
  const contender = (name, program) => ({
    name: `\`preflight --offline\`, ${name}`,
    command: [program, 'preflight', ...flags],
    status: 1,
    check: (output) => assert.match(output, /\[ERROR flex-volume-dir\]/),
  });
  const results = await race(
    [
      contender('the executable', join(CHECKOUT, 'release/kubeadm-patcher')),
      contender('from npm', PATCHER),
      { name: '`node -e 0`', command: [process.execPath, '-e', '0'] },
    ],
    { scratch, runs },
  );
  const [executable, installed, bare] = results;
  return {
    rows: results.map(rowOf),
    targets: [
      timesAsLong('The executable takes at most 4 times `node -e 0`', executable, bare, 4),
      timesAsLong('From npm, beside `node -e 0`', installed, bare),
      memoryUnder('Under 80 MB', executable.megabytes > installed.megabytes ? executable : installed, 80),
    ],
  };
}
