import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { cached } from '../../cluster/bed/cache';
import { CACHE } from '../../cluster/bed/paths';
import { whileAlone } from './slots';

/** The names and texts of the files at or under a path. */
export function contentsOf(path: string): unknown {
  if (statSync(path).isFile()) return readFileSync(path, 'utf8');
  return readdirSync(path)
    .sort()
    .map((name) => [name, contentsOf(join(path, name))]);
}

/** A directory that is filled once for these inputs. What other inputs gave is removed: it takes gigabytes. */
export async function cachedBy(
  name: string,
  inputs: unknown[],
  fill: (directory: string) => Promise<unknown>,
): Promise<string> {
  const key = createHash('sha256').update(JSON.stringify(inputs)).digest('hex').slice(0, 12);
  const isStale = () => existsSync(join(CACHE, name)) && !existsSync(join(CACHE, name, key));
  // Another checkout's guests may be running on the old files.
  if (isStale()) await whileAlone(() => isStale() && forget(name));
  return cached(join(name, key), (directory) => {
    process.stderr.write(`Building ${name}\n`);
    mkdirSync(directory);
    return fill(directory);
  });
}

export function forget(name: string): void {
  rmSync(join(CACHE, name), { recursive: true, force: true });
}
