// Which words of a command line make up each flag. As in Go, that depends on the flag's type.
import { flagName } from '../../formats/command-line';
import type { FlagUse } from '../../formats/command-line';
import { textOf } from '../../formats/field';
import type { Located } from '../../formats/located';
import { entryOf } from '../../kubeadm/accepted';
import { isControlPlaneName, KUBELET } from '../../kubeadm/components';
import type { Flag } from '../../kubeadm/components';

export interface NamedUse extends FlagUse<Located> {
  name: string;
  /** It is one word without a value, and so means true. */
  isBare: boolean;
}

/** Nothing if that is not known. The tables give `string` for most flags that are gone. */
function takesValue(program: string, flag: string): boolean | undefined {
  const entry =
    program === KUBELET || isControlPlaneName(program) ? entryOf('flag', program, flagName(flag)) : undefined;
  if (!entry?.type || flag === 'version' || (entry.type === 'string' && entry.removed !== undefined))
    return undefined;
  return entry.type !== 'bool';
}

export function usesAmong(words: readonly Located[], program: string): NamedUse[] {
  const uses: NamedUse[] = [];
  for (const [index, first] of words.entries()) {
    const [, given, value] = /^--?([^-=][^=]*)(?:=(.*))?$/s.exec(first.value) ?? [];
    if (given === undefined || uses.at(-1)?.last === first) continue;
    // What follows a space was meant as the value, and may be a secret.
    const name = given.replace(/\s.*/s, ' ...');
    const next = value === undefined ? words[index + 1] : undefined;
    uses.push(
      next && (takesValue(program, name) || !/^-\D/.test(next.value))
        ? { name, value: next.value, first, last: next, isBare: false }
        : { name, value: value ?? 'true', first, last: first, isBare: value === undefined },
    );
  }
  return uses;
}

export function flagsAmong(words: readonly Located[], program: string): Flag[] {
  return usesAmong(words, program).map(({ name, value, last }) => ({ name, value, field: last.field }));
}

/** It needs a value, and is the last word. */
export function lacksValue(program: string, { name, field }: Pick<Flag, 'name' | 'field'>): boolean {
  return flagName(textOf(field) ?? '') === `--${flagName(name)}` && takesValue(program, name) === true;
}

/** A switch takes no second word. The program reads that as an argument, and it has none. */
export function hasStrayValue(program: string, { name, first, last }: NamedUse): boolean {
  return first !== last && takesValue(program, name) === false;
}
