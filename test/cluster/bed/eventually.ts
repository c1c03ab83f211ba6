import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `attempt` until it neither throws nor returns false. After `timeout` seconds, throws its last error. */
export async function eventually<T>(
  attempt: () => T | Promise<T>,
  { timeout = 60, interval = 0.3 } = {},
): Promise<T> {
  const deadline = Date.now() + timeout * 1000;
  for (;;) {
    try {
      const value = await attempt();
      if (value === false) throw new Error(`still false after ${timeout} s: ${attempt}`);
      return value;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(interval * 1000);
  }
}
