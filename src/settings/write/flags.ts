// Writes a container's flags: in `command` or `args`, perhaps behind a launcher, or inside a shell's script.
import { PatcherError } from '../../errors';
import { refuse } from '../../finding';
import type { Action } from '../../finding';
import { flagName, withFlag, withoutFlag, wordWithValue } from '../../formats/command-line';
import type { Field } from '../../formats/document';
import { child, insert, itemsOf, remove, set, updateText } from '../../formats/field';
import type { Located } from '../../formats/located';
import { locationOf } from '../../formats/source';
import { ETCD, isControlPlaneName } from '../../kubeadm/components';
import { factsOf } from '../../kubeadm/flags';
import type { Component, Origin } from '../../node/component';
import { hasStrayValue, usesAmong } from '../../node/pods/flag-words';
import type { NamedUse } from '../../node/pods/flag-words';
import { textsIn } from '../setting';
import type { DesiredSetting } from '../setting';

export function writeFlags(
  { name: component, field: container }: Component,
  { line: { words, script }, program }: Extract<Origin, { kind: 'manifest' }>,
  desired: readonly DesiredSetting[],
): Action[] {
  if (script) return desired.flatMap((setting) => writeToScript(script, setting));
  const all = words.slice(program + 1);
  // After a bare `--` nothing is a flag, unless a launcher's program comes next.
  const end = all.findIndex(
    ({ value }, index) => value === '--' && (all[index + 1]?.value ?? '-').startsWith('-'),
  );
  const [own, beyond] = end < 0 ? [all, []] : [all.slice(0, end), all.slice(end)];
  const uses = usesAmong(own, component);
  const usesOfFlag = (name: string): NamedUse[] => uses.filter((use) => flagName(use.name) === name);
  return desired.flatMap(({ key, value, field: model }) => {
    const name = String(key[0]);
    const [old, values] = [usesOfFlag(name), textsIn(value)];
    const addsUp = isControlPlaneName(component) && factsOf(component, name).repeats !== undefined;
    const wanted = addsUp || values.length !== 1 ? values : old.map(() => values[0] ?? '');
    const previous =
      old.at(-1) ??
      flagsBefore(model)
        .flatMap((other) => usesOfFlag(other).slice(-1))
        .at(-1);
    return [
      ...old.flatMap((use, index) => {
        const text = wanted[index];
        return text === undefined ? removeUse(use) : setValue(component, use, text);
      }),
      ...usesAmong(beyond, component)
        .filter((use) => flagName(use.name) === name)
        .flatMap(removeUse),
      ...values.slice(old.length).map((text) => {
        const { parent, key: index } = previous?.last.field ?? {};
        return parent
          ? insert(parent, `--${name}=${text}`, Number(index) + 1)
          : addFlag(container, own, `--${name}=${text}`, beyond[0]);
      }),
    ];
  });
}

function removeUse({ first, last }: NamedUse): Action[] {
  return [remove(first.field), remove(last.field)];
}

/** Its spelling stays, if the program reads the new value in it. */
function setValue(component: string, use: NamedUse, value: string): Action[] {
  const { name, first, last, isBare } = use;
  // etcd takes a single dash, and the others take underscores.
  const isMisspelt = component === ETCD ? name.includes('_') : !/^(--|-v$|-v=)/.test(first.value);
  // As a word of its own, the value might be read as an argument or as the next flag.
  const mustJoin = isBare || (first !== last && (hasStrayValue(component, use) || !/^[^-]/.test(value)));
  if (!isMisspelt && !mustJoin) return [set(last.field, wordWithValue(use, value))];
  return [set(first.field, `--${flagName(name)}=${value}`), ...(first === last ? [] : [remove(last.field)])];
}

/** The names of those before a word of another container. */
function flagsBefore(word: Field | undefined): string[] {
  return textsIn(word?.parent?.value)
    .slice(0, Number(word?.key))
    .filter((text) => text.startsWith('--'))
    .map((text) => flagName(nameOfFlag(text)));
}

function writeToScript(script: Located, { key, value }: DesiredSetting): Action[] {
  const [name, [text, second]] = [String(key[0]), textsIn(value)];
  if (!isOneCommand(script.value)) return refuse(uncertainScript(script));
  if (second !== undefined || /[\s"'\\$`;|&()<>*?]/.test(text ?? '')) return refuse(insideScript(script));
  return [
    updateText(script.field, (line) =>
      text === undefined ? withoutFlag(line, 'variable', name) : withFlag(line, 'variable', name, text),
    ),
  ];
}

export function insideScript({ field }: Located): PatcherError {
  const remedy = 'Move them into `command`, one to an item.';
  return new PatcherError('unsafe-edit', 'the flags are inside a shell script', remedy, locationOf(field));
}

/** Among the program's own flags: in order if they are sorted, as kubeadm writes them. */
function addFlag(container: Field, own: readonly Located[], added: string, end: Located | undefined): Action {
  const name = nameOfFlag(added);
  const flags = own.filter((word) => word.value.startsWith('--'));
  const hasCommandOnly = itemsOf(container, 'args').length === 0 && itemsOf(container, 'command').length > 0;
  const listName = flags[0]?.field.parent?.key ?? (hasCommandOnly ? 'command' : 'args');
  const listed = flags.filter(({ field }) => field.parent?.key === listName);
  const names = listed.map((word) => nameOfFlag(word.value));
  const isSorted = names.every((other, index) => (names[index - 1] ?? '') <= other);
  const next = isSorted ? listed[names.findIndex((other) => other > name)]?.field.key : undefined;
  if (typeof next === 'number') return insert(child(container, listName), added, next);
  return end?.field.parent
    ? insert(end.field.parent, added, Number(end.field.key))
    : insert(child(container, listName), added);
}

function nameOfFlag(word: string): string {
  const equals = word.indexOf('=');
  return word.slice('--'.length, equals < 0 ? undefined : equals);
}

/** With no expansion, pipe or second command, every word of the script is an argument of the one program. */
function isOneCommand(script: string): boolean {
  return !/[$`;|&()#\n\\]/.test(script.trim().replace(/[ \t]\\\n(?=\s*--)|>&\d|&>/g, ' '));
}

function uncertainScript({ field }: Located): PatcherError {
  return new PatcherError(
    'unsafe-edit',
    'the flags are inside a shell script that expands variables or runs several commands',
    'Set the flag and its volume by hand, or move the flags out of the script into `command`.',
    locationOf(field),
  );
}
