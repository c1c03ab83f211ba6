import { closeSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lock } from './lock';
import { CACHE } from './paths';

/** Returns a directory of the cache, filling it first unless an earlier run finished doing so. */
export async function cached(name: string, fill: (directory: string) => Promise<unknown>): Promise<string> {
  const directory = join(CACHE, name);
  // A marker rather than a rename, because a conda prefix cannot be moved.
  const marker = join(directory, '.complete');
  if (existsSync(marker)) return directory;

  mkdirSync(dirname(directory), { recursive: true });
  const held = await lock(`${directory}.lock`);
  try {
    if (!existsSync(marker)) {
      rmSync(directory, { recursive: true, force: true });
      await fill(directory);
      writeFileSync(marker, '');
    }
    return directory;
  } finally {
    closeSync(held);
  }
}
