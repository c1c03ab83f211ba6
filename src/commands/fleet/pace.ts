const SHORTEST_INTERVAL = 15_000;
const SHORTEST_HEARTBEAT = 60_000;
const ROUNDS_PER_SECOND = 10;
const FIRST_ROUNDS_PER_SECOND = 50;

/** In milliseconds. */
export interface Pace {
  /** Before the first round. */
  delay: number;
  /** Until the next round. */
  pause: number;
  /** After this long, an unchanged result is published again. */
  heartbeat: number;
  /** After this long, a result is stale. It outlasts a missed heartbeat. */
  lifetime: number;
}

/** The more nodes there are, the less often each one asks, so the load on the API server has a ceiling. */
export function paceFor(nodes: number, shortest = SHORTEST_INTERVAL, chance = Math.random()): Pace {
  const interval = Math.max(shortest, (nodes / ROUNDS_PER_SECOND) * 1000);
  const heartbeat = Math.max(SHORTEST_HEARTBEAT, interval / 2);
  return {
    delay: chance * (nodes / FIRST_ROUNDS_PER_SECOND) * 1000,
    pause: (0.75 + chance / 2) * interval,
    heartbeat,
    lifetime: heartbeat + 3 * Math.max(interval, heartbeat),
  };
}
