// Undoing a journal's steps. Each may or may not have been made, so each is judged by what is there now.
import { existsSync, lstatSync, rmdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Api } from '../cluster/api';
import { readStored, storedName, writeStored } from '../cluster/config-maps';
import { attempt, errnoOf, PatcherError } from '../errors';
import { makeDirectory, removeFile, sweep, writeAtomically, writing } from '../host/atomic-write';
import { reading } from '../host/disk';
import type { Host } from '../host/host';
import { realPathOf } from '../host/open';
import { checkpoint } from './checkpoint';
import { checkUnchanged, contentAt, moveFile, realEntryOf, realPathAt } from './file-changes';
import type { Step, StepOf } from './journal';
import { digestOf, restore } from './kept-text';
import type { KeptText } from './kept-text';
import type { Change, Write } from './plan';
import { checkTreeUnused } from './tree-copy';
import { checkSameVersion, versionsBeside, versionsIn } from './versions';

export interface Undoing {
  kind: 'edit' | 'delete' | 'rmdir' | 'move';
  target: string;
  /** What it does to the files that the gate reads. A file that it deletes is as good as empty. */
  changes: Change[];
  discardsLaterChange?: boolean;
  /** Whether, once it has run, there turned out to be nothing to do. */
  wasVoid?(): boolean;
  run(): void | Promise<void>;
  /** Called before `run`. Gives the way back, should a later undoing fail. */
  checkpoint(): () => void | Promise<void>;
}

interface LocalUndoing extends Undoing {
  source: string | undefined;
}

/** `own`: the transaction undoes itself. `asked` and `forced` are `rollback` without and with --force. */
export type UndoPolicy = 'own' | 'asked' | 'forced';

/** Whether the step changed a file outside another root than this one, where its path means something else. */
export function isOutOfReach(host: Host, step: Step): boolean {
  return step.kind === 'file' && step.root !== host.root;
}

/** What undoes the local steps, last first. Throws, before anything is changed, if one must not be undone. */
export function planUndo(host: Host, steps: readonly Step[], policy: UndoPolicy): Undoing[] {
  // A transaction that was resumed may have written one file twice.
  const texts = new Map<string, string | undefined>();
  const undoings = steps
    .filter((step) => !isOutOfReach(host, step))
    .reverse()
    .flatMap((step) =>
      reading('path' in step ? step.path : 'to' in step ? step.to : '', () => {
        switch (step.kind) {
          case 'host-file':
          case 'file':
            return undoWrite(host, step, policy, texts);
          case 'mkdir':
            return undoMkdir(host, step.path);
          case 'move':
            return undoMove(host, step, policy);
          case 'copy':
            return undoCopy(host, step);
          case 'copy-tree':
            if (policy !== 'own') checkTreeUnused(host, step, policy === 'forced');
            return [];
          default:
            return [];
        }
      }),
    );
  // It may also list a step twice: once as the interrupted run meant it, and once as it was made.
  return undoings.filter(
    ({ kind, target, source }, index) =>
      kind === 'edit' ||
      index ===
        undoings.findLastIndex(
          (each) => each.kind === kind && each.target === target && each.source === source,
        ),
  );
}

/** `paths` are the real ones that `change` touches, in the order in which they would be put back. */
function undoing(kind: Undoing['kind'], target: string, paths: string[], change: () => void): LocalUndoing {
  return {
    kind,
    target,
    changes: [],
    source: paths[0],
    run: () => {
      writing(target, change);
    },
    checkpoint: () => {
      const ways = paths.map(checkpoint);
      return () => {
        for (const putBack of ways) putBack();
      };
    },
  };
}

function undoWrite(
  host: Host,
  step: StepOf<'host-file' | 'file'>,
  policy: UndoPolicy,
  texts: Map<string, string | undefined>,
): LocalUndoing[] {
  const { before, after, path: target } = step;
  const path = realPathAt(host, step);
  const current = texts.has(path) ? texts.get(path) : contentAt(path)?.toString();
  const digest = current === undefined ? undefined : digestOf(current);
  if (digest === before?.text.digest) return [];
  if (digest !== after && policy !== 'forced') throw changedSince(target);

  const text = before && restored(before.text, current ?? '', target);
  texts.set(path, text);
  const change = (): void => {
    const check = (): void => {
      checkUnchanged(path, { before: current, name: target });
    };
    if (before && text !== undefined) {
      makeDirectory(dirname(path));
      writeAtomically(path, text, before, check);
    } else {
      check();
      removeFile(path);
    }
  };
  const changes = [rewriting({ kind: step.kind, path: target }, target, current, text ?? '')];
  return [
    {
      ...undoing(before ? 'edit' : 'delete', target, [path], change),
      changes,
      discardsLaterChange: digest !== after,
    },
  ];
}

function rewriting(home: Write['home'], name: string, before: string | undefined, after: string): Write {
  return { kind: 'write', home, name, before, after, patches: [], isConfidential: true };
}

