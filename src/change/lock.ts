import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, PatcherError } from '../errors';
import { unlinkIfThere, writing } from '../host/atomic-write';
import type { Host } from '../host/host';
import { birthOf } from '../host/processes';
import { holdSignals } from '../host/signals';
import { STATE_DIR } from '../kubeadm/paths';
import { stateDirectory } from './journal';
import { secondsSince } from './progress';
import type { ProgressOptions } from './progress';

const LOCK_SECONDS = 15 * 60;
const CLAIM = /^([1-9]\d*)-([\da-f]*\.\d+|unknown)-\d+$/;
let claims = 0;

/**
 * Runs `work` alone. Each contender leaves a claim named after its process, then looks for others, and steps
 * back if it sees a living one. Nobody takes a lock over, so a dead process's claim can be removed by anyone.
 */
export async function withLock<T>(
  host: Host,
  { onProgress }: ProgressOptions,
  work: () => Promise<T>,
): Promise<T> {
  const directory = stateDirectory(host, 'lock');
  const name = `${process.pid}-${birthOf(process.pid) ?? ''}-${claims++}`;
  const guarded = <R>(action: () => R): R => writing(join(STATE_DIR, 'lock'), action);
  const withdraw = (): void => {
    guarded(() => {
      unlinkIfThere(join(directory, name));
    });
  };

  const onSignal = (): void => {
    onProgress?.({ message: 'finishing first, so that no change is left half made or unproved' });
  };

  const start = performance.now();
  try {
    for (;;) {
      const rival = guarded(() => {
        writeFileSync(join(directory, name), '', { mode: 0o600, flag: 'wx' });
        return livingRival(directory, name);
      });
      if (rival === undefined) {
        const release = holdSignals(onSignal);
        return await work().finally(release);
      }
      withdraw();
      if (secondsSince(start) > LOCK_SECONDS) {
        const message = `process ${rival} is still changing this node`;
        throw new PatcherError('locked', message, 'Let it finish, or end it.');
      }
      const message = `waiting for process ${rival}, which is changing this node`;
      onProgress?.({ message, seconds: secondsSince(start), limit: LOCK_SECONDS });
      await sleep(20 + Math.random() * 200);
    }
  } finally {
    // A claim that cannot be removed dies with this process.
    attempt(withdraw);
  }
}

function livingRival(directory: string, own: string): string | undefined {
  for (const name of readdirSync(directory).filter((each) => each !== own)) {
    const [, pid, birth] = CLAIM.exec(name) ?? [];
    if (pid === undefined) continue;
    if (birthOf(Number(pid)) === birth) return pid;
    // A dead process's claim is in nobody's way, even if it cannot be removed.
    attempt(() => {
      writing(name, () => {
        unlinkIfThere(join(directory, name));
      });
    });
  }
  return undefined;
}
