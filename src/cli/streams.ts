// The standard streams, written to directly: Node's own would add a tenth to the time of a preflight.
import { fstatSync, writeSync } from 'node:fs';
import { blocking } from '../blocking';
import { causeOf, errnoOf } from '../errors';

export interface Stream {
  write: (text: string) => void;
  isTerminal: () => boolean;
}

export const stderr = streamAt(2, () => undefined);
export const stdout = streamAt(1, (error) => {
  stderr.write(`error: cannot write the output: ${causeOf(error)}\n`);
  process.exitCode = 2;
});

export function isTerminal(descriptor: 0 | 1 | 2): boolean {
  const name = (['stdin', 'stdout', 'stderr'] as const)[descriptor];
  return fstatSync(descriptor).isCharacterDevice() && process[name].isTTY;
}

function streamAt(descriptor: 1 | 2, onFailure: (error: unknown) => void): Stream {
  return {
    isTerminal: () => isTerminal(descriptor),
    write: (text) => {
      try {
        writeFully(descriptor, Buffer.from(text));
      } catch (error) {
        // A reader that has seen enough, such as `head`, is no failure, and no reason to stop a transaction.
        if (errnoOf(error) !== 'EPIPE') onFailure(error);
      }
    },
  };
}

function writeFully(descriptor: number, bytes: Buffer): void {
  for (let written = 0; written < bytes.length;)
    written += blocking(() => writeSync(descriptor, bytes, written));
}
