// The host as the model and the rules see it: nothing here writes.
import { posix } from 'node:path';
import { memoize } from 'es-toolkit';
// The default entry has its dependencies built in, where the licence notices would miss them.
import { Minimatch } from 'minimatch/raw';
import { unlessFailed } from '../errors';
import { withoutMark } from '../formats/byte-order-mark';
import type { Field, Source } from '../formats/document';
import { envFile } from '../formats/env-file';
import { rootOf, textOf } from '../formats/field';
import type { Format } from '../formats/format';
import { parseDocuments } from '../formats/source';
import { decode, isUtf16 } from '../formats/text';
import { perObject } from '../memo';
import { exists, isWithin, listDirectory, readFile, resolve, walk } from './files';
import type { Host } from './host';
import { mountAt } from './mounts';
import { probe as probeAfresh } from './probe';
import type { Probe } from './probe';

const probesOf = perObject((host: Host) => memoize((path: string) => probeAfresh(host, path)));

export function probe(host: Host, path: string): Probe {
  return probesOf(host)(path);
}

export function has(host: Host, path: string): boolean {
  return exists(host.files, path);
}

/** False too where the caller may not look. */
export function isKnownToHave(host: Host, path: string): boolean {
  return unlessFailed(() => has(host, path)) ?? false;
}

export function isExecutableFile(host: Host, path: string): boolean {
  const { entry } = probe(host, path);
  return entry?.kind === 'file' && (entry.mode & 0o111) !== 0;
}

export function everyNameIn(host: Host, directory: string): string[] {
  return listDirectory(host.files, directory);
}

/** The names in a directory, without dot-files. */
export function namesIn(host: Host, directory: string): string[] {
  return listDirectory(host.files, directory).filter((name) => !name.startsWith('.'));
}

/** Every regular file below a directory, by its path from there. */
export function filesBelow(host: Host, directory: string): string[] {
  return walk(host.files, directory)
    .filter((path) => probe(host, path).entry?.kind === 'file')
    .map((path) => posix.relative(directory, path));
}

export function bytesOf(host: Host, path: string): Buffer | undefined {
  return readFile(host.files, path)?.bytes;
}

/** Of a file whose program takes any bytes in a comment, such as fstab. None if it is absent or no regular file. */
export function linesAt(host: Host, path: string): string[] {
  const bytes = resolve(host.files, path).entry?.kind === 'file' ? bytesOf(host, path) : undefined;
  return bytes ? withoutMark(isUtf16(bytes) ? decode(bytes, path) : bytes.toString()).split(/\r\n?|\n/) : [];
}

/** Nothing if the host's mounts do not show it. */
export function cgroupVersionOf(host: Host): 1 | 2 | undefined {
  const typeAt = (path: string): string | undefined => mountAt(host.mounts(), `/sys/fs/cgroup${path}`)?.type;
  if (!host.hasKnownMounts) return undefined;
  return typeAt('') === 'cgroup2' ? 2 : typeAt('/memory') === 'cgroup' ? 1 : undefined;
}

// Neither glob(3), as systemd calls it, nor Go's filepath.Glob has the shell's extensions.
const PLAIN_GLOB = { nobrace: true, noext: true, noglobstar: true, nonegate: true, nocomment: true };

/** The paths that match a pattern, as that program reads it. A plain path is given back even if it is absent. */
export function glob(host: Host, pattern: string, reader: 'systemd' | 'containerd' = 'systemd'): string[] {
  if (reader === 'systemd') return matching(host, pattern, { dot: false });
  // Go negates a class with `^` alone, and its wildcards match a leading dot.
  return pattern.includes('*') ? matching(host, pattern.replaceAll('[!', '[\\!'), { dot: true }) : [pattern];
}

function matching(host: Host, pattern: string, options: { dot: boolean }): string[] {
  if (!/[*?[\\]/.test(pattern)) return [pattern];
  const name = new Minimatch(posix.basename(pattern), { ...PLAIN_GLOB, ...options });
  return matching(host, posix.dirname(pattern), options).flatMap((directory) =>
    listDirectory(host.files, directory)
      .filter((each) => name.match(each))
      .map((each) => posix.join(directory, each)),
  );
}

/** An absent file reads as empty, and an edit then creates it. */
export function hostSource(host: Host, path: string, format: Format): Source {
  const file = readFile(host.files, path);
  return {
    name: path,
    text: file ? decode(file.bytes, path) : '',
    format,
    home: { kind: 'host-file', path: file?.path ?? resolve(host.files, path).path },
    isConfidential: format === envFile,
  };
}

/** The top of a file's first document, which is all that the kubelet reads. */
export function firstRoot(source: Source): Field | undefined {
  const [document] = parseDocuments(source);
  return document && rootOf(document);
}

/** Even where they are writable, an update would undo an edit under /usr, and a reboot one under /run. */
export function isEditable(host: Host, path: string): boolean {
  const { resolved, isWritable } = probe(host, path);
  return isWritable && !['/usr', '/lib', '/run'].some((directory) => isWithin(resolved, directory));
}

/** For explanations only: no verdict rests on it. */
export function distributionOf(host: Host): string | undefined {
  const path = ['/etc/os-release', '/usr/lib/os-release'].find((each) => isKnownToHave(host, each));
  const root = path && unlessFailed(() => firstRoot(hostSource(host, path, envFile)));
  return root ? textOf(root, 'PRETTY_NAME') : undefined;
}
