// Waiting for files to change, although they and their directories may be absent, replaced or behind links.
import { watch } from 'node:fs';
import type { FSWatcher } from 'node:fs';
import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errnoOf, unlessFailed } from '../errors';
import { diskAt } from './disk';
import { listDirectory, resolve } from './files';

// A file is created empty and then filled, and several are written in a row.
const SETTLING = 10;
// For a host that has run out of inotify watches.
const POLL = 50;

/**
 * Notices the first change to these paths of the live machine, or to the entries of one that is a directory. A watch
 * holds on to an inode and not to a name, so make a new one after each change, and read the files only then.
 */
export class PathWatch {
  private readonly watchers: FSWatcher[] = [];
  private readonly change = new AbortController();
  private isIncomplete = false;

  constructor(paths: readonly string[]) {
    const disk = diskAt('/');
    const entries = paths.flatMap((path) =>
      (unlessFailed(() => listDirectory(disk, path)) ?? []).map((name) => posix.join(path, name)),
    );
    const targets = [...paths, ...entries].flatMap(
      (path) => unlessFailed(() => resolve(disk, path).path) ?? [],
    );
    // Parents first, so that whatever appears too late to be watched is seen by its parent.
    for (const path of new Set([...paths, ...targets].flatMap(withParents)))
      this.add(posix.dirname(path), posix.basename(path));
    for (const path of paths) this.add(path);
  }

  /** Returns at once if something has changed since the watch was made, and after `timeout` milliseconds at most. */
  async changed(timeout: number): Promise<void> {
    const { signal } = this.change;
    const longest = this.isIncomplete ? Math.min(timeout, POLL) : timeout;
    await sleep(longest, undefined, { signal }).catch(() => sleep(SETTLING));
  }

  /** Also ends a wait that is under way. */
  close(): void {
    for (const watcher of this.watchers) watcher.close();
    this.change.abort();
  }

  private add(path: string, onlyName?: string): void {
    try {
      const watcher = watch(path, (_, name) => {
        if (onlyName === undefined || name === onlyName) this.change.abort();
      });
      this.watchers.push(
        watcher.on('error', () => {
          this.change.abort();
        }),
      );
    } catch (error) {
      if (!['ENOENT', 'ENOTDIR'].includes(errnoOf(error) ?? '')) this.isIncomplete = true;
    }
  }
}

function withParents(path: string): string[] {
  return path === '/' ? [] : [...withParents(posix.dirname(path)), path];
}
