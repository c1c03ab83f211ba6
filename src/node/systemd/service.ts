// The command line that systemd gives a service, with the origin of every word.
import { PatcherError } from '../../errors';
import { splitWords } from '../../formats/command-line';
import type { Dialect } from '../../formats/command-line';
import type { Field } from '../../formats/document';
import { envFile } from '../../formats/env-file';
import { entriesOf, textOf, updateText } from '../../formats/field';
import type { Edit } from '../../formats/field';
import type { Located } from '../../formats/located';
import { locationOf } from '../../formats/source';
import { applySplices } from '../../formats/text';
import type { Host } from '../../host/host';
import { firstRoot, glob, hostSource } from '../../host/view';
import { valuesOf } from './unit';
import type { Directive, Unit } from './unit';

// ExecStart= may put a prefix such as `-` before the program.
const SHELL = /(^|[/@:+!-])(ba|da|a)?sh$/;

/** A text that holds words of the command line: ExecStart= itself, or a variable. */
export interface Carrier extends Located {
  dialect: Dialect;
  update(change: (line: string) => string): Edit;
}

export interface Assignment extends Carrier {
  /** As written. systemd ignores a line whose name is not valid, such as one that starts with `export`. */
  name: string;
}

export interface Argument {
  value: string;
  carrier: Carrier | undefined;
  /** Which word of ExecStart= it came from. */
  position: number;
  /** The `${NAME}` that supplies the value of a flag. */
  variable?: string | undefined;
}

export interface Service {
  unit: Unit;
  execStart: Carrier;
  /** ExecStart= as written, with the program first. */
  words: string[];
  args: Argument[];
  /** In order of precedence, lowest first. */
  assignments: Assignment[];
  /** Those that are named, whether or not they exist. */
  environmentFiles: Field[];
}

/** Nothing if the unit starts no program. */
export function readService(host: Host, unit: Unit): Service | undefined {
  const directive = valuesOf(unit, 'Service', 'ExecStart').at(-1);
  if (!directive) return undefined;
  const execStart: Carrier = {
    ...directive,
    dialect: 'unit',
    update: (change) => updateText(directive.field, change),
  };
  const words = splitWords(directive.value, 'unit').map(({ value }) => value.replaceAll('%%', '%'));
  if (words.some((word, index) => SHELL.test(word) && /^-\w*c/.test(words[index + 1] ?? ''))) {
    const message = `${unit.name} is started through a shell, so its flags cannot be worked out`;
    throw new PatcherError('unsupported', message, 'Check them by hand.', locationOf(directive.field));
  }
  const environmentFiles = valuesOf(unit, 'Service', 'EnvironmentFile')
    .flatMap(({ value }) => glob(host, value.replace(/^-/, '')))
    .filter((path) => path.startsWith('/'))
    .flatMap((path) => firstRoot(hostSource(host, path, envFile)) ?? []);
  // A file beats Environment= whatever their order in the unit.
  const assignments = [
    ...valuesOf(unit, 'Service', 'Environment').flatMap(assignmentsInDirective),
    ...environmentFiles.flatMap(assignmentsInFile),
  ];
  const unset = valuesOf(unit, 'Service', 'UnsetEnvironment').flatMap(({ value }) => value.split(/\s+/));
  const service = {
    unit,
    execStart,
    words,
    assignments: assignments.filter(({ name }) => !unset.includes(name)),
  };
  return {
    ...service,
    environmentFiles,
    args: words.flatMap((word, position) => expand(service, word, position)),
  };
}

/** The path by which the service starts that program. Nothing if it starts another, such as a wrapper. */
export function programIn({ words: [first = ''] }: Service, name: string): string | undefined {
  const path = first.replace(/^[-@+!:]+/, '');
  return path === name || path.endsWith(`/${name}`) ? path : undefined;
}

export function variableOf(
  { assignments }: Pick<Service, 'assignments'>,
  name: string,
): Assignment | undefined {
  return assignments.findLast((assignment) => assignment.name === name);
}

/** `$NAME` as a word of its own is split at spaces. Anywhere else it is not expanded at all. */
export function splitVariableIn(word: string): string | undefined {
  return /^\$([A-Za-z_]\w*)$/.exec(word)?.[1];
}

function expand(
  service: Pick<Service, 'assignments' | 'execStart'>,
  word: string,
  position: number,
): Argument[] {
  const split = splitVariableIn(word);
  if (split !== undefined) {
    const carrier = variableOf(service, split);
    return splitWords(carrier?.value ?? '', 'variable').map(({ value }) => ({ value, carrier, position }));
  }
  const value = word.replace(/\$\$|\$\{(\w+)\}/g, (_, name?: string) =>
    name === undefined ? '$' : (variableOf(service, name)?.value ?? ''),
  );
  const [, flag, variable] = /^(--[\w-]+=)?\$\{(\w+)\}$/.exec(word) ?? [];
  if (variable === undefined) return [{ value, carrier: service.execStart, position }];
  const isWholeFlag = flag === undefined && value.startsWith('--');
  return [
    isWholeFlag
      ? { value, carrier: variableOf(service, variable), position }
      : { value, carrier: service.execStart, position, variable },
  ];
}

function assignmentsInFile(root: Field): Assignment[] {
  return entriesOf(root).map(([name, field]) => ({
    name,
    value: textOf(field) ?? '',
    field,
    dialect: 'variable',
    update: (change) => updateText(field, change),
  }));
}

function assignmentsInDirective({ value: line, field }: Directive): Assignment[] {
  return splitWords(line, 'unit').flatMap(({ value: word }) => {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    if (name === undefined) return [];
    const update: Carrier['update'] = (change) =>
      updateText(field, (current) => reassign(current, name, change));
    return [{ name, value: value.replaceAll('%%', '%'), field, dialect: 'variable', update }];
  });
}

/** Changes one of the assignments on an Environment= line. */
function reassign(line: string, name: string, change: (value: string) => string): string {
  const word = splitWords(line, 'unit').findLast(({ value }) => value.startsWith(`${name}=`));
  if (!word) return line;
  const assignment = `${name}=${change(word.value.slice(name.length + 1))}`;
  const opening = /^(\w+=)?(["'])/.exec(line.slice(word.start));
  // Unquoted, the assignment would end at its first space.
  const quote = opening?.[2] ?? (/[\s"'\\]/.test(assignment) ? '"' : '');
  const prefix = opening?.[1] ?? '';
  const escaped = assignment.slice(prefix.length).replace(quote === "'" ? /['\\]/g : /["\\]/g, '\\$&');
  return applySplices(line, [{ ...word, text: prefix + quote + escaped + quote }]);
}
