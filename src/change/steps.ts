// What the journal says of each change, before it is made.
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { diskAt, reading } from '../host/disk';
import { isWithin, resolve } from '../host/files';
import type { Host } from '../host/host';
import { realPathOf } from '../host/open';
import { checkUnchanged, ownershipAt, realEntryOf, realPathAt } from './file-changes';
import type { Step } from './journal';
import { digestOf, keep } from './kept-text';
import type { Change, Write } from './plan';
import { versionsBeside } from './versions';

/** A directory that several changes need belongs to the first. */
export function stepsFor(host: Host, changes: readonly Change[]): Map<Change, Step[]> {
  const directories = new Set<string>();
  const isNew = (step: Step): boolean => {
    if (step.kind !== 'mkdir') return true;
    if (directories.has(step.path)) return false;
    directories.add(step.path);
    return true;
  };
  return new Map(changes.map((change) => [change, stepsOf(host, change).filter(isNew)]));
}

function stepsOf(host: Host, change: Change): Step[] {
  switch (change.kind) {
    case 'write':
      return reading(change.name, () => stepsOfWrite(host, change));
    case 'mkdir':
      return missingDirectories(host, change.path);
    case 'move': {
      const { from, to } = change;
      return [
        { kind: 'move', from, to, beside: reading(from, () => versionsBeside(realEntryOf(host, from))) },
      ];
    }
    case 'copy': {
      const { from, to } = change;
      const after = digestOf(reading(from, () => readFileSync(realPathOf(host, from))));
      return [...missingDirectories(host, posix.dirname(to)), { kind: 'copy', from, to, after }];
    }
    case 'copy-tree':
      return [{ kind: 'copy-tree', from: change.from, to: change.to }];
  }
}

function stepsOfWrite(host: Host, write: Write): Step[] {
  const { home } = write;
  const text = keep(write.before ?? '', write.after, write.isConfidential);
  const after = digestOf(write.after);
  if (home.kind === 'configmap')
    return [{ kind: 'configmap', name: home.name, key: home.key, uid: home.uid, before: text, after }];
  const real = realPathAt(host, home);
  checkUnchanged(real, write);
  // By the host's own path wherever there is one: the disk may be mounted elsewhere when this is undone.
  const place = isWithin(real, host.root)
    ? ({ kind: 'host-file', path: `/${posix.relative(host.root, real)}` } as const)
    : ({ kind: 'file', path: real, root: host.root } as const);
  return write.before === undefined
    ? [...missingDirectories(host, posix.dirname(place.path)), { ...place, after }]
    : [{ ...place, before: { text, ...ownershipAt(real) }, after }];
}

function missingDirectories(host: Host, directory: string): Step[] {
  const { path, entry } = resolve(diskAt(host.root), directory);
  return entry ? [] : [...missingDirectories(host, posix.dirname(path)), { kind: 'mkdir', path }];
}
