// A container's flags: in `command` or `args`, perhaps behind a launcher, or inside a shell's script.
import { posix } from 'node:path';
import { splitWords } from '../../formats/command-line';
import type { Field } from '../../formats/document';
import { itemsOf, textOf } from '../../formats/field';
import type { Located } from '../../formats/located';

const SHELL = /(^|\/)(ba|da|a)?sh$/;

export interface CommandLine {
  /** With a script's words in place of the shell's. */
  words: Located[];
  script: Located | undefined;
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
function scriptAmong(argv: readonly Located[]): Located | undefined {
  const shell = argv.findIndex(({ value }) => SHELL.test(value));
  if (shell < 0) return undefined;
  const option = argv.findIndex(({ value }, index) => index > shell && /^-[a-z]*c[a-z]*$/.test(value));
  return option < 0 ? undefined : argv[option + 1];
}

/** Whether a word names a program, as a launcher's or a script's words may. */
export function isProgram({ value }: Located, name: string): boolean {
  return !value.startsWith('-') && posix.basename(value) === name;
}

/** The kubelet replaces `$(NAME)` with the container's variable, and leaves a name that it does not know. */
export function expanded(container: Field, value: string): string {
  return value.replace(/\$\(([\w.-]+)\)/g, (reference, name: string) => {
    const variable = itemsOf(container, 'env').findLast((each) => textOf(each, 'name') === name);
    return (variable && textOf(variable, 'value')) ?? reference;
  });
}
