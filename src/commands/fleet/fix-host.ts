// The repair itself is `post-init` and `apply`, run among the host's own mounts, with the host's lock and journal.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { listAt, parseJson, textAt, valueAt } from '../../data';
import type { Json } from '../../data';
import { causeOf } from '../../errors';
import { kubeletRootDir } from '../../rules/kubelet-root-dir';
import type { RuleOptions } from '../../change/options';
import { flagsOf } from './manifest';
import type { FleetOptions } from './manifest';
import { HOST_PATH } from './mounted-host';

export interface Attempt {
  /** Why no other node should be touched. */
  failure?: string | undefined;
  /** The id that `rollback` takes. */
  transaction?: string | undefined;
}

/** The kubelet's root can only be moved on a drained node, so that is never the fleet's decision. */
export function fixOptions<T extends RuleOptions>(options: T): T {
  return { ...options, ignore: [...(options.ignore ?? []), kubeletRootDir.name] };
}

/** `self` is how this program is started. */
export async function fixHost(self: readonly string[], options: FleetOptions): Promise<Attempt> {
  const flags = flagsOf(fixOptions(options));
  const repaired = await runOnHost(self, ['post-init', ...flags]);
  if (!options.apply || repaired.failure !== undefined) return repaired;
  const { failure, transaction = repaired.transaction } = await runOnHost(self, [
    'apply',
    '--restart',
    ...flags,
  ]);
  return { failure, transaction };
}

async function runOnHost(self: readonly string[], args: readonly string[]): Promise<Attempt> {
  // The image's files are out of sight among the host's mounts, but /proc still leads to the executable.
  const command = [`/proc/${process.pid}/exe`, ...self.slice(1), ...args, '--output=json'];
  const child = spawn('nsenter', ['--target=1', '--mount', '--', ...command], {
    stdio: ['ignore', 'pipe', 'inherit'],
    env: { PATH: [process.env.PATH ?? [], HOST_PATH].flat().join(':') },
  });
  try {
    const [output] = await Promise.all([text(child.stdout), once(child, 'close')]);
    return attemptIn(parseJson(output), child.exitCode ?? child.signalCode);
  } catch (error) {
    return { failure: `cannot run nsenter: ${causeOf(error)}` };
  }
}

/** A node that is broken afterwards counts as a failure, since nothing shows that the repair is not to blame. */
export function attemptIn(report: Json | undefined, ending: number | string | null): Attempt {
  if (textAt(report, 'status') === undefined)
    return { failure: `the repair ended with ${ending ?? 'no status'}, and without a report` };
  const transaction = textAt(report, 'transaction');
  const failure =
    valueAt(report, ['error']) ??
    listAt(report, 'findings').find((each) => textAt(each, 'severity') === 'error');
  if (failure === undefined) return { transaction };
  const cause = [textAt(failure, 'location', 'file'), textAt(failure, 'message')].filter(Boolean).join(': ');
  return { transaction, failure: `${cause}. ${textAt(failure, 'remedy') ?? ''}` };
}
