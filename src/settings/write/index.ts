// The one way to change a setting. Each place where a component can stand has a writer.
import { isSameData } from '../../data';
import type { Path } from '../../data';
import { PatcherError } from '../../errors';
import { refuse } from '../../finding';
import type { Action, Expectation } from '../../finding';
import { editedCopy } from '../../formats/operations';
import { locationOf } from '../../formats/source';
import { KUBELET_UNIT } from '../../kubeadm/paths';
import { documentOf } from '../../node/component';
import type { Component, Origin } from '../../node/component';
import { isNodeKubelet, kubeletIn } from '../../node/kubelet';
import { containerIn, readPod } from '../../node/pods/pod';
import { without } from '../desired';
import { fieldAt, settingsOf } from '../read';
import type { DesiredSetting, Difference, Setting } from '../setting';
import { writeToConfig } from './config';
import { writeField } from './field';
import { writeToKubelet } from './kubelet';
import { writeToManifest } from './manifest';
import { writeToPatch } from './own-patches';

const KINDS: Record<Origin['kind'], Setting['kind'][]> = {
  manifest: ['flag', 'env', 'mount', 'container', 'field'],
  // It has reasons of its own to give.
  'kubeadm-config': ['flag', 'env', 'mount', 'container', 'field', 'command'],
  unit: ['flag', 'field'],
  'kubelet-config': ['field'],
  patch: ['flag'],
};

/** What cannot be written there, or not safely, gives a `refuse` action. */
export function write(component: Component, desired: readonly DesiredSetting[]): Action[] {
  const { name, origin, field } = component;
  const misfit = desired.find(({ kind }) => !KINDS[origin.kind].includes(kind));
  if (misfit) {
    const message = `no ${misfit.kind} of ${name} can be written here`;
    return refuse(new PatcherError('unsupported', message, 'Change it by hand.', locationOf(field)));
  }
  if (isNodeKubelet(component)) return desired.flatMap((setting) => writeToKubelet(component, setting));
  if (origin.kind === 'manifest') return writeToManifest(component, origin, desired);
  if (origin.kind === 'kubeadm-config') return writeToConfig(component, origin, desired);
  return desired.flatMap((setting) =>
    origin.kind === 'patch' ? writeToPatch(component, setting) : writeField(component, setting),
  );
}

/** A pod is replaced when its manifest changes, but the kubelet reads its settings only at its start. */
export function restartOf(component: Component, expect?: Expectation): Action[] {
  return isNodeKubelet(component) ? [{ kind: 'restart', unit: KUBELET_UNIT, ...(expect && { expect }) }] : [];
}

/** A copy of a manifest's container or of a kubelet's config, with these settings. Throws if one is refused. */
export function edited(component: Component, desired: readonly DesiredSetting[]): Component {
  const actions = write(component, desired);
  for (const action of actions) if (action.kind === 'refuse') throw action.error;
  if (actions.length === 0) return component;
  const copy = editedCopy(documentOf(component), actions);
  return component.config ? kubeletIn(copy) : (containerIn(readPod(copy), component.name) ?? component);
}

/** The settings that give `target` what `source` has in these differences. */
export function copiedFrom(
  source: Component,
  target: Component,
  differences: readonly Difference[],
): DesiredSetting[] {
  const names = new Set(differences.map(({ name }) => name));
  // What `source` lacks goes from its top, since half a probe would be no probe. A kubelet's maps have no such halves.
  const staying = target.config
    ? [...settingsOf(target).values()].filter(
        ({ name, meaning }) => !names.has(name) && meaning !== undefined,
      )
    : [];
  const isGone = (path: Path): boolean =>
    (fieldAt(source, path).value ?? null) === null &&
    !staying.some(({ key }) => isSameData(key.slice(0, path.length), [...path]));
  return differences.flatMap(({ name, kind, key }): DesiredSetting[] => {
    const setting = settingsOf(source).get(name);
    if (setting && setting.value !== null)
      return [kind === 'flag' ? { ...setting, value: setting.meaning } : setting];
    if (kind !== 'field') return [without({ kind, key })];
    // An empty map that has gained keys stays.
    const top = key.map((_, length) => key.slice(0, length + 1)).find(isGone);
    return top ? [{ kind, key: top, value: undefined, field: fieldAt(source, top) }] : [];
  });
}
