// The copy of the kubelet's data. Neither tree is ever deleted; a marker lets a copy that was cut short resume.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PatcherError } from '../errors';
import { COPY_MARKER } from '../finding';
import { makeDirectory, removeFile, syncDirectory, writing } from '../host/atomic-write';
import type { Host } from '../host/host';
import { mountAt } from '../host/mounts';
import { realPathOf, reread } from '../host/open';
import { run } from '../host/programs';
import { withPolicyLabels } from '../host/selinux';
import { usageOf } from '../host/space';
import { contentAt } from './file-changes';
import type { StepOf } from './journal';
import type { Change } from './plan';

export type TreeCopy = Extract<Change, { kind: 'copy-tree' }>;

/** Claims the target before anything else is written. */
export function beginTreeCopy(host: Host, { to, names }: TreeCopy): void {
  writing(to, () => {
    const target = realPathOf(host, to);
    const marker = join(target, COPY_MARKER);
    const extent = names ? 'part' : 'whole';
    // By now it may be the only record that the target holds the kubelet's own data.
    if (contentAt(marker)?.toString() === extent) return;
    withPolicyLabels(host, target, () => {
      makeDirectory(target, 0o700);
    });
    removeFile(marker);
    // Not by way of a staged file: one left behind would look like someone else's data.
    writeFileSync(marker, extent, { mode: 0o600, flag: 'wx', flush: true });
    syncDirectory(target);
  });
}

// Node can neither read nor write extended attributes, so this is left to cp.
export function copyTree(host: Host, { from, to, names = ['.'] }: TreeCopy): void {
  const must = (program: string, ...args: string[]): void => {
    const { isOk, complaint } = run(program, args, 0);
    if (isOk) return;
    const message = `cannot copy ${from}: ${complaint.split('\n')[0] ?? ''}`;
    const remedy = 'Nothing was deleted. Fix the cause and run the command again: it resumes.';
    throw new PatcherError('write-failed', message, remedy, { file: to });
  };
  const [source, target] = [realPathOf(host, from), realPathOf(host, to)];
  const sources = names.map((name) => `${source}/${name}`);
  if (sources.length > 0)
    must('cp', '--archive', '--preserve=xattr', '--remove-destination', '--', ...sources, target);
  must('sync', '--file-system', target);
}

/** From here on, any change in the copy is the kubelet's. */
export function endTreeCopy(host: Host, step: StepOf<'copy-tree'>): StepOf<'copy-tree'> {
  writing(step.to, () => {
    removeFile(join(realPathOf(host, step.to), COPY_MARKER));
  });
  return { ...step, changed: usageOf(reread(host), step.to).changed };
}

/** Without the mount, the kubelet would go back to the old tree. */
export function checkTreeUnused(
  host: Host,
  { from, to, changed }: StepOf<'copy-tree'>,
  isForced: boolean,
): void {
  const refusal = (message: string, remedy: string): PatcherError =>
    new PatcherError('journal', message, remedy, { file: from });
  const copyBack = `copy the data back with \`cp -a ${to}/. ${from}\`, and run \`rollback --force\`.`;
  if (mountAt(host.mounts(), from)?.point === from) {
    throw refusal(
      `${to} is still mounted here`,
      `Drain the node, stop the kubelet, run \`umount ${from}\`, ${copyBack}`,
    );
  }
  if (!isForced && changed !== undefined && usageOf(reread(host), to).changed > changed) {
    throw refusal(
      `data has been written to ${to} since the move, and would be left behind`,
      `With the kubelet stopped, ${copyBack}`,
    );
  }
}
