// A file that the caller names, which may lie outside the root.
import type { Source } from '../formats/document';
import { decode } from '../formats/text';
import { yaml } from '../formats/yaml';
import { readNamedFile } from './disk';

export function readOwnFile(path: string): string {
  return decode(readNamedFile(path), path);
}

export function ownSource(path: string, text = readOwnFile(path)): Source {
  return { name: path, text, format: yaml, home: { kind: 'file', path } };
}
