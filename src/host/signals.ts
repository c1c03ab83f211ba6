const ENDING = ['SIGHUP', 'SIGINT', 'SIGTERM'] as const;

/** Until the returned function is called, a dropped SSH session or Ctrl-C does not end this process. */
export function holdSignals(onSignal = (): void => undefined): () => void {
  for (const signal of ENDING) process.on(signal, onSignal);
  return () => {
    for (const signal of ENDING) process.off(signal, onSignal);
  };
}
