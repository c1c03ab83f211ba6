// Which files kustomize lays over others. A list that is added to one replaces the base's, so they are not whole.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { listAt, textAt } from '../../data';
import { unlessFailed } from '../../errors';
import { ownSource } from '../../host/named-file';
import { firstRoot } from '../../host/view';

const KUSTOMIZATIONS = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** Tells whether a kustomization in the file's directory, or above it, lists the file as a patch. */
export function patchFinder(): (path: string) => boolean {
  const known = new Map<string, string[]>();
  const listedFrom = (directory: string): string[] => {
    const parent = dirname(directory);
    const patches = known.get(directory) ?? [
      ...listedIn(directory),
      ...(parent === directory ? [] : listedFrom(parent)),
    ];
    known.set(directory, patches);
    return patches;
  };
  return (path) => {
    const absolute = resolve(path);
    return listedFrom(dirname(absolute)).includes(absolute);
  };
}

function listedIn(directory: string): string[] {
  const file = KUSTOMIZATIONS.map((name) => join(directory, name)).find(existsSync);
  const data = file === undefined ? undefined : unlessFailed(() => firstRoot(ownSource(file)))?.value;
  return [...listAt(data, 'patches'), ...listAt(data, 'patchesStrategicMerge')]
    .flatMap((each) => textAt(each, 'path') ?? textAt(each) ?? [])
    .map((path) => resolve(directory, path));
}
