// The files that `patch` is given: named ones, those under named directories, and standard input.
import { existsSync, readdirSync, readSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, errnoOf, PatcherError } from '../../errors';
import { limits } from '../../formats/limits';
import { reading, readNamedFile, tooLarge } from '../../host/disk';
import { isWithin } from '../../host/files';

export const STANDARD_INPUT = '<stdin>';

const WALKED =
  /(\.(ya?ml|json|toml|bu|fcc|ign|cfg|sh|tpl|tmpl|tftpl|j2|template|tf|hcl|nix|bash|service)|(^|[.-])(user-?data|cloud-config)|^Vagrantfile|^(crio|kubeadm.*)\.conf(ig)?)$/i;

export interface Input {
  path: string;
  /** It was found by walking, so it may well be nothing to us. */
  isFound: boolean;
  /** Of a directory that was found, and cannot be listed. */
  failure?: PatcherError;
}

/** Each file once, however many ways it is named. */
export function inputsAt(paths: readonly string[], exclude: readonly string[]): Input[] {
  // One command line may serve branches that differ in their folders.
  const excluded = exclude.filter(existsSync).map((path) => reading(path, () => realpathSync.native(path)));
  const isExcluded = (real: string): boolean => excluded.some((each) => isWithin(real, each));
  const inputs = new Map<string, Input>();
  const add = (real: string, input: Input): void => {
    if (!inputs.has(real) && !isExcluded(real)) inputs.set(real, input);
  };
  const walk = (directory: string, real: string): void => {
    if (isExcluded(real)) return;
    const entries = attempt(() => reading(directory, () => readdirSync(directory, { withFileTypes: true })));
    if (entries instanceof PatcherError) {
      add(real, { path: directory, isFound: !paths.includes(directory), failure: entries });
      return;
    }
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const [path, realPath] = [join(directory, entry.name), join(real, entry.name)];
      if (entry.isDirectory() && !entry.name.startsWith('.')) walk(path, realPath);
      else if (entry.isFile() && WALKED.test(entry.name)) add(realPath, { path, isFound: true });
    }
  };
  for (const path of paths) {
    if (path === '-') add(path, { path: STANDARD_INPUT, isFound: false });
    else if (/^\/(dev|proc)\/.*fd\/\d+$|^\/dev\/stdin$/.test(path)) add(path, { path, isFound: false });
    else {
      const real = reading(path, () => realpathSync.native(path));
      if (statSync(real).isDirectory()) walk(path, real);
      else add(real, { path, isFound: false });
    }
  }
  return [...inputs.values()];
}

export function readBytes({ path, failure }: Input): Buffer {
  if (failure) throw failure;
  return path === STANDARD_INPUT ? readStandardInput() : readNamedFile(path);
}

function readStandardInput(): Buffer {
  const chunks: Buffer[] = [];
  for (let size = 0; size <= limits.fileBytes;) {
    const chunk = Buffer.allocUnsafe(64 * 1024);
    const length = reading(STANDARD_INPUT, () => readWhenReady(chunk));
    if (length === 0) return Buffer.concat(chunks);
    chunks.push(Buffer.from(chunk.subarray(0, length)));
    size += length;
  }
  throw tooLarge(STANDARD_INPUT);
}

/** Another process that shares standard input may have made it non-blocking. */
function readWhenReady(chunk: Buffer): number {
  for (;;) {
    try {
      return readSync(0, chunk);
    } catch (error) {
      if (errnoOf(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
}
