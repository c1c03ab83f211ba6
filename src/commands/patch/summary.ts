import { counted } from '../../words';
import type { PatchOptions } from '.';
import type { PatchedFile, PatchJob } from './job';

/** The report's last line. It names what the files were judged against, so that a forgotten --os shows. */
export function summaryOf(files: readonly PatchedFile[], options: PatchOptions, { host }: PatchJob): string {
  const { os, root, mountinfo, inPlace, diff, check, emitPatches } = options;
  const examined = files.filter(({ isSkipped }) => !isSkipped).length;
  const changed = files.filter(({ before, after }) => before !== after).length;
  const named = [os, root && `the host at ${root}`, mountinfo && `the mounts in ${mountinfo}`]
    .filter(Boolean)
    .join(' and ');
  const against =
    named || (host.kind === 'live' ? 'this machine, since no --os was given' : 'the desired values alone');
  const isDone = inPlace === true || (!diff && !check && emitPatches === undefined);
  return `Examined ${counted(examined, 'file')} against ${against}. ${isDone ? `Changed ${changed}` : `${changed} would change`}.`;
}
