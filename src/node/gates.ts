// The feature gates that a component is given, by its flags and in a KubeletConfiguration.
import { flagName } from '../formats/command-line';
import type { Field } from '../formats/document';
import { entriesOf } from '../formats/field';
import { namesIn } from '../kubeadm/accepted/values';
import type { ComponentName } from '../kubeadm/components';
import type { Component } from './component';

export interface Gate {
  name: string;
  state: boolean;
  field: Field;
}

/** Later ones win. */
export function gatesOf(program: ComponentName, { config, args }: Component): Gate[] {
  return [
    ...(config ? entriesOf(config, 'featureGates') : []).map(([name, field]) => ({
      name,
      state: field.value,
      field,
    })),
    ...args
      .filter(({ name }) => flagName(name) === 'feature-gates')
      .flatMap(({ value, field }) =>
        namesIn(program, 'feature-gates', value).map((each) => ({ ...each, field })),
      ),
  ].flatMap(({ name, state, field }) => (typeof state === 'boolean' ? [{ name, state, field }] : []));
}

/** Each of `layers` overrides those before it. */
export function gateStatesOf(program: ComponentName, layers: readonly Component[]): Map<string, boolean> {
  return new Map(layers.flatMap((layer) => gatesOf(program, layer)).map(({ name, state }) => [name, state]));
}
