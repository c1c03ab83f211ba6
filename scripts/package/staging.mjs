// Laying out a tree of files, and archiving it.
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
export const SUMMARY = 'Safe changes and upgrades for kubeadm control planes';
export const NOTICES = 'THIRD-PARTY-NOTICES.txt';
/** Every file gets this time, so that the same input gives the same bytes. */
export const EPOCH = Number(process.env.SOURCE_DATE_EPOCH ?? 0);

export function run(program, args, options = {}) {
  const { error, status, stdout, stderr } = spawnSync(program, args, { encoding: 'utf8', ...options });
  if (error) throw new Error(`cannot run ${program} (${error.code}). See "Building" in docs/install.md.`);
  if (status !== 0) throw new Error(`${program} failed: ${stderr.trim() || stdout.trim()}`);
  return stdout;
}

/** `files` gives, by path, a text or `{ from }`. */
export function stage(root, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name);
    mkdirSync(dirname(path), { recursive: true });
    if (content.from) copyFileSync(content.from, path);
    else writeFileSync(path, content);
  }
}

/** Where the executable and its notices lie in an image or a package. */
export function installed(release) {
  return {
    '/usr/bin/kubeadm-patcher': { from: join(release, 'kubeadm-patcher') },
    [`/usr/share/doc/kubeadm-patcher/${NOTICES}`]: { from: join(release, NOTICES) },
  };
}

export function tar(archive, root, ...args) {
  const neutral = ['--sort=name', `--mtime=@${EPOCH}`, '--owner=0', '--group=0', '--numeric-owner'];
  run('tar', ['--file', archive, '--directory', root, ...neutral, ...args]);
}
