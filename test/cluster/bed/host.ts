import { outputOf, type Job, type Result } from './job';

export type Usr = 'read-only' | 'writable';

export interface RunOptions {
  input?: string;
  env?: Record<string, string>;
  cwd?: string;
  /** After this many seconds the command is killed. */
  timeout?: number;
}

/** The way into a sandbox or a guest. */
export interface Transport {
  start(command: string[], input?: string): Job;
  close(): Promise<void>;
}

const live = new Set<Host>();
// bash takes a socket on its input for ssh, and would read the machine's bashrc.
const inShell = (script: string): string[] => ['bash', '--norc', '-euo', 'pipefail', '-c', script];

/** Somewhere to run commands as root without touching the machine: a node or a sandbox. */
export class Host {
  /** The seconds that `run` gives a command. */
  protected readonly timeout: number = 600;

  constructor(
    private readonly transport: Transport,
    private readonly environment: Record<string, string>,
  ) {
    live.add(this);
  }

  /** Starts a command in the background. A string is a bash script that stops at its first failure. */
  start(command: string | string[], { input, env, cwd = '/', timeout }: RunOptions = {}): Job {
    const variables = Object.entries({ ...this.environment, ...env }).map((pair) => pair.join('='));
    const job = this.transport.start(
      [
        ...['/usr/bin/env', '--ignore-environment', `--chdir=${cwd}`, ...variables],
        ...(typeof command === 'string' ? inShell(command) : command),
      ],
      input,
    );
    if (timeout) {
      const timer = setTimeout(() => job.abandon(), timeout * 1000);
      const cancel = (): void => clearTimeout(timer);
      job.result.then(cancel, cancel);
    }
    return job;
  }

  async run(command: string | string[], options?: RunOptions): Promise<Result> {
    return this.start(command, { timeout: this.timeout, ...options }).result;
  }

  sh(script: string, options?: RunOptions): Promise<Result> {
    return this.run(script, options);
  }

  /** Returns the standard output of a command that has to succeed. */
  async must(command: string | string[], options?: RunOptions): Promise<string> {
    return outputOf(command, await this.run(command, options));
  }

  kubectl(...args: string[]): Promise<string> {
    return this.must(['kubectl', ...args]);
  }

  async apply(manifest: string | object): Promise<void> {
    const input = typeof manifest === 'string' ? manifest : JSON.stringify(manifest);
    await this.must(['kubectl', 'apply', '--validate=false', '-f', '-'], { input });
  }

  read(path: string): Promise<string> {
    return this.must(['cat', path]);
  }

  /** Creates the file's directory, and replaces the file in one step, because a kubelet may be watching. */
  async write(path: string, content: string, mode = 0o644): Promise<void> {
    await this.must(
      `directory=$(dirname "$FILE"); mkdir -p "$directory"; staged=$(mktemp "$directory/.XXXXXX")
       cat >"$staged"; chmod ${mode.toString(8)} "$staged"; mv "$staged" "$FILE"`,
      { input: content, env: { FILE: path } },
    );
  }

  /** Runs a script that can write to /usr, as the builder of the host's image could. */
  async changeUsr(script: string): Promise<void> {
    await this.must(['unshare', '--mount', 'bash', '-euc', `mount -o remount,bind,rw /usr\n${script}`]);
  }

  async destroy(): Promise<void> {
    if (live.delete(this)) await this.transport.close();
  }
}

export const liveHosts = (): Host[] => [...live];

export async function destroyAll(): Promise<void> {
  await Promise.all(liveHosts().map((host) => host.destroy()));
}
