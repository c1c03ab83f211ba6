import { isObject, valueAt } from '../../../data';
import type { Field } from '../../../formats/document';
import { child, itemsOf, textOf } from '../../../formats/field';
import { nearest } from '../../../words';
import { resourceAmount } from '../quantity';
import { POD_SHAPE, shapeIn } from '../schema';
import type { Shape } from '../schema';
import { quoted } from './error';
import type { Reject } from './error';
import { checkEnum, checkName, checkOneOf, checkUnique, DNS_LABEL, isSet, requireText } from './values';

const VOLUME = ['spec', 'volumes', 0].reduce<Shape | undefined>(shapeIn, POD_SHAPE);

export function checkVolumes(spec: Field, containers: Field[], reject: Reject): void {
  const names = new Set<string>();
  const volumes = itemsOf(spec, 'volumes');
  for (const volume of volumes) {
    requireText(volume, 'name', reject);
    checkName(child(volume, 'name'), 'volume name', DNS_LABEL, reject);
    checkUnique(child(volume, 'name'), 'volume name', names, reject);
    checkSource(volume, reject);
  }
  const orphans = containers
    .flatMap((container) => checkMounts(container, reject))
    .filter((mount) => textOf(mount, 'name') && !names.has(textOf(mount, 'name') ?? ''));
  const [first] = orphans;
  if (first && orphans.length > 1 && volumes.length === 0) {
    const remedy = 'The file may be cut off. Restore spec.volumes, or check its indentation.';
    reject(first.parent ?? first, `the pod has ${orphans.length} mounts but no volumes`, remedy);
  } else {
    for (const mount of orphans) rejectOrphan(mount, names, reject);
  }
}

function checkSource(volume: Field, reject: Reject): void {
  const keys = isObject(volume.value) ? Object.keys(volume.value) : [];
  const sources = keys.filter((key) => key !== 'name' && shapeIn(VOLUME, key) && isSet(volume, key));
  // A volume without a source is an emptyDir.
  if (sources.length > 1) checkOneOf(volume, 'source', sources, reject);
  if (isSet(volume, 'hostPath')) requireText(child(volume, 'hostPath'), 'path', reject);
  const size = child(volume, 'emptyDir', 'sizeLimit');
  if ((resourceAmount(size.value) ?? 0) < 0) reject(size, 'sizeLimit is negative', 'Use zero or more.');
}

/** Returns the mounts. */
function checkMounts(container: Field, reject: Reject): Field[] {
  const paths = new Set<string>();
  const mounts = itemsOf(container, 'volumeMounts');
  const isPrivileged = valueAt(container.value, ['securityContext', 'privileged']) === true;
  for (const mount of mounts) {
    requireText(mount, 'name', reject);
    requireText(mount, 'mountPath', reject);
    checkUnique(child(mount, 'mountPath'), 'mountPath', paths, reject);
    checkSubPath(mount, reject);
    checkEnum(mount, 'mountPropagation', ['None', 'HostToContainer', 'Bidirectional'], reject);
    if (textOf(mount, 'mountPropagation') === 'Bidirectional' && !isPrivileged) {
      const message = 'only a privileged container can have a Bidirectional mount';
      reject(child(mount, 'mountPropagation'), message, 'Use HostToContainer.');
    }
  }
  return mounts;
}

function checkSubPath(mount: Field, reject: Reject): void {
  for (const key of ['subPath', 'subPathExpr']) {
    const path = textOf(mount, key);
    if (!path || !(path.startsWith('/') || path.split('/').includes('..'))) continue;
    reject(
      child(mount, key),
      `the ${key} ${quoted(path)} leaves its volume`,
      'Use a relative path without "..".',
    );
  }
  if (textOf(mount, 'subPath') && textOf(mount, 'subPathExpr')) {
    reject(child(mount, 'subPathExpr'), 'a mount has both subPath and subPathExpr', 'Keep only one.');
  }
}

function rejectOrphan(mount: Field, volumes: Set<string>, reject: Reject): void {
  const [name = '', path] = [textOf(mount, 'name'), textOf(mount, 'mountPath')];
  const suggestion = nearest(name, [...volumes]);
  reject(
    child(mount, 'name'),
    `${path ? `the mount at ${path}` : 'a mount'} names the volume ${quoted(name)}, which does not exist`,
    `Add the volume under spec.volumes, or ${suggestion ? `use ${quoted(suggestion)}` : 'remove the mount'}.`,
  );
}