export async function planStoredUndo(
  api: Api,
  steps: readonly Step[],
  policy: UndoPolicy,
): Promise<Undoing[]> {
  const stored = steps.filter((step) => step.kind === 'configmap').reverse();
  const undoings: Undoing[] = [];
  for (const [name, key] of new Map(stored.map((step) => [step.name, step.key]))) {
    const current = await readStored(api, name, [key]);
    const target = storedName(current);
    let discardsLaterChange = false;
    const text = stored
      .filter((step) => step.name === name)
      .reduce((each, { before, after, uid = current.uid }) => {
        if (digestOf(each) === before.digest) return each;
        if (uid !== current.uid) throw madeAnew(target);
        discardsLaterChange ||= digestOf(each) !== after;
        if (discardsLaterChange && policy !== 'forced') throw changedSince(target);
        return restored(before, each, target);
      }, current.text);
    if (text === current.text) continue;
    const putBack = async (): Promise<void> => {
      const stored = await readStored(api, name, [key]);
      if (stored.text === text) await writeStored(api, { ...stored, text: current.text });
    };
    const run = (): Promise<void> => writeStored(api, { ...current, text });
    const changes = [rewriting({ kind: 'configmap', ...current }, target, current.text, text)];
    undoings.push({ kind: 'edit', target, changes, discardsLaterChange, run, checkpoint: () => putBack });
  }
  return undoings;
}

function restored(kept: KeptText, current: string, file: string): string {
  const text = restore(kept, current);
  if (text === undefined) {
    const message = 'it cannot be restored: the journal keeps no credentials, and those it had have changed';
    throw new PatcherError(
      'journal',
      message,
      "Undo the change by hand; the journal's entry shows the old text.",
      { file },
    );
  }
  checkSameVersion(versionsIn(text), versionsIn(current), file);
  return text;
}

function madeAnew(file: string): PatcherError {
  const message = "it has been made anew since the transaction, so it may be another cluster's";
  return new PatcherError('changed-meanwhile', message, 'This cannot be undone, even with --force.', {
    file,
  });
}

function changedSince(file: string): PatcherError {
  const remedy =
    'Undo the later change first. `rollback --force` discards it, and any other in the places that `rollback --list` names.';
  return new PatcherError('changed-meanwhile', 'it has changed since the transaction', remedy, { file });
}

function undoMkdir(host: Host, target: string): LocalUndoing[] {
  const path = realEntryOf(host, target);
  const change = (): void => {
    try {
      sweep(path);
      rmdirSync(path);
    } catch (error) {
      // Whatever was put there since is not ours to remove.
      if (!['ENOTEMPTY', 'ENOENT', 'EBUSY'].includes(errnoOf(error) ?? '')) throw error;
    }
  };
  const isThere = lstatSync(path, { throwIfNoEntry: false })?.isDirectory();
  return isThere ? [{ ...undoing('rmdir', target, [path], change), wasVoid: () => existsSync(path) }] : [];
}

function undoMove(host: Host, step: StepOf<'move'>, policy: UndoPolicy): LocalUndoing[] {
  const [from, to] = [realEntryOf(host, step.from), realEntryOf(host, step.to)];
  const isThere = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  if (!isThere(to)) return [];
  const moved = contentAt(to)?.toString();
  if (isThere(from) && contentAt(from)?.toString() !== moved && policy !== 'forced')
    throw changedSince(step.from);
  // It might win over a manifest that has been upgraded since.
  const upgraded = versionsBeside(from).filter((version) => !step.beside.includes(version));
  checkSameVersion(versionsIn(moved ?? ''), upgraded, step.from);
  const change = (): void => {
    // The mount point that took a link's place. This fails while anything is mounted there.
    if (lstatSync(from, { throwIfNoEntry: false })?.isDirectory()) rmdirSync(from);
    moveFile(to, from);
  };
  const changes: Change[] = [{ kind: 'move', from: step.to, to: step.from }];
  return [{ ...undoing('move', step.from, [to, from], change), changes }];
}

/** A copy that an installer has replaced since is left where it is. */
function undoCopy(host: Host, { to, after }: StepOf<'copy'>): LocalUndoing[] {
  const path = realPathOf(host, to);
  const content = contentAt(path);
  const change = (): void => {
    removeFile(path);
  };
  return content && digestOf(content) === after ? [undoing('delete', to, [path], change)] : [];
}

/** Removes whatever a run that was killed had staged beside its targets. Nothing reads it, so this never fails. */
export function sweepAfter(host: Host, steps: readonly Step[]): void {
  const pathsOf = (step: Step): string[] => {
    if (step.kind === 'host-file' || step.kind === 'file') return [realPathAt(host, step)];
    if (step.kind === 'move') return [realEntryOf(host, step.from), realEntryOf(host, step.to)];
    return step.kind === 'copy' ? [realPathOf(host, step.to)] : [];
  };
  for (const step of steps.filter((each) => !isOutOfReach(host, each))) {
    attempt(() => {
      writing(step.kind, () => {
        for (const path of pathsOf(step)) sweep(dirname(path));
      });
    });
  }
}
