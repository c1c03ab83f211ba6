import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../src/errors';
import { diskAt } from '../../src/host/disk';
import { cleanPath, listDirectory, readFile, walk } from '../../src/host/files';
import { treeOf } from './tree';

test('a link is read inside the root', () => {
  const outside = join(treeOf(['file']), 'file');
  const files = diskAt(treeOf(['etc/file', 'in -> /etc/file', `out -> ${outside}`]));
  expect(readFile(files, '/in')?.bytes.toString()).toBe('etc/file');
  expect(readFile(files, '/out')).toBeUndefined();
});

test('a directory is not read as a file', () => {
  expect(attempt(() => readFile(diskAt(treeOf(['a/'])), '/a'))).toMatchObject({ code: 'unreadable' });
});

test('a file over 40 MiB is not read', () => {
  const root = treeOf(['a']);
  truncateSync(join(root, 'a'), 41 << 20);
  expect(attempt(() => readFile(diskAt(root), '/a'))).toMatchObject({
    code: 'limit',
    location: { file: '/a' },
  });
});

test('a walk is lexical, and enters no linked directory', () => {
  const files = diskAt(treeOf(['d/b', 'd/a/z', 'd/a.conf', 'd/loop -> /d']));
  expect(walk(files, '/d')).toEqual(['/d/a/z', '/d/a.conf', '/d/b', '/d/loop']);
  expect(listDirectory(files, '/gone')).toEqual([]);
});

test('a path is cleaned', () => {
  expect(['/', '/a//b/./', '/a/../b'].map(cleanPath)).toEqual(['/', '/a/b', '/b']);
});
