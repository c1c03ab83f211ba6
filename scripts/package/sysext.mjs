// A systemd-sysext image, which lays the executable over a read-only /usr.
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { EPOCH, installed, run, stage, tar } from './staging.mjs';

// A merged directory takes its SELinux label from the extension, so without these /usr itself would lose its own.
const LABELLED = [
  ['usr_t', '--no-recursion', 'usr'],
  ['bin_t', 'usr/bin'],
  ['lib_t', 'usr/lib'],
  ['usr_t', 'usr/share'],
];

export function buildSysext(release, scratch, { architecture }) {
  const root = join(scratch, 'root');
  stage(root, {
    ...installed(release),
    '/usr/lib/extension-release.d/extension-release.kubeadm-patcher': `ID=_any\nARCHITECTURE=${architecture.systemd}\n`,
  });
  // By way of tar, because only root could label the files themselves.
  const archive = join(scratch, 'root.tar');
  for (const [type, ...members] of LABELLED) {
    const label = `SCHILY.xattr.security.selinux:=system_u:object_r:${type}:s0`;
    tar(archive, root, '--append', '--format=posix', `--pax-option=${label}`, ...members);
  }
  // systemd takes the extension's name from the file's, so that cannot hold a version.
  const image = join(release, 'kubeadm-patcher.raw');
  const input = openSync(archive);
  const top = ['-root-mode', '755', '-root-uid', '0', '-root-gid', '0', '-root-time', String(EPOCH)];
  run('mksquashfs', ['-', image, '-tar', '-comp', 'gzip', '-Xcompression-level', '6', '-quiet', ...top], {
    stdio: [input, 'pipe', 'pipe'],
    env: { ...process.env, SOURCE_DATE_EPOCH: String(EPOCH) },
  });
  closeSync(input);
  return image;
}
