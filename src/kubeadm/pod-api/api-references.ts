import type { Field } from '../../formats/document';
import { child, entriesOf, itemsOf, textOf } from '../../formats/field';

const API_VOLUMES = /^(azureFile|configMap|csi|ephemeral|glusterfs|persistentVolumeClaim|secret)$/;

/** The fields of a pod that name an object of the API, such as a Secret. */
export function apiReferencesIn(pod: Field): Field[] {
  const spec = child(pod, 'spec');
  const containers = ['containers', 'initContainers'].flatMap((list) => itemsOf(spec, list));
  const sources = itemsOf(spec, 'volumes').flatMap((volume) => entriesOf(volume));
  return [
    ...['serviceAccountName', 'serviceAccount']
      .filter((key) => textOf(spec, key))
      .map((key) => child(spec, key)),
    ...['imagePullSecrets', 'resourceClaims']
      .filter((key) => itemsOf(spec, key).length > 0)
      .map((key) => child(spec, key)),
    ...containers.flatMap((container) => [
      ...itemsOf(container, 'envFrom').flatMap((each) => [
        child(each, 'secretRef'),
        child(each, 'configMapRef'),
      ]),
      ...itemsOf(container, 'env').flatMap((each) => [
        child(each, 'valueFrom', 'secretKeyRef'),
        child(each, 'valueFrom', 'configMapKeyRef'),
      ]),
    ]),
    ...sources.flatMap(([kind, source]) => [
      API_VOLUMES.test(kind) ? source : child(source, 'secretRef'),
      ...itemsOf(source, 'sources')
        .flatMap((each) => entriesOf(each))
        .flatMap(([projected, field]) => (projected === 'downwardAPI' ? [] : [field])),
    ]),
  ].filter(({ value }) => value !== undefined && value !== null);
}
