// A container's flags: in `command` or `args`, perhaps behind a launcher, or inside a shell's script.
import { posix } from 'node:path';
import { PatcherError } from '../../errors';
import { refuse } from '../../finding';
import type { Action } from '../../finding';
import { flagName, splitWords, withFlag, withoutFlag, wordWithValue } from '../../formats/command-line';
import { child, insert, itemsOf, remove, set, textOf, updateText } from '../../formats/field';
import type { Field } from '../../formats/field';
import { locationOf } from '../../formats/source';
import type { Flags, Setting } from '../../formats/located';
import { usesAmong } from './flag-words';
import type { NamedUse } from './flag-words';

const SHELL = /(^|\/)(ba|da|a)?sh$/;

export interface CommandLine {
  /** With a script's words in place of the shell's. */
  words: Setting[];
  script: Setting | undefined;
}

export function commandLineOf(container: Field): CommandLine {
  const argv = itemsOf(container, 'command')
    .concat(itemsOf(container, 'args'))
    .map((field) => ({ value: textOf(field) ?? '', field }));
  const script = scriptAmong(argv);
  if (!script) return { words: argv, script };
  const words = splitWords(script.value.replace(/\\\n|[;|]/g, ' '), 'variable');
  return { words: words.map(({ value }) => ({ value, field: script.field })), script };
}

/** The word after a shell's `-c`. */
function scriptAmong(argv: readonly Setting[]): Setting | undefined {
  const shell = argv.findIndex(({ value }) => SHELL.test(value));
  if (shell < 0) return undefined;
  const option = argv.findIndex(({ value }, index) => index > shell && /^-[a-z]*c[a-z]*$/.test(value));
  return option < 0 ? undefined : argv[option + 1];
}

/** Whether a word names a program, as a launcher's or a script's words may. */
export function isProgram({ value }: Setting, name: string): boolean {
  return !value.startsWith('-') && posix.basename(value) === name;
}

export function containerFlags(
  container: Field,
  { words, script }: CommandLine,
  { name: component, program }: { name: string; program: number },
): Flags {
  let every: NamedUse[] | undefined;
  const usesOf = (name: string): NamedUse[] =>
    (every ??= usesAmong(words, component)).filter((use) => flagName(use.name) === name);
  const all: Flags['all'] = (name) =>
    usesOf(name).map(({ value, last }) => ({ value: expanded(container, value), field: last.field }));
  if (script) {
    const edit = (update: (line: string) => string): Action[] =>
      isOneCommand(script.value) ? [updateText(script.field, update)] : refuse(uncertainScript(script));
    return {
      all,
      set: (name, value) => edit((line) => withFlag(line, 'variable', name, value)),
      remove: (name) => edit((line) => withoutFlag(line, 'variable', name)),
    };
  }
  return {
    all,
    set: (name, value) => {
      const uses = usesOf(name);
      return uses.length > 0
        ? uses.map((use) =>
            set(use.last.field, use.isBare ? `${use.last.value}=${value}` : wordWithValue(use, value)),
          )
        : [addFlag(container, words.slice(program + 1), name, value)];
    },
    remove: (name) => usesOf(name).flatMap(({ first, last }) => [remove(first.field), remove(last.field)]),
  };
}

/** The kubelet replaces `$(NAME)` with the container's variable, and leaves a name that it does not know. */
function expanded(container: Field, value: string): string {
  return value.replace(/\$\(([\w.-]+)\)/g, (reference, name: string) => {
    const variable = itemsOf(container, 'env').findLast((each) => textOf(each, 'name') === name);
    return (variable && textOf(variable, 'value')) ?? reference;
  });
}

/** Among the program's own flags: in order if they are sorted, as kubeadm writes them. */
function addFlag(container: Field, own: readonly Setting[], name: string, value: string): Action {
  const flags = own.filter((word) => word.value.startsWith('--'));
  const hasCommandOnly = itemsOf(container, 'args').length === 0 && itemsOf(container, 'command').length > 0;
  const listName = flags[0]?.field.parent?.key ?? (hasCommandOnly ? 'command' : 'args');
  const listed = flags.filter(({ field }) => field.parent?.key === listName);
  const names = listed.map((word) => nameOfFlag(word.value));
  const isSorted = names.every((other, index) => (names[index - 1] ?? '') <= other);
  const next = isSorted ? listed[names.findIndex((other) => other > name)]?.field.key : undefined;
  return insert(child(container, listName), `--${name}=${value}`, typeof next === 'number' ? next : Infinity);
}

function nameOfFlag(word: string): string {
  const equals = word.indexOf('=');
  return word.slice('--'.length, equals < 0 ? undefined : equals);
}

/** With no expansion, pipe or second command, every word of the script is an argument of the one program. */
function isOneCommand(script: string): boolean {
  return !/[$`;|&()#\n\\]/.test(script.trim().replace(/[ \t]\\\n(?=\s*--)|>&\d|&>/g, ' '));
}

function uncertainScript({ field }: Setting): PatcherError {
  return new PatcherError(
    'unsafe-edit',
    'the flags are inside a shell script that expands variables or runs several commands',
    'Set the flag and its volume by hand, or move the flags out of the script into `command`.',
    locationOf(field),
  );
}
