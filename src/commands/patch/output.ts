// Patched files as the text that `patch` prints.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, relative } from 'node:path';
import { PatcherError } from '../../errors';
import { withoutMark } from '../../formats/byte-order-mark';
import { unifiedDiff } from '../../formats/diff';
import type { Cut } from '../../formats/diff';
import { yaml } from '../../formats/yaml';
import type { PatchedFile } from './job';

/** As `git apply` takes it, in the current directory. */
export function diffOf({ name, isYaml, before, after }: PatchedFile): string {
  // git patches no file through a link.
  const local = relative('.', existsSync(name) && statSync(name).isFile() ? realpathSync(name) : name);
  const path = local.startsWith('../') && isAbsolute(name) ? name.slice(1) : local;
  const cuts = isYaml ? cutsBetween(before, after) : [];
  return unifiedDiff({ name: `a/${path}`, text: before }, { name: `b/${path}`, text: after }, 'none', cuts);
}

/** A few lines into each document whose head is unchanged, as nearly all are. */
function cutsBetween(before: string, after: string): Cut[] {
  const [old = [], fresh = []] = [before, after].map((text) => yaml.stream?.split(text));
  return old.flatMap(({ start }, index): Cut[] => {
    const [head, upperHalf] = /^((?:.*\r?\n){3})(?:.*\r?\n){3}/.exec(before.slice(start)) ?? [];
    const other = fresh[index]?.start;
    if (!head || !upperHalf || other === undefined || !after.startsWith(head, other)) return [];
    return [[start + upperHalf.length, other + upperHalf.length]];
  });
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
    .filter(({ isYaml, isBystander }) => isYaml && !isBystander)
    .map(({ after }, index) => {
      const text = withoutMark(after);
      const opening = index === 0 || /^---\s/.test(text) ? '' : '---\n';
      return opening + text + (text === '' || text.endsWith('\n') ? '' : '\n');
    })
    .join('');
}
