import { chmodSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { readlinkSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { CHECKOUT } from './command';

/** By path: a file's text, a link, a file with a mode, a directory, or `null` to remove what is there. */
export type Tree = Record<
  string,
  string | Buffer | { link: string } | { text: string; mode: number } | { directory: true } | null
>;

const temporary: string[] = [];
afterEach(() => {
  for (const directory of temporary.splice(0)) rmSync(directory, { recursive: true, force: true });
});

/** It is removed when the test ends. */
export function temporaryDirectory(tree: Tree = {}) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'kubeadm-patcher-')));
  temporary.push(directory);
  writeTree(directory, tree);
  return directory;
}

export function writeTree(root: string, tree: Tree) {
  for (const [name, content] of Object.entries(tree)) {
    const path = join(root, name);
    const isText = typeof content === 'string' || Buffer.isBuffer(content);
    if (!isText) rmSync(path, { recursive: true, force: true });
    if (content === null) continue;
    mkdirSync(dirname(path), { recursive: true });
    if (isText) writeFileSync(path, content);
    else if ('link' in content) symlinkSync(content.link, path);
    else if ('directory' in content) mkdirSync(path);
    else {
      writeFileSync(path, content.text);
      chmodSync(path, content.mode);
    }
  }
}

/** Every entry under a directory with its mode and content, to show that nothing else has changed. */
export function readTree(root: string, skipped: string[] = [], below = ''): Record<string, string> {
  const entries = readdirSync(root + below).flatMap((name) => {
    const path = `${below}/${name}`;
    if (skipped.includes(path)) return [];
    const stats = lstatSync(root + path);
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) return [[path, `-> ${readlinkSync(root + path)}`]];
    if (stats.isFile()) return [[path, `${mode} ${readFileSync(root + path, 'utf8')}`]];
    return [[path, mode], ...(stats.isDirectory() ? Object.entries(readTree(root, skipped, path)) : [])];
  });
  return Object.fromEntries(entries);
}

export function fixture(path: string) {
  return readFileSync(join(CHECKOUT, 'fixtures', path), 'utf8');
}
