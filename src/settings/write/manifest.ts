// Writes to a static pod's manifest.
import { group } from 'd3-array';
import type { Action } from '../../finding';
import type { Field } from '../../formats/document';
import { editsTo } from '../../formats/edits-to';
import { child, insert, itemsOf, remove, removeEntry, textOf } from '../../formats/field';
import type { Component, Origin } from '../../node/component';
import { expandedIn } from '../pod-settings';
import type { DesiredSetting, Setting } from '../setting';
import { writeField } from './field';
import { writeFlags } from './flags';
import { nameOf, placesIn } from './order';
import { writeMounts } from './volumes';

export function writeToManifest(
  component: Component,
  origin: Extract<Origin, { kind: 'manifest' }>,
  desired: readonly DesiredSetting[],
): Action[] {
  const of = (kind: Setting['kind']): DesiredSetting[] => desired.filter((each) => each.kind === kind);
  return [
    ...writeFlags(component, origin, of('flag')),
    ...writeVariables(component, of('env')),
    ...writeMounts(component, of('mount'), of('container')),
    ...of('field').flatMap((setting) => writeField(component, setting)),
  ];
}

function writeVariables({ field: container }: Component, desired: readonly DesiredSetting[]): Action[] {
  if (desired.length === 0) return [];
  const list = child(container, 'env');
  const entries = group(itemsOf(list), (entry) => textOf(entry, 'name'));
  const entriesNamed = (name: string): Field[] => entries.get(name) ?? [];
  const placeOf = placesIn(list, nameOf);
  return desired.flatMap(({ key, value, field: model }) => {
    const old = entriesNamed(String(key[0]));
    const kept = old.at(-1);
    if (value === undefined) return old.map(removeEntry);
    // `$(NAME)` reaches only an earlier variable.
    const earliest = Math.max(
      0,
      ...(model ? expandedIn(model) : []).map((name) => Number(entriesNamed(name).at(-1)?.key ?? -1) + 1),
    );
    if (kept && Number(kept.key) >= earliest) return editsTo(kept, value);
    return [...old.map(remove), insert(list, value, Math.max(earliest, placeOf(model) ?? Infinity))];
  });
}
