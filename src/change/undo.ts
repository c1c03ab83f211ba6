// Undoing a journal's steps. Each may or may not have been made, so each is judged by what is there now.
import { existsSync, lstatSync, readdirSync, rmdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Api } from '../cluster/api';
import { readStored, writeStored } from '../cluster/config-maps';
import { errnoOf, PatcherError } from '../errors';
import { removeFile, sweep, writeAtomically, writing } from '../host/atomic-write';
import { reading } from '../host/disk';
import { realPathOf, reread } from '../host/host';
import type { Host } from '../host/host';
import { mountAt } from '../host/mounts';
import { usageOf } from '../host/space';
import { checkUnchanged, contentAt, moveFile, realEntryOf, realPathAt } from './file-changes';
import type { Step } from './journal';
import { digestOf, restore } from './kept-text';
import type { KeptText } from './kept-text';

export interface Undoing {
  kind: 'edit' | 'delete' | 'rmdir' | 'move';
  target: string;
  run(): void | Promise<void>;
}

/** `own`: the transaction undoes itself. `asked` and `forced` are `rollback` without and with --force. */
export type Mandate = 'own' | 'asked' | 'forced';

type StepOf<Kind> = Step & { kind: Kind };

/** What undoes the local steps, last first. Throws, before anything is changed, if one must not be undone. */
export function planUndo(host: Host, steps: readonly Step[], mandate: Mandate): Undoing[] {
  // A transaction that was resumed may have written one file twice.
  const texts = new Map<string, string | undefined>();
  return steps.toReversed().flatMap((step) =>
    reading('path' in step ? step.path : 'to' in step ? step.to : '', () => {
      switch (step.kind) {
        case 'host-file':
        case 'file':
          return undoWrite(host, step, mandate, texts);
        case 'mkdir':
          return undoMkdir(host, step.path);
        case 'move':
          return undoMove(host, step, mandate);
        case 'copy':
          return undoCopy(host, step);
        case 'copy-tree':
          if (mandate !== 'own') checkTreeUnused(host, step, mandate);
          return [];
        default:
          return [];
      }
    }),
  );
}

function undoWrite(
  host: Host,
  step: StepOf<'host-file' | 'file'>,
  mandate: Mandate,
  texts: Map<string, string | undefined>,
): Undoing[] {
  const { before, after, path: target } = step;
  const path = realPathAt(host, step);
  const current = texts.has(path) ? texts.get(path) : contentAt(path)?.toString();
  const digest = current === undefined ? undefined : digestOf(current);
  if (digest === before?.text.digest) return [];
  if (digest !== after && mandate !== 'forced') throw changedSince(target);

  const text = before && restored(before.text, current ?? '', target);
  texts.set(path, text);
  const run = (): void => {
    writing(target, () => {
      if (text === undefined || !before) removeFile(path);
      else {
        writeAtomically(path, text, before, () => {
          checkUnchanged(path, { before: current, name: target });
        });
      }
    });
  };
  return [{ kind: before ? 'edit' : 'delete', target, run }];
}

