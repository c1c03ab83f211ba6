// Putting back an older control plane would be a downgrade, which Kubernetes does not support.
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { PatcherError } from '../errors';
import { contentAt } from './file-changes';

const VERSION =
  /(kube-(?:apiserver|controller-manager|scheduler)|hyperkube|kubernetesVersion)(?:-a\w+64)?"?: ?["']?v?(1\.\d+[\w.+-]*)/g;

/** Such as `kube-scheduler:v1.34.3`. */
export function versionsIn(text: string): string[] {
  return [...text.matchAll(VERSION)].map(([, name = '', version = '']) => `${name}:v${version}`);
}

/** Those of the other manifests in a file's directory. */
export function versionsBeside(path: string): string[] {
  const directory = dirname(path);
  const versions = (existsSync(directory) ? readdirSync(directory) : [])
    .filter((name) => !name.startsWith('.') && name !== basename(path))
    .flatMap((name) => versionsIn(contentAt(join(directory, name))?.toString() ?? ''));
  return [...new Set(versions)].sort();
}

export function checkSameVersion(old: readonly string[], present: readonly string[], file: string): void {
  for (const [name, version = ''] of present
    .filter((each) => !old.includes(each))
    .map((each) => each.split(':'))) {
    const former = old.map((each) => each.split(':')).find(([each]) => each === name)?.[1];
    if (former === undefined) continue;
    const message = `it is now for Kubernetes ${version}, and the journal's copy is for ${former}`;
    const remedy = 'Not even --force restores another version. Undo the change by hand.';
    throw new PatcherError('journal', message, remedy, { file });
  }
}
