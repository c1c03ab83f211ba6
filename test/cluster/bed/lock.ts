import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';

/** Waits for the lock and returns its descriptor. The kernel frees it when the last copy is closed. */
export async function lock(path: string): Promise<number> {
  const descriptor = openSync(path, 'a');
  const flock = async (...flags: string[]): Promise<boolean> => {
    const child = spawn('flock', [...flags, '3'], { stdio: ['ignore', 'ignore', 'ignore', descriptor] });
    const [status] = await once(child, 'exit');
    return status === 0;
  };

  if (await flock('--nonblock')) return descriptor;
  process.stderr.write(`Waiting for another run to release ${path}\n`);
  if (await flock()) return descriptor;
  closeSync(descriptor);
  throw new Error(`cannot lock ${path}`);
}
