import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { CACHE, CHECKOUT, SYSTEM_PATH } from './paths';

export interface Namespaces {
  /** The id of their process 1, as the machine sees it. Throws once they are gone: the id may be reused. */
  pid(): number;
  close(): Promise<void>;
}

/**
 * Starts a script that prints the id of its process 1 when it is ready, and lasts until its input closes.
 * The kernel closes that pipe even when the tests are killed, so nothing outlives them.
 */
export async function openNamespaces(
  [program = '', ...args]: string[],
  variables: Record<string, string> = {},
  lock?: number,
): Promise<Namespaces> {
  const child = spawn(program, args, {
    env: { PATH: SYSTEM_PATH, CACHE, CHECKOUT, NODE_BINARY: process.execPath, ...variables },
    stdio: ['pipe', 'pipe', 'pipe', lock ?? 'ignore'],
    // Out of reach of a Ctrl-C, which would interrupt the cleaning up.
    detached: true,
  });
  const errors = text(child.stderr!);
  let open = true;
  const exited = new Promise((resolve) => child.on('exit', resolve)).then(() => (open = false));
  const close = async (): Promise<void> => {
    open = false;
    child.stdin!.destroy();
    await exited;
  };

  const pid = await new Promise<number>((resolve, reject) => {
    child.on('error', reject);
    child.stdout!.once('data', (line) => resolve(Number(String(line)))).once('end', () => resolve(0));
  });
  if (!pid) {
    await close();
    throw new Error(`${args.at(-1)} failed:\n${await errors}`);
  }
  return {
    pid() {
      if (!open) throw new Error('this node or sandbox has been destroyed');
      return pid;
    },
    close,
  };
}
