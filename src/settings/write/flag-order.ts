// Where a flag goes among a container's words: where its model has it, and so where kubeadm would put it.
import type { Action } from '../../finding';
import { flagName } from '../../formats/command-line';
import type { Field } from '../../formats/document';
import { child, insert, itemsOf } from '../../formats/field';
import type { Located } from '../../formats/located';
import type { NamedUse } from '../../node/pods/flag-words';
import { textsIn } from '../setting';
import type { DesiredSetting } from '../setting';

/** The flags that follow another one than in their model, of those that both have and that do not change. */
export function outOfPlace(uses: readonly NamedUse[], desired: readonly DesiredSetting[]): Set<string> {
  const names = uses.map((use) => flagName(use.name));
  const changing = new Set(desired.map(({ key }) => String(key[0])));
  const isOutOfPlace = ({ key, field: model }: DesiredSetting): boolean => {
    const common = flagNamesIn(textsIn(model?.parent?.value)).filter(
      (name) => names.includes(name) && !changing.has(name),
    );
    const [own, modelled] = [names.slice(0, names.lastIndexOf(String(key[0]))), flagsBefore(model)];
    return (
      own.findLast((name) => common.includes(name)) !== modelled.findLast((name) => common.includes(name))
    );
  };
  return new Set(desired.filter(isOutOfPlace).map(({ key }) => String(key[0])));
}

/** The names of those before a word of another container. */
export function flagsBefore(word: Field | undefined): string[] {
  return flagNamesIn(textsIn(word?.parent?.value).slice(0, Number(word?.key)));
}

/** Among the program's own flags: in order if they are sorted, as kubeadm writes them. */
export function addFlag(
  container: Field,
  own: readonly Located[],
  added: string,
  end: Located | undefined,
): Action {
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

function flagNamesIn(words: readonly string[]): string[] {
  return words.filter((word) => word.startsWith('--')).map((word) => flagName(nameOfFlag(word)));
}

function nameOfFlag(word: string): string {
  const equals = word.indexOf('=');
  return word.slice('--'.length, equals < 0 ? undefined : equals);
}
