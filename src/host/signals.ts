const ENDING = ['SIGHUP', 'SIGINT', 'SIGTERM'] as const;

/** A dropped SSH session or Ctrl-C must not leave a change without its proof, or without its undoing. */
export async function uninterrupted<T>(onSignal: () => void, work: () => Promise<T>): Promise<T> {
  for (const signal of ENDING) process.on(signal, onSignal);
  try {
    return await work();
  } finally {
    for (const signal of ENDING) process.off(signal, onSignal);
  }
}
