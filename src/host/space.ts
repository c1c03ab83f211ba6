import { lstatSync, readdirSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { reading } from './disk';
import { resolve } from './files';
import type { Host } from './host';

export interface TreeUsage {
  bytes: number;
  /** When anything in it last changed, in milliseconds. */
  changed: number;
}

function onDisk(host: Host, path: string): string {
  return join(host.root, resolve(host.files, path).existing);
}

export function freeBytes(host: Host, path: string): number {
  const { bavail, bsize } = reading(path, () => statfsSync(onDisk(host, path)));
  return bavail * bsize;
}

export function usageOf(host: Host, directory: string): TreeUsage {
  const usage = { bytes: 0, changed: 0 };
  const visit = (path: string): void => {
    const stats = lstatSync(path);
    usage.bytes += stats.blocks * 512;
    usage.changed = Math.max(usage.changed, stats.ctimeMs);
    if (stats.isDirectory()) for (const name of readdirSync(path)) visit(join(path, name));
  };
  if (resolve(host.files, directory).entry) {
    reading(directory, () => {
      visit(onDisk(host, directory));
    });
  }
  return usage;
}
