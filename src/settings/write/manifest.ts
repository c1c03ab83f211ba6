// Writes to a static pod's manifest.
import { group } from 'd3-array';
import { isSameData, listAt } from '../../data';
import type { Json } from '../../data';
import type { Action } from '../../finding';
import { editsTo } from '../../formats/edits-to';
import { child, insert, itemsOf, pathOf, removeEntry, textOf } from '../../formats/field';
import { editedCopy } from '../../formats/operations';
import { documentOf } from '../../node/component';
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

function writeVariables(component: Component, desired: readonly DesiredSetting[]): Action[] {
  if (desired.length === 0) return [];
  const list = child(component.field, 'env');
  const entries = group(itemsOf(list), (entry) => textOf(entry, 'name'));
  const placeOf = placesIn(list, nameOf);
  const edits = desired.flatMap(({ key, value, field: model }) => {
    const old = entries.get(String(key[0])) ?? [];
    const kept = old.at(-1);
    if (value === undefined) return old.map(removeEntry);
    return kept ? editsTo(kept, value) : [insert(list, value, placeOf(model))];
  });
  const models = [...itemsOf(list), ...desired.flatMap(({ field }) => field ?? [])];
  const references = new Map(models.map((model) => [textOf(model, 'name'), expandedIn(model)]));
  if ([...references.values()].flat().length === 0) return edits;
  const written = listAt(editedCopy(documentOf(component), edits).value, ...pathOf(list));
  const ordered = afterTheirReferences(written, references);
  return isSameData(written, ordered) ? edits : editsTo(list, ordered);
}

/** `$(NAME)` reaches only an earlier variable. */
function afterTheirReferences(
  variables: readonly Json[],
  references: ReadonlyMap<string | undefined, string[]>,
): Json[] {
  const byName = new Map(variables.toReversed().map((variable) => [nameOf(variable), variable]));
  const seen = new Set<Json>();
  const withReferences = (variable: Json | undefined): Json[] => {
    if (variable === undefined || seen.has(variable)) return [];
    seen.add(variable);
    const earlier = references.get(nameOf(variable)) ?? [];
    return [...earlier.flatMap((name) => withReferences(byName.get(name))), variable];
  };
  return variables.flatMap(withReferences);
}