export async function planStoredUndo(api: Api, steps: readonly Step[], mandate: Mandate): Promise<Undoing[]> {
  const stored = steps.filter((step) => step.kind === 'configmap').reverse();
  const undoings: Undoing[] = [];
  for (const [name, key] of new Map(stored.map((step) => [step.name, step.key]))) {
    const current = await readStored(api, name, [key]);
    const target = `configmap/${name}[${key}]`;
    const text = stored
      .filter((step) => step.name === name)
      .reduce((each, { before, after }) => {
        if (digestOf(each) === before.digest) return each;
        if (digestOf(each) !== after && mandate !== 'forced') throw changedSince(target);
        return restored(before, each, target);
      }, current.text);
    if (text !== current.text)
      undoings.push({ kind: 'edit', target, run: () => writeStored(api, { ...current, text }) });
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
  checkSameVersion(text, current, file);
  return text;
}

/** Putting back an older control plane would be a downgrade, which Kubernetes does not support. */
function checkSameVersion(old: string, current: string, file: string): void {
  const versionsIn = (text: string): Map<string | undefined, string | undefined> => {
    const matches = text.matchAll(
      /(kube-(?:apiserver|controller-manager|scheduler)|hyperkube|kubernetesVersion)(?:-a\w+64)?"?: ?["']?(v?1\.\d+[\w.+-]*)/g,
    );
    return new Map([...matches].map(([, name, version]) => [name, version]));
  };
  const present = versionsIn(current);
  for (const [name, version] of versionsIn(old)) {
    if ((present.get(name) ?? version) === version) continue;
    const message = `it is now for Kubernetes ${present.get(name) ?? ''}, and the journal's copy is for ${version ?? ''}`;
    throw new PatcherError(
      'journal',
      message,
      'Not even --force restores another version. Undo the change by hand.',
      { file },
    );
  }
}

function changedSince(file: string): PatcherError {
  const remedy = 'Undo the later change first, or discard it with `rollback --force`.';
  return new PatcherError('changed-meanwhile', 'it has changed since the transaction', remedy, { file });
}

function undoMkdir(host: Host, target: string): Undoing[] {
  const path = realEntryOf(host, target);
  const run = (): void => {
    writing(target, () => {
      try {
        sweep(path);
        rmdirSync(path);
      } catch (error) {
        // Whatever was put there since is not ours to remove.
        if (!['ENOTEMPTY', 'ENOENT', 'EBUSY'].includes(errnoOf(error) ?? '')) throw error;
      }
    });
  };
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ? [{ kind: 'rmdir', target, run }] : [];
}

function undoMove(host: Host, step: StepOf<'move'>, mandate: Mandate): Undoing[] {
  const [from, to] = [realEntryOf(host, step.from), realEntryOf(host, step.to)];
  const isThere = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  if (!isThere(to)) return [];
  const moved = contentAt(to)?.toString();
  if (isThere(from) && contentAt(from)?.toString() !== moved && mandate !== 'forced')
    throw changedSince(step.from);
  const neighbours =
    mandate === 'own'
      ? []
      : readdirSync(dirname(from)).filter((name) => !name.startsWith('.') && name !== basename(from));
  // It might win over the manifest that is there now.
  for (const name of neighbours)
    checkSameVersion(moved ?? '', contentAt(join(dirname(from), name))?.toString() ?? '', step.from);
  const run = (): void => {
    writing(step.from, () => {
      moveFile(to, from);
    });
  };
  return [{ kind: 'move', target: step.from, run }];
}

/** A copy that an installer has replaced since is left where it is. */
function undoCopy(host: Host, { to, after }: StepOf<'copy'>): Undoing[] {
  const path = realPathOf(host, to);
  const content = contentAt(path);
  const run = (): void => {
    writing(to, () => {
      removeFile(path);
    });
  };
  return content && digestOf(content) === after ? [{ kind: 'delete', target: to, run }] : [];
}

/** Neither tree is ever deleted. But without the mount, the kubelet would go back to the old one. */
function checkTreeUnused(host: Host, { from, to, changed }: StepOf<'copy-tree'>, mandate: Mandate): void {
  if (changed === undefined) return;
  const refusal = (message: string, remedy: string): PatcherError =>
    new PatcherError('journal', message, remedy, { file: from });
  const copyBack = `copy the data back with \`cp -a ${to}/. ${from}\`, and run \`rollback --force\`.`;
  if (mountAt(host.mounts(), from)?.point === from) {
    throw refusal(
      `${to} is still mounted here`,
      `Drain the node, stop the kubelet, run \`umount ${from}\`, ${copyBack}`,
    );
  }
  if (mandate === 'asked' && usageOf(reread(host), to).changed > changed) {
    throw refusal(
      `data has been written to ${to} since the move, and would be left behind`,
      `With the kubelet stopped, ${copyBack}`,
    );
  }
}

/** Removes whatever a run that was killed had staged beside its targets. */
export function sweepAfter(host: Host, steps: readonly Step[]): void {
  const paths = steps.flatMap((step) => {
    if (step.kind === 'host-file' || step.kind === 'file') return [realPathAt(host, step)];
    return step.kind === 'move' || step.kind === 'copy'
      ? [step.from, step.to].map((path) => realEntryOf(host, path))
      : [];
  });
  for (const directory of new Set(paths.map((path) => dirname(path)))) {
    writing(directory, () => {
      if (existsSync(directory)) sweep(directory);
    });
  }
}
