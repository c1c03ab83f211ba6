import { execFile, spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { causeOf, errnoOf } from '../errors';
import type { Host } from './host';

export interface Outcome {
  isOk: boolean;
  output: string;
  /** Why it failed. */
  complaint: string;
}

/** Immutable hosts keep Kubernetes in /opt/bin, which neither sudo nor systemd puts on the path. */
export function environment(): NodeJS.ProcessEnv {
  return { ...process.env, PATH: `${process.env.PATH ?? '/usr/sbin:/usr/bin'}:/opt/bin` };
}

/** Runs a program to its end, without a shell. A timeout of 0 is none. */
export function run(program: string, args: readonly string[], timeout = 10_000): Outcome {
  const env = { ...environment(), LC_ALL: 'C' };
  // In a session of its own, so that the terminal's signals do not end it halfway.
  const options = { timeout, env, detached: true };
  const result = spawnSync(program, args, {
    ...options,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  if (result.error) return { isOk: false, output: '', complaint: causeOf(result.error) };
  const complaint =
    result.stderr.trim() || `${program} ended with ${result.status ?? result.signal ?? 'no status'}`;
  return { isOk: result.status === 0, output: result.stdout.trim(), complaint };
}

/** As `run`, while other work goes on. */
export function runAsync(
  program: string,
  args: readonly string[],
  variables: Record<string, string>,
  timeout = 120_000,
): Promise<Outcome & { isMissing: boolean }> {
  const options = { env: { ...environment(), LC_ALL: 'C', ...variables }, timeout };
  return new Promise((resolve) => {
    execFile(program, args, options, (error, output, errors) => {
      const complaint = error?.killed
        ? `no answer within ${timeout / 1000} s`
        : errors.trim() || causeOf(error);
      resolve({ isOk: !error, output: output.trim(), complaint, isMissing: errnoOf(error) === 'ENOENT' });
    });
  });
}

/** The Kubernetes version that a program prints, such as `v1.34.3`. */
export function versionPrintedBy(program: string, ...args: string[]): string | undefined {
  return versionIn(run(program, args));
}

const installedVersions = new Map<string, string | undefined>();

/** What `--version` prints, as in 1.7.24. Nothing unless the host is this machine. Each file is asked once. */
export function installedVersionOf({ kind }: Host, program: string): string | undefined {
  if (kind !== 'live') return undefined;
  const key = `${program} ${changedAt(program)}`;
  if (!installedVersions.has(key))
    installedVersions.set(key, /\sv?(\d+\.\d+\.\d+)/.exec(run(program, ['--version'], 30_000).output)?.[1]);
  return installedVersions.get(key);
}

function changedAt(path: string): number {
  try {
    return statSync(path).ctimeMs;
  } catch {
    return 0;
  }
}

export function versionIn({ output }: Outcome): string | undefined {
  return /\bv\d+\.\d+\.\d+\S*/.exec(output)?.[0];
}
