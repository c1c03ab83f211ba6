import type { Action } from '../../finding';
import { editsTo } from '../../formats/edits-to';
import { remove, removeEntry } from '../../formats/field';
import type { Component } from '../../node/component';
import { fieldAt } from '../read';
import type { DesiredSetting } from '../setting';

/** A map goes with its last key, unless the setting's model says otherwise. */
export function writeField(component: Component, { key, value, field: model }: DesiredSetting): Action[] {
  const field = fieldAt(component, key);
  if (value !== undefined) return editsTo(field, value);
  return [model ? remove(field) : removeEntry(field)];
}
