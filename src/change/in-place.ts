import { accessSync, constants, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { attempt, PatcherError } from '../errors';
import { stage, sweep, syncDirectory, writeAtomically, writing } from '../host/atomic-write';
import type { Ownership, Staged } from '../host/atomic-write';
import { holdSignals } from '../host/signals';
import { checkUnchanged, ownershipAt } from './file-changes';
import type { Write } from './plan';

/** Rewrites the caller's own files, all or none. They are under version control, so nothing is journalled. */
export function writeInPlace(writes: readonly Pick<Write, 'name' | 'before' | 'after'>[]): void {
  const files = writes.map((write) => ({
    ...write,
    path: writing(write.name, () => realpathSync.native(write.name)),
  }));
  const directories = new Set(files.map(({ path }) => dirname(path)));
  const eachDirectory = (action: (directory: string) => void): void => {
    for (const directory of directories) {
      writing(directory, () => {
        action(directory);
      });
    }
  };
  const staged: Staged[] = [];
  let committed = 0;
  const release = holdSignals();
  try {
    eachDirectory(sweep);
    for (const { name, path, after } of files)
      staged.push(writing(name, () => stage(path, after, keepableOwnership(path))));
    for (const file of files) {
      writing(file.name, () => {
        checkUnchanged(file.path, file);
        staged[committed]?.commit();
      });
      committed++;
    }
    eachDirectory(syncDirectory);
  } catch (error) {
    for (const each of staged.slice(committed)) each.discard();
    const stuck = files.slice(0, committed).filter((file) => !putBack(file));
    if (stuck.length === 0 || !(error instanceof PatcherError)) throw error;
    const remedy = `${error.remedy} These were patched, and could not be put back: ${stuck.map(({ name }) => name).join(', ')}.`;
    throw new PatcherError(error.code, error.message, remedy, error.location);
  } finally {
    release();
  }
}

/** Only root can give a file away. A colleague's file becomes the caller's, as it does in a checkout, and keeps its group. */
function keepableOwnership(path: string): Ownership {
  const { mode, uid, gid } = ownershipAt(path);
  if ([0, uid, undefined].includes(process.getuid?.())) return { mode, uid, gid };
  accessSync(path, constants.W_OK);
  return process.getgroups?.().includes(gid) ? { mode, gid } : { mode };
}

function putBack({ name, path, before = '' }: Pick<Write, 'name' | 'before'> & { path: string }): boolean {
  const failure = attempt(() => {
    writing(name, () => {
      writeAtomically(path, before, keepableOwnership(path));
    });
  });
  return !(failure instanceof PatcherError);
}
