import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { constants } from 'node:os';

export interface Result {
  /** As a shell gives it: 128 plus the number of a fatal signal. */
  status: number;
  stdout: string;
  stderr: string;
}

/** Put before a command, has the kernel kill it when the tests end, however they do. */
export const TIED_TO_TESTS = ['setpriv', '--pdeathsig', 'KILL'];

interface JobOptions {
  input?: string;
  cwd?: string;
  /** Signals the real command, when the process that was started only stands in for it. */
  relay?: (signal: NodeJS.Signals, standIn: number) => void;
}

/** A running command, and what it has printed so far. */
export class Job {
  stdout = '';
  stderr = '';
  readonly result: Promise<Result>;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly relay: JobOptions['relay'];

  constructor([program = '', ...args]: string[], { input = '', cwd, relay }: JobOptions = {}) {
    this.relay = relay;
    this.child = spawn(program, args, { cwd });
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    // A command is free to leave its input unread.
    this.child.stdin.on('error', () => {}).end(input);
    this.result = new Promise((resolve, reject) => {
      this.child.on('error', reject).on('close', (code, signal) => {
        const status = signal ? 128 + constants.signals[signal] : Number(code);
        resolve({ status, stdout: this.stdout, stderr: this.stderr });
      });
    });
  }

  kill(signal: NodeJS.Signals = 'SIGTERM'): void {
    if (this.child.exitCode !== null || this.child.signalCode !== null) return;
    if (this.relay) this.relay(signal, Number(this.child.pid));
    else this.child.kill(signal);
  }

  /** Kills the command, and stops waiting for any children that still hold its output open. */
  abandon(): void {
    this.kill('SIGKILL');
    this.child.kill('SIGKILL');
    this.child.stdout.destroy();
    this.child.stderr.destroy();
  }
}

export function outputOf(command: string | string[], { status, stdout, stderr }: Result): string {
  if (status === 0) return stdout;
  throw new Error(`${[command].flat().join(' ')} exited ${status}\n${stdout}${stderr}`);
}

/** Runs a command outside any namespace, for installing things. */
export async function onMachine(command: string[], cwd?: string): Promise<string> {
  return outputOf(command, await new Job(command, { cwd }).result);
}
