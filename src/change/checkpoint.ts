import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { makeDirectory, makeLink, removeFile, writeAtomically, writing } from '../host/atomic-write';
import type { Ownership } from '../host/atomic-write';
import { reading } from '../host/disk';
import { ownershipAt } from './file-changes';

type Content =
  | { kind: 'none' }
  | { kind: 'link'; target: string }
  | { kind: 'directory'; ownership: Ownership }
  | { kind: 'file'; ownership: Ownership; bytes: Buffer };

/** Notes what is at a path, in memory, and gives the way to put it back. */
export function checkpoint(path: string): () => void {
  const content = reading(path, () => contentOf(path));
  return () => {
    writing(path, () => {
      if (isDeepStrictEqual(contentOf(path), content)) return;
      if (content.kind === 'none') removeFile(path);
      else if (content.kind === 'link') makeLink(path, content.target);
      else if (content.kind === 'directory') makeDirectory(path, content.ownership.mode);
      else writeAtomically(path, content.bytes, content.ownership);
    });
  };
}

function contentOf(path: string): Content {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isSymbolicLink()) return { kind: 'link', target: readlinkSync(path) };
  if (stats?.isDirectory()) return { kind: 'directory', ownership: ownershipAt(path) };
  return stats?.isFile()
    ? { kind: 'file', ownership: ownershipAt(path), bytes: readFileSync(path) }
    : { kind: 'none' };
}
