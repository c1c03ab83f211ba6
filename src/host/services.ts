// systemd, on the live machine.
import { existsSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { PatcherError } from '../errors';
import { run } from './programs';

const JOB_TIMEOUT = 120_000;

export function hasSystemd(): boolean {
  return existsSync('/run/systemd/system');
}

/** Changes at every start of the unit, and is absent while it is stopped. Reading it starts no program. */
export function invocationOf(unit: string, root = '/'): string | undefined {
  try {
    return readlinkSync(join(root, `run/systemd/units/invocation:${unit}`));
  } catch {
    return undefined;
  }
}

/** True also between two attempts to start it. */
export function isActive(unit: string): boolean {
  return /^(de)?activ|^reload/.test(run('systemctl', ['is-active', unit]).output);
}

export function mainProcessOf(unit: string): number | undefined {
  return Number(run('systemctl', ['show', '--property=MainPID', '--value', unit]).output) || undefined;
}

export function systemctl(...args: string[]): void {
  const { isOk, complaint } = run('systemctl', args, JOB_TIMEOUT);
  if (isOk) return;
  const message = `\`systemctl ${args.join(' ')}\` failed: ${complaint}`;
  throw new PatcherError('unhealthy', message, "Read the unit's log with journalctl.");
}

export function restart(unit: string): void {
  systemctl('daemon-reload');
  systemctl('restart', unit);
}

/** The unit's last lines of log after a time in milliseconds, if it logs to the journal. */
export function recentLog(unit: string, since: number): string[] {
  const filters = [`--unit=${unit}`, `--since=@${since / 1000}`, '--lines=200'];
  return run('journalctl', ['--quiet', '--output=cat', ...filters]).output.split('\n');
}
