// Patched files as the text that `patch` prints.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, relative } from 'node:path';
import { PatcherError } from '../errors';
import { unifiedDiff } from '../formats/diff';
import type { PatchedFile } from './patch-file';

/** As `git apply` takes it, in the current directory. */
export function diffOf({ name, before, after }: PatchedFile): string {
  // git patches no file through a link.
  const local = relative('.', existsSync(name) && statSync(name).isFile() ? realpathSync(name) : name);
  const path = local.startsWith('../') && isAbsolute(name) ? name.slice(1) : local;
  return unifiedDiff({ name: `a/${path}`, text: before }, { name: `b/${path}`, text: after }, 'none');
}

/** One file as it is; several as one YAML stream. */
export function streamOf(files: readonly PatchedFile[]): string {
  if (files.length === 1) return files[0]?.after ?? '';
  const misfit = files.find(({ isYaml, before, after }) => !isYaml && before !== after);
  if (misfit) {
    const message = 'TOML cannot be printed in a stream with other files';
    throw new PatcherError('usage', message, 'Use --in-place or --diff.', { file: misfit.name });
  }
  return files
    .filter(({ isYaml }) => isYaml)
    .map(({ after }, index) => {
      const text = after.startsWith('\ufeff') ? after.slice(1) : after;
      const opening = index === 0 || /^---\s/.test(text) ? '' : '---\n';
      return opening + text + (text === '' || text.endsWith('\n') ? '' : '\n');
    })
    .join('');
}
