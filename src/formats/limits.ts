const MiB = 1024 * 1024;

export const limits = {
  /** Rendered charts run to tens of megabytes. */
  fileBytes: 64 * MiB,
  /** The kubelet stops at 10 MiB, and the API server at 3. */
  documentLength: 16 * MiB,
  depth: 200,
  /** Values that a document's aliases may add to it. */
  aliasExpansion: 100_000,
};

export function mebibytes(bytes: number): string {
  return `${bytes / MiB} MiB`;
}
