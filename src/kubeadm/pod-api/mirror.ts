// What the kubelet and the API server add to a static pod, and a manifest has if it was saved from the mirror pod.
import { isSameData } from '../../data';
import { pathOf } from '../../formats/field';
import type { Field } from '../../formats/field';

const ADDED = new Set([
  ...[
    ...['uid', 'resourceVersion', 'generation', 'selfLink', 'managedFields', 'ownerReferences'],
    ...['creationTimestamp', 'deletionTimestamp', 'deletionGracePeriodSeconds'],
    ...['hash', 'mirror', 'seen', 'source'].map((name) => `annotations.kubernetes.io/config.${name}`),
  ].map((name) => `metadata.${name}`),
  'spec.nodeName',
]);

const STATIC_TOLERATIONS = [{ effect: 'NoExecute', operator: 'Exists' }];

/** Such a field is no setting. A uid would do harm as one: it becomes the hash that an upgrade waits to see change. */
export function isMirrorField(field: Field): boolean {
  const name = pathOf(field).join('.');
  return ADDED.has(name) || (name === 'spec.tolerations' && isSameData(field.value, STATIC_TOLERATIONS));
}
