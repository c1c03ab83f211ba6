// What runs in each pod: look at the host, say what is there, and under --repair take a turn at fixing it.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, caught } from '../../cluster/api';
import type { Api } from '../../cluster/api';
import { readRollout } from '../../cluster/fleet';
import { acquire, readRepairLease, recordFailure, release, renew } from '../../cluster/repair-lease';
import type { Claimant } from '../../cluster/repair-lease';
import { publish } from '../../cluster/results';
import type { Publisher } from '../../cluster/results';
import { openHost } from '../../host/open';
import { connectAgent } from './credentials';
import { examine } from './examine';
import type { Examination } from './examine';
import { fixHost } from './fix-host';
import type { FleetOptions } from './manifest';
import { hostAt, layoutOf } from './mounted-host';
import { paceFor } from './pace';
import type { Pace } from './pace';
import { encodeResult, shortened } from './result';

const RENEWAL = 10_000;
const RETRY = 2_000;
const MOST_TRIES_WHEN_STOPPING = 5;
const MOST_ATTEMPTS_IN_A_TURN = 4;

export interface AgentOptions extends FleetOptions {
  /** Where the host is mounted. */
  root: string;
  /** The shortest time between rounds, in milliseconds. */
  interval?: number | undefined;
  identity: Publisher;
  /** How this program is started. */
  self: readonly string[];
  /** Ends the agent, though never in the middle of a repair. */
  signal: AbortSignal;
  log: (message: string) => void;
}

export async function runAgent(options: AgentOptions): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), 'kubeadm-patcher-'));
  try {
    const api = await connectAgent(openHost(hostAt(options.root)), scratch);
    await new Agent(api, scratch, options).run();
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

class Agent {
  private readonly claimant: Claimant;
  private nodes = 1;
  /** How many attempts have left this node's turn open. */
  private attempts = 0;
  private published = { text: '', at: -Infinity };

  constructor(
    private readonly api: Api,
    private readonly scratch: string,
    private readonly options: AgentOptions,
  ) {
    this.claimant = { node: options.identity.node, run: randomUUID() };
  }

  async run(): Promise<void> {
    const { root, signal, log } = this.options;
    const layout = layoutOf(openHost(hostAt(root)));
    await this.tolerating(this.countNodes());
    await pause(this.pace().delay, signal);
    while (!signal.aborted) {
      if (layoutOf(openHost(hostAt(root))) !== layout) {
        log("the host's mounts have changed; ending, so that a new container sees them");
        return;
      }
      await this.tolerating(this.round());
      await pause(this.attempts > 0 ? RETRY : this.pace().pause, signal);
    }
  }

  private async round(): Promise<void> {
    const examination = await this.examine();
    await this.report(encodeResult(examination.result));
    if (!this.options.repair) return;
    const lease = await readRepairLease(this.api);
    // A turn that was left open is finished even if the files look fixed: nothing has proved them yet.
    const isDue = examination.fixable.length > 0 || lease?.node === this.claimant.node;
    const isOurs = isDue && !this.options.signal.aborted && (await acquire(this.api, this.claimant, lease));
    this.attempts = isOurs && (await this.takeTurn(examination)) === 'open' ? this.attempts + 1 : 0;
  }

  /** An open turn keeps the Lease, and goes on in the next round. */
  private async takeTurn(before: Examination): Promise<'open' | 'over'> {
    const { api, claimant, options } = this;
    options.log('fixing this node');
    const done = new AbortController();
    const renewing = this.showLife(done.signal);
    const attempt = await fixHost(options.self, options).finally(() => {
      done.abort();
    });
    await renewing;
    if (attempt.transaction !== undefined)
      options.log(`\`kubeadm-patcher rollback ${attempt.transaction}\` on the host undoes the change`);

    const after = await this.examine();
    const doubt = attempt.failure === undefined ? doubtBetween(before, after) : undefined;
    if (doubt !== undefined && this.attempts + 1 < MOST_ATTEMPTS_IN_A_TURN) {
      options.log(`${doubt}; trying again`);
      return 'open';
    }
    // What remains is a failure, or else this node would take one turn after another.
    const failure =
      attempt.failure ??
      (doubt && `${doubt}, and this was attempt ${MOST_ATTEMPTS_IN_A_TURN}.`) ??
      after.fixable.map((message) => `it is still true that ${message}.`)[0];
    options.log(failure === undefined ? 'this node is fixed' : `stopping the fleet: ${failure}`);
    await this.insist(() =>
      failure === undefined ? release(api, claimant) : recordFailure(api, claimant, shortened(failure)),
    );
    await this.tolerating(this.report(encodeResult(after.result)));
    return 'over';
  }

  /** Failing to get through stops nothing: the repair may be restarting the API server. */
  private async showLife(until: AbortSignal): Promise<void> {
    while (await pause(RENEWAL, until)) {
      await this.tolerating(renew(this.api, this.claimant));
      await this.tolerating(this.report(this.published.text));
    }
  }

  /** If the pod has to end first, the Lease stays held, and its successor takes the turn again. */
  private async insist(write: () => Promise<void>): Promise<void> {
    for (let tries = 1; !(await this.tolerating(write())); tries++) {
      if (this.options.signal.aborted && tries >= MOST_TRIES_WHEN_STOPPING) return;
      await sleep(RETRY);
    }
  }

  private async report(text: string): Promise<void> {
    const isChanged = text !== this.published.text;
    if (!isChanged && performance.now() - this.published.at < this.pace().heartbeat) return;
    await this.countNodes();
    await publish(this.api, this.options.identity, text, this.pace().lifetime);
    this.published = { text, at: performance.now() };
    if (isChanged) this.options.log('published a new result');
  }

  private async countNodes(): Promise<void> {
    this.nodes = (await readRollout(this.api))?.desiredPods ?? this.nodes;
  }

  private examine(): Promise<Examination> {
    return examine(this.options.root, this.scratch, this.options);
  }

  private pace(): Pace {
    return paceFor(this.nodes, this.options.interval);
  }

  /** Whether the API let the work be done. */
  private async tolerating(work: Promise<void>): Promise<boolean> {
    const outcome = await work.catch(caught);
    if (outcome instanceof ApiError) this.options.log(outcome.message);
    return !(outcome instanceof ApiError);
  }
}

/** Why the look after an attempt cannot tell whether it worked. */
function doubtBetween(before: Examination, after: Examination): string | undefined {
  if (after.storedVersion === before.storedVersion) return undefined;
  if (after.storedVersion === undefined) return 'the stored configuration could not be read afterwards';
  return after.fixable.length > 0 ? 'the stored configuration changed meanwhile' : undefined;
}

/** Whether the whole time has passed. */
function pause(milliseconds: number, signal: AbortSignal): Promise<boolean> {
  return sleep(milliseconds, true, { signal }).catch(() => false);
}
