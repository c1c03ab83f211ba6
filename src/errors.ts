export type ErrorCode =
  | 'usage'
  | 'unreadable'
  | 'encoding'
  | 'syntax'
  | 'limit'
  | 'template'
  | 'unsupported'
  | 'shared-anchor'
  | 'unsafe-edit'
  | 'unusable-value'
  | 'changed-meanwhile'
  | 'write-failed'
  | 'locked'
  | 'journal'
  | 'cluster'
  | 'unhealthy'
  | 'internal';

export interface Location {
  /** A path, or a name such as `configmap/kubeadm-config[ClusterConfiguration]`. */
  file: string;
  line?: number;
  column?: number;
  /** The line's text, with credentials masked. */
  excerpt?: string;
}

/** A failure that the operator can act on. Any other exception is a bug. */
export class PatcherError extends Error {
  override readonly name = 'PatcherError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly remedy: string,
    readonly location?: Location,
  ) {
    super(message);
  }
}

/** Runs `action`, and returns the failure that it expects instead of throwing it. */
export function attempt<T>(action: () => T): T | PatcherError {
  try {
    return action();
  } catch (error) {
    if (error instanceof PatcherError) return error;
    throw error;
  }
}

/** For what is only nice to know: a failure counts as nothing. */
export function unlessFailed<T>(action: () => T): T | undefined {
  const result = attempt(action);
  return result instanceof PatcherError ? undefined : result;
}

/** The `ENOENT` of a system error. Not by `instanceof`, which fails across realms. */
export function errnoOf(error: unknown): string | undefined {
  const code = typeof error === 'object' && error !== null && 'code' in error ? error.code : undefined;
  return typeof code === 'string' && /^[A-Z]/.test(code) ? code : undefined;
}

/** The cause in words, without Node's prefix and its repetition of the path. */
export function causeOf(error: unknown): string {
  const message = typeof error === 'object' && error !== null && 'message' in error ? error.message : error;
  return String(message).replace(/^(E[A-Z]+): ([^,]+),.*/s, '$2 ($1)');
}
