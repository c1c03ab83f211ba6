import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { contentAt } from '../../change/file-changes';
import { PatcherError } from '../../errors';
import { makeDirectory, writeAtomically, writing } from '../../host/atomic-write';
import { EMITTED_PATCH } from './emitted-patches';
import type { KubernetesVersion } from '../../kubeadm/version';
import { SIGNATURE } from '../../signature';
import type { Report } from '../report';

const HEADER = `${SIGNATURE}\n`;
const FIRST_WITH_V1BETA3 = 22;

/** What is patched when no file is named. */
export function defaultConfigFor(version: KubernetesVersion | undefined): string {
  const api = version && version.minor < FIRST_WITH_V1BETA3 ? 'v1beta2' : 'v1beta3';
  return `apiVersion: kubeadm.k8s.io/${api}\nkind: ClusterConfiguration\n`;
}

export function emitPatches(directory: string, patches: readonly [string, string][], report: Report): Report {
  const files = new Map(patches);
  if (patches.some(([name, text]) => files.get(name) !== text)) {
    throw new PatcherError(
      'usage',
      'the inputs need different patches',
      'Name one config or manifest at a time.',
    );
  }
  const writes = [...files].flatMap(([name, patch]) => {
    const [target, text] = [join(directory, name), HEADER + patch];
    const current = writing(target, () => contentAt(target))?.toString();
    if (current === undefined || current.startsWith(HEADER))
      return current === text ? [] : [{ target, text }];
    throw new PatcherError('usage', 'this file is in the way', 'Move it, or name another directory.', {
      file: target,
    });
  });
  writing(directory, () => {
    // kubeadm fails on a patches directory that is missing, though not on an empty one.
    makeDirectory(directory);
    for (const { target, text } of writes) writeAtomically(target, text, { mode: 0o644 });
  });
  const stale = readdirSync(directory).filter((name) => EMITTED_PATCH.test(name) && !files.has(name));
  const notes = [
    files.size > 0 &&
      `kubeadm does not remember patches: give it ${directory} at every init, join and upgrade (\`--patches\`, or \`patches.directory\` with a config), or run \`kubeadm-patcher repair\` once the cluster is up.`,
    files.size === 0 && report.findings.length === 0 && 'No patch is needed.',
    // The input may be right only because of them, so they are not removed.
    stale.length > 0 && `Left from an earlier run, and still applied by kubeadm: ${stale.join(', ')}.`,
  ].filter((note) => note !== false);
  return {
    ...report,
    changes: writes.map(({ target }) => ({ kind: 'create', target })),
    notes: [...notes, ...report.notes],
  };
}
