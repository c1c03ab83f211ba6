// A kubeadm config may be kept as several files in one directory, and joined when it is deployed.
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unlessFailed } from '../../errors';
import { withoutMark } from '../../formats/byte-order-mark';
import { reading } from '../../host/disk';
import { readOwnFile } from '../../host/named-file';

const KIND = /^kind: *["']?((?:Cluster|Init|Join|Kubelet)Configuration)\b/gm;

export interface Sibling {
  path: string;
  kinds: string[];
}

function kindsIn(text: string): string[] {
  return Array.from(withoutMark(text).matchAll(KIND), ([, kind = '']) => kind);
}

/** Gives the files that complete one. A file that shares a kind with it is an alternative, and no part of it. */
export function siblingFinder(): (path: string, text: string) => Sibling[] {
  const known = new Map<string, Sibling[]>();
  return (path, text) => {
    const own = kindsIn(text);
    if (own.length === 0) return [];
    const directory = dirname(path);
    const files = known.get(directory) ?? configsIn(directory);
    known.set(directory, files);
    // A joining node's config is never joined with the cluster's.
    return files.filter(
      ({ kinds }) => !kinds.some((kind) => own.includes(kind) || kind === 'JoinConfiguration'),
    );
  };
}

function configsIn(directory: string): Sibling[] {
  const names = unlessFailed(() => reading(directory, () => readdirSync(directory))) ?? [];
  return names
    .filter((name) => /\.ya?ml(\.(j2|te?mpl(ate)?|(tf)?tpl))?$/i.test(name))
    .map((name) => join(directory, name))
    .flatMap((path) => {
      const text = unlessFailed(() => readOwnFile(path));
      const kinds = kindsIn(text ?? '');
      return kinds.length > 0 ? [{ path, kinds }] : [];
    });
}
