// Chosen so that whatever is within them can be read and edited in a 300 MB heap.
import { FormatError } from './format';

const KiB = 1024;
const MiB = 1024 * KiB;

export const limits = {
  /** Rendered charts run to tens of megabytes. */
  fileBytes: 40 * MiB,
  fileDocuments: 200_000,
  /** In the documents that are parsed together. */
  fileValues: 2_000_000,
  /** What `patch` judges together, and so holds both as it was and as it will be. */
  relevantValues: 200_000,
  relevantDocuments: 10_000,
  /** In one stream, where `patch` judges them one by one. */
  staticPods: 20_000,
  /** Of all the base64 and gzip in one file, once decoded. */
  decodedBytes: 256 * MiB,
  /** The kubelet stops at 10 MiB, and the API server at 3. */
  documentLength: 16 * MiB,
  /** Each line of a literal block counts as one. */
  documentValues: 500_000,
  /** Blank lines and comments too: a diff takes memory for each. */
  documentLines: 600_000,
  /** For YAML that the fast path declines, JSON included: the library takes far more memory. */
  libraryLength: 3 * MiB,
  libraryTokens: 400_000,
  /** A TOML, unit or environment file, or a command line. Linux stops an argument at 128 KiB. */
  settingsLength: 256 * KiB,
  depth: 200,
  /** Values that a document's aliases may add to it. */
  aliasExpansion: 100_000,
};

export function mebibytes(bytes: number): string {
  return `${bytes / MiB} MiB`;
}

export function checkSettingsLength(text: string): void {
  if (text.length <= limits.settingsLength) return;
  const message = `the file is larger than ${limits.settingsLength / KiB} KiB`;
  throw new FormatError('limit', 0, message, 'Check that it is the right file.');
}

export function tooDeep(offset: number): FormatError {
  const message = `the document is nested more than ${limits.depth} levels deep`;
  return new FormatError('limit', offset, message, 'Flatten it, or leave the file out.');
}
