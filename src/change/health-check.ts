import { setTimeout as sleep } from 'node:timers/promises';
import { secondsSince } from './progress';
import type { Progress } from './progress';

/** What was running before a change, against which what runs after it is judged. */
export interface Baseline {
  wasHealthy: boolean;
  /** Nothing once the new pod or process, and not the old one, is healthy. */
  whyNotReplaced(): Promise<string | undefined>;
  /** Nothing once it is healthy again after an undo. */
  whyNotRestored(): Promise<string | undefined>;
  /** Whether the new one has taken requests, healthy or not. */
  hasServed(): boolean;
  /** Why waiting longer is of no use. */
  whyHopeless(): string | undefined;
  /** What its log says about a failure. */
  evidence(): string | undefined;
}

export interface HealthCheck {
  subject: string;
  observe(): Promise<Baseline>;
}

export interface WaitPolicy {
  /** In milliseconds. */
  timeout: number;
  onProgress: (progress: Progress) => void;
}

const POLL = 250;

/** Polls until `whyNot` gives no cause, and gives its last one if time runs out or `isHopeless`. */
export async function waitFor(
  subject: string,
  whyNot: () => Promise<string | undefined>,
  waitPolicy: WaitPolicy,
  isHopeless = (): boolean => false,
): Promise<string | undefined> {
  const start = performance.now();
  for (;;) {
    const cause = await whyNot();
    const seconds = secondsSince(start);
    if (cause === undefined) waitPolicy.onProgress({ message: `${subject} is healthy after ${seconds} s` });
    if (cause === undefined || performance.now() - start >= waitPolicy.timeout || isHopeless()) return cause;
    waitPolicy.onProgress({
      message: `waiting for ${subject}`,
      seconds,
      limit: Math.ceil(waitPolicy.timeout / 1000),
      cause,
    });
    await sleep(POLL);
  }
}
