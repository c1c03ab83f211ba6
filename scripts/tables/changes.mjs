// Works out what a release accepts from the release before it and the changes in read.mjs.
import { KUBELET_FLAGS } from './kubelet-flags.mjs';

const words = (text = '') => text.split(/\s+/).filter(Boolean);

function change(names, { removed, ...added } = {}, stateOf) {
  for (const name of words(removed)) delete names[name];
  for (const [key, text] of Object.entries(added)) for (const name of words(text)) names[name] = stateOf(key);
}

const GATE_STATES = {
  on: { default: true, isLocked: false },
  off: { default: false, isLocked: false },
  lockedOn: { default: true, isLocked: true },
  lockedOff: { default: false, isLocked: true },
};

export function withChanges(previous, { flags = {}, gates, admissionPlugins, apiVersions, kubeletFields }) {
  const next = structuredClone(previous);
  for (const [name, changes] of Object.entries(flags))
    change(next.flags[name], changes, (type) => ({ type }));
  for (const names of Object.values(next.gates)) change(names, gates, (key) => GATE_STATES[key]);
  change(next.admissionPlugins, admissionPlugins, () => ({}));
  change(next.apiVersions, apiVersions, () => ({}));
  change(next.kubeletFields, kubeletFields, (type) => ({ type }));
  return next;
}

export function kubeletFlagsOf(release) {
  const flags = {};
  for (const [minor, changes] of Object.entries(KUBELET_FLAGS)) {
    if (Number(minor) <= release) change(flags, changes, (type) => ({ type }));
  }
  return flags;
}

/** Adds the names in the changes to the candidates, so that the programs are asked about them too. */
export function collectChanged(candidates, { flags = {}, gates = {} }) {
  for (const name of Object.values(gates).flatMap((text) => words(text))) candidates.gates[name] ??= true;
  for (const [component, { removed, ...added }] of Object.entries(flags)) {
    change(candidates.flags[component], added, (type) => ({ type }));
    for (const name of words(removed)) candidates.flags[component][name] ??= {};
  }
}
