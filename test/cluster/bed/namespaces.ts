import { spawn, spawnSync } from 'node:child_process';
import { text } from 'node:stream/consumers';
import type { Transport } from './host';
import { Job } from './job';
import { CHECKOUT, SYSTEM_PATH } from './paths';

// nsenter passes no signal on to its child.
function relay(signal: NodeJS.Signals, nsenter: number): void {
  const command = Number(spawnSync('pgrep', ['-P', String(nsenter)], { encoding: 'utf8' }).stdout);
  process.kill(command || nsenter, signal);
}

export interface Namespaces extends Transport {
  /** Their process 1, as the machine numbers it. */
  pid: number;
}

/**
 * Starts a script that prints the id of its process 1 when it is ready, and lasts until its input closes.
 * The kernel closes that pipe even when the tests are killed, so nothing outlives them.
 */
export async function openNamespaces(
  [program = '', ...args]: string[],
  variables: Record<string, string> = {},
): Promise<Namespaces> {
  const child = spawn(program, args, {
    env: { PATH: SYSTEM_PATH, CHECKOUT, NODE_BINARY: process.execPath, ...variables },
    // Out of reach of a Ctrl-C, which would interrupt the cleaning up.
    detached: true,
  });
  const errors = text(child.stderr);
  let open = true;
  const exited = new Promise((resolve) => child.on('exit', resolve)).then(() => (open = false));
  const close = async (): Promise<void> => {
    open = false;
    child.stdin.destroy();
    await exited;
  };

  const pid = await new Promise<number>((resolve, reject) => {
    child.on('error', reject);
    child.stdout.once('data', (line) => resolve(Number(String(line)))).once('end', () => resolve(0));
  });
  if (!pid) {
    await close();
    throw new Error(`${args.at(-1)} failed:\n${await errors}`);
  }
  return {
    pid,
    start(command, input) {
      // The id may have been reused.
      if (!open) throw new Error('this sandbox has been destroyed');
      return new Job(['nsenter', '--all', `--target=${pid}`, ...command], { input, relay });
    },
    close,
  };
}
