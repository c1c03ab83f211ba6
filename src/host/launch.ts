import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { causeOf, errnoOf, PatcherError } from '../errors';
import { environment } from './programs';

const FORWARDED = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

export interface Child {
  isRunning: () => boolean;
  /** As a shell reports it: 128 and the signal's number, if one ended it. */
  status: Promise<number>;
}

/** A program that could not be started, with the status that a shell would give. */
export interface FailedLaunch {
  error: PatcherError;
  status: number;
}

/** Starts a program on this process's input and output, and passes on the signals that would end this process. */
export async function launch(
  [program = '', ...args]: readonly string[],
  output: 'stdout' | 'stderr',
): Promise<Child | FailedLaunch> {
  const child = spawn(program, args, { stdio: [0, output === 'stdout' ? 1 : 2, 2], env: environment() });
  const forward = (signal: NodeJS.Signals): void => {
    child.kill(signal);
  };
  for (const signal of FORWARDED) process.on(signal, forward);
  let isRunning = true;
  const status = new Promise<number>((resolve) => {
    child.on('close', (code, signal) => {
      isRunning = false;
      for (const each of FORWARDED) process.off(each, forward);
      resolve(code ?? 128 + (signal ? constants.signals[signal] : 0));
    });
  });
  try {
    await once(child, 'spawn');
    return { isRunning: () => isRunning, status };
  } catch (error) {
    const isMissing = errnoOf(error) === 'ENOENT';
    const message = `cannot run ${program}: ${isMissing ? 'command not found' : causeOf(error)}`;
    return {
      error: new PatcherError('usage', message, 'Install it, or give its full path.'),
      status: isMissing ? 127 : 126,
    };
  }
}
