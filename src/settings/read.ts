// A component as a flat list of settings, so that two can be compared by meaning and not by text.
import type { Path } from '../data';
import type { Field } from '../formats/document';
import { child } from '../formats/field';
import { isControlPlaneName } from '../kubeadm/components';
import { perObject } from '../memo';
import { documentOf } from '../node/component';
import type { Component } from '../node/component';
import { generate } from '../node/generate';
import { kubeletSettings } from './kubelet-settings';
import { podSettings } from './pod-settings';
import { compare, valuesIn } from './setting';
import type { Difference, Settings } from './setting';

/** Throws if it is generated, and kubeadm would fail on a patch. */
export const settingsOf: (component: Component) => Settings = perObject(read);

function read(component: Component): Settings {
  const { name, origin, config } = component;
  if (config) return kubeletSettings(config);
  if (!isControlPlaneName(name)) return new Map();
  if (origin.kind === 'manifest') return podSettings(documentOf(component), component, name);
  return origin.kind === 'kubeadm-config' && origin.inputs
    ? settingsOf(generate(name, origin.inputs))
    : new Map();
}

export function differencesBetween(generated: Component, actual: Component): Difference[] {
  return compare(settingsOf(generated), settingsOf(actual));
}

/** The values of a flag's uses that count. */
export function flagValuesIn(component: Component, flag: string): string[] | undefined {
  return valuesIn(settingsOf(component).get(`--${flag}`));
}

/** Where a setting of the kind `field` is, or would be. */
export function fieldAt(component: Component, key: Path): Field {
  const isOfDocument = component.config !== undefined || isOfPod(key);
  return child(isOfDocument ? documentOf(component) : component.field, ...key);
}

/** As opposed to a field of its container. */
export function isOfPod([top]: Path): boolean {
  return top === 'metadata' || top === 'spec';
}
