import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { TIED_TO_TESTS } from '../../cluster/bed/job';

/** A running QEMU, and its control protocol. */
export class Qemu {
  /** Gives what QEMU complained of. */
  readonly exited: Promise<string>;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly lines: AsyncIterator<string>;

  constructor(options: string[]) {
    const [program = '', ...args] = [...TIED_TO_TESTS, 'qemu-system-x86_64', '-qmp', 'stdio', ...options];
    this.child = spawn(program, args);
    this.child.stdin.on('error', () => {});
    const errors = text(this.child.stderr);
    this.exited = new Promise((resolve) => this.child.on('exit', () => resolve(errors)));
    this.lines = createInterface(this.child.stdout)[Symbol.asyncIterator]();
  }

  get isRunning(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  /** One command at a time, and `qmp_capabilities` first. */
  async ask<T>(execute: string, args: object = {}): Promise<T> {
    this.child.stdin.write(`${JSON.stringify({ execute, arguments: args })}\n`);
    for (;;) {
      const { done, value } = await this.lines.next();
      if (done) throw new Error(`QEMU has ended: ${await this.exited}`);
      const message = JSON.parse(value);
      if ('error' in message) throw new Error(`QEMU refused ${execute}: ${message.error.desc}`);
      if ('return' in message) return message.return;
    }
  }

  async kill(): Promise<void> {
    this.child.kill('SIGKILL');
    await this.exited;
  }
}
