// What may follow what on the command line, read from the commands themselves.
import type { Argument, Command, Option } from 'commander';
import type { Vocabulary } from '../../commands/explain';

export interface Word {
  text: string;
  description: string;
}

/** No words means free text. */
export type Values = Word[] | 'file' | 'directory';

export interface Flag {
  /** With their dashes. */
  names: string[];
  description: string;
  /** Absent for a switch. */
  values: Values | undefined;
}

export interface Level {
  /** Such as `/hook/install`; empty before any command. */
  path: string;
  flags: Flag[];
  /** Its subcommands, or its arguments. */
  operands: Values;
}

export function grammarOf(command: Command, vocabulary: Vocabulary, path = ''): Level[] {
  const help = command.createHelp();
  const subcommands = help.visibleCommands(command).filter((each) => command.commands.includes(each));
  const flags = help.visibleOptions(command).map((option) => flagOf(option, vocabulary));
  const [argument] = command.registeredArguments;
  const operands = argument
    ? valuesOf(argument, argument.name(), vocabulary)
    : subcommands.map((each) => ({ text: each.name(), description: each.description() }));
  const below = subcommands.flatMap((each) => grammarOf(each, vocabulary, `${path}/${each.name()}`));
  return [{ path, flags, operands }, ...below];
}

function flagOf(option: Option, vocabulary: Vocabulary): Flag {
  const placeholder = /<(.*)>/.exec(option.flags)?.[1];
  return {
    names: [option.short, option.long].filter((name) => name !== undefined),
    description: option.description,
    values: placeholder === undefined ? undefined : valuesOf(option, placeholder, vocabulary),
  };
}

function valuesOf(subject: Argument | Option, placeholder: string, vocabulary: Vocabulary): Values {
  const words = (texts: readonly string[]): Word[] => texts.map((text) => ({ text, description: '' }));
  if (subject.argChoices) return words(subject.argChoices);
  if (subject.name() === 'os') return words(vocabulary.distributions);
  if (/^rules?$/.test(placeholder)) return words(vocabulary.rules);
  if (/^(file|paths?|command)$/.test(placeholder)) return 'file';
  return placeholder === 'dir' ? 'directory' : [];
}
