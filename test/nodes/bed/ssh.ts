import { randomUUID } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Job, onMachine, TIED_TO_TESTS } from '../../cluster/bed/job';

const quoted = (words: string[]): string =>
  words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');

/** One connection to a guest, which all commands share: under emulation, a handshake takes seconds. */
export class Ssh {
  private master?: Job;

  constructor(private readonly socket: string) {}

  /** Tries once, and throws if the guest does not answer yet. */
  async connect(port: number, key: string): Promise<void> {
    await this.disconnect();
    const options = ['BatchMode=yes', 'ConnectTimeout=10', 'IdentitiesOnly=yes', 'LogLevel=error'];
    options.push('StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null', `Port=${port}`);
    const master = (this.master = new Job([
      ...TIED_TO_TESTS,
      ...this.ssh('-MN', '-i', key, ...options.map((option) => `-o${option}`)),
    ]));
    while (!existsSync(this.socket)) {
      const ended = await Promise.race([master.result, sleep(100)]);
      if (ended) throw new Error(`no ssh connection: ${ended.stderr}`);
    }
  }

  async disconnect(): Promise<void> {
    this.master?.kill('SIGKILL');
    await this.master?.result;
    rmSync(this.socket, { force: true });
  }

  start(command: string[], input?: string): Job {
    // ssh passes on neither a signal nor the status of a command that died of one. The login shell stays for both.
    const shell = `/run/job-${randomUUID()}`;
    const relay = (signal: NodeJS.Signals): void =>
      void new Job(this.session(`pkill --signal ${signal} --parent $(<${shell})`));
    return new Job(this.session(`echo $$ >${shell}; ${quoted(command)}; exit $?`), { input, relay });
  }

  async upload(from: string, names: string[], to: string): Promise<void> {
    const unpack = this.session(`${quoted(['mkdir', '-p', to])} && ${quoted(['tar', '-xmC', to])}`);
    const pack = ['tar', '-cC', from, ...names];
    await onMachine(['bash', '--norc', '-o', 'pipefail', '-c', `${quoted(pack)} | ${quoted(unpack)}`]);
  }

  // Without the shared connection, ssh would try the machine's own port 22.
  private session(script: string): string[] {
    return [...this.ssh('-oProxyCommand=false'), script];
  }

  private ssh(...options: string[]): string[] {
    return ['ssh', '-F', 'none', '-S', this.socket, ...options, 'root@127.0.0.1'];
  }
}
