// What a command tells while it works.

export interface Progress {
  message: string;
  /** Present while waiting: the same message comes again with a growing count. */
  seconds?: number;
  /** The count at which the wait is given up. */
  limit?: number;
  /** Why it is not over yet. */
  cause?: string;
}

export interface ProgressOptions {
  onProgress?: ((progress: Progress) => void) | undefined;
}

const QUIET_SECONDS = 3;

export function secondsSince(start: number): number {
  return Math.round((performance.now() - start) / 1000);
}

/** Counts the seconds of work that tells nothing itself, once it has turned out to be slow. */
export async function counting<T>(
  progress: Pick<Progress, 'message' | 'limit'>,
  { onProgress }: ProgressOptions,
  work: Promise<T>,
): Promise<T> {
  const start = performance.now();
  const tell = (more: (seconds: number) => Progress): void => {
    const seconds = secondsSince(start);
    if (seconds >= QUIET_SECONDS) onProgress?.(more(seconds));
  };
  const timer = setInterval(tell, 1000, (seconds) => ({ ...progress, seconds }));
  try {
    return await work;
  } finally {
    clearInterval(timer);
    tell((seconds) => ({ message: `${progress.message} took ${seconds} s` }));
  }
}
