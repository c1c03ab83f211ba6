// Writes a container's flags: in `command` or `args`, perhaps behind a launcher, or inside a shell's script.
import { PatcherError } from '../../errors';
import { refuse } from '../../finding';
import type { Action } from '../../finding';
import { flagName, withFlag, withoutFlag, wordWithValue } from '../../formats/command-line';
import { insert, remove, removeEntry, set, updateText } from '../../formats/field';
import type { Located } from '../../formats/located';
import { locationOf } from '../../formats/source';
import { ETCD, isControlPlaneName } from '../../kubeadm/components';
import { factsOf } from '../../kubeadm/flags';
import type { Component, Origin } from '../../node/component';
import { hasStrayValue, usesAmong } from '../../node/pods/flag-words';
import type { NamedUse } from '../../node/pods/flag-words';
import { textsIn } from '../setting';
import type { DesiredSetting } from '../setting';
import { addFlag, flagsBefore, outOfPlace } from './flag-order';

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
  const usesNamed = (name: string): NamedUse[] => uses.filter((use) => flagName(use.name) === name);
  const moved = outOfPlace(uses, desired);
  const staying = (name: string): NamedUse[] => (moved.has(name) ? [] : usesNamed(name));
  return desired.flatMap(({ key, value, field: model }) => {
    const name = String(key[0]);
    const [old, values] = [staying(name), textsIn(value)];
    const gone = [
      ...(moved.has(name) ? usesNamed(name) : []),
      ...usesAmong(beyond, component).filter((use) => flagName(use.name) === name),
    ];
    const addsUp = isControlPlaneName(component) && factsOf(component, name).repeats !== undefined;
    const wanted = addsUp || values.length !== 1 ? values : old.map(() => values[0] ?? '');
    const previous =
      old.at(-1) ??
      flagsBefore(model)
        .flatMap((other) => staying(other).slice(-1))
        .at(-1);
    const add = (word: string): Action => {
      const { parent, key: index } = (previous?.last ?? (model && uses[0]?.first))?.field ?? {};
      return parent
        ? insert(parent, word, Number(index) + (previous ? 1 : 0))
        : addFlag(container, own, word, beyond[0]);
    };
    return [
      ...gone.flatMap(removeUse),
      ...old.flatMap((use, index) => {
        const text = wanted[index];
        return text === undefined ? removeUse(use) : setValue(component, use, text);
      }),
      ...values.slice(old.length).map((text) => add(`--${name}=${text}`)),
    ];
  });
}

function removeUse({ first, last }: NamedUse): Action[] {
  return [removeEntry(first.field), removeEntry(last.field)];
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
