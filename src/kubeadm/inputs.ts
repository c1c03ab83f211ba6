// The same node, generated from an edited configuration or by a later kubeadm.
import type { Action } from '../finding';
import { toOperations } from '../formats/operations';
import { only } from './version';
import type { Generation } from './generate';
import { detached } from '../node/config/pods';

export function withEdits(generation: Generation, actions: readonly Action[]): Generation {
  const { field } = generation.cluster;
  const edits = actions.filter((action) => action.kind === 'edit');
  const edited = detached(toOperations(field.document.syntax, edits).data, field);
  return { ...generation, cluster: { ...generation.cluster, field: edited } };
}

export function byRelease(generation: Generation, minor: number): Generation {
  const kubeadm = { releases: only(minor), version: `v1.${minor}.0` };
  return { ...generation, kubeadm, facts: { ...generation.facts, etcdTag: undefined } };
}
