import { attempt } from '../../src/errors';
import { diskAt } from '../../src/host/disk';
import type { Host } from '../../src/host/host';
import { parseMountinfo, rebase } from '../../src/host/mounts';
import { probe } from '../../src/host/probe';
import type { Probe } from '../../src/host/probe';
import { mountinfoOf, treeOf } from './tree';

function hostWith(entries: string[], lines: string[], base = '/'): Host {
  const root = treeOf(entries);
  const mounts = rebase(parseMountinfo(mountinfoOf(lines), 'mountinfo'), base);
  return { kind: 'image', root, files: diskAt(root), mounts: () => mounts };
}

const ROOT = '1 0 / rw ext4';
const USR = [ROOT, '2 1 /usr ro ext4'];
const PATH = '/usr/libexec/exec';
const creatable = { state: 'creatable', isWritable: true } as const;
const blocked = { state: 'blocked', isWritable: false } as const;

test.each<[string, string[], string[], Partial<Probe>]>([
  [
    'a writable host',
    [],
    [ROOT],
    { ...creatable, isPersistent: true, isExecutable: true, reason: undefined },
  ],
  ['a read-only /usr', ['usr/'], USR, { ...blocked, reason: '/usr is mounted read-only (ext4)' }],
  ['a directory that exists read-only', ['usr/libexec/exec/'], USR, { state: 'exists', isWritable: false }],
  ['a read-only / with no /usr entry', ['usr/'], ['1 0 / ro btrfs rw'], blocked],
  ['a read-only superblock', ['usr/'], ['1 0 / rw ext4 ro'], blocked],
  ['errors=remount-ro', [], ['1 0 / rw ext4 rw,errors=remount-ro'], creatable],
  ['an escaped comma in an option', [], ['1 0 / rw overlay rw,lowerdir=/a\\054ro'], creatable],
  ['a mount with a similar name', [], [ROOT, '2 1 /usr/lib ro ext4'], creatable],
  ['a writable mount in a read-only one', ['usr/libexec/'], [...USR, '3 2 /usr/libexec rw ext4'], creatable],
  ['a writable mount stacked on top', ['usr/'], [...USR, '3 2 /usr rw overlay'], creatable],
  ['a stack that is listed top first', ['usr/'], ['3 2 /usr ro overlay', '2 1 /usr rw ext4', ROOT], blocked],
  [
    'a mount that a later one hides',
    ['usr/'],
    [ROOT, '3 1 /usr/libexec rw ext4', '2 1 /usr ro ext4'],
    blocked,
  ],
  [
    'a link at the end',
    ['usr/libexec/exec -> /var/x', 'var/x/'],
    USR,
    { state: 'exists', resolved: '/var/x', isWritable: true },
  ],
  ['a relative link above', ['usr/libexec -> ../var', 'var/'], USR, { ...creatable, resolved: '/var/exec' }],
  ['a link into a read-only mount', ['usr -> ro', 'ro/'], [ROOT, '2 1 /ro ro ext4'], blocked],
  ['.. after a link', ['usr/libexec -> /a/..', 'a -> var/b', 'var/b/'], USR, { resolved: '/var/exec' }],
  ['a dangling link', ['usr/libexec/exec -> /var/x'], USR, { state: 'dangling', resolved: '/var/x' }],
  ['a dangling link above', ['usr/libexec -> /var/x'], USR, { state: 'dangling', resolved: '/var/x/exec' }],
  ['a link that dangles in a read-only mount', ['usr/libexec/exec -> gone'], USR, blocked],
  ['a loop of links', ['usr -> a', 'a -> usr'], [ROOT], blocked],
  ['a file in the way', ['usr/libexec'], [ROOT], blocked],
  [
    'an absolute link out of the root',
    ['usr/libexec/exec -> /etc'],
    USR,
    { state: 'dangling', resolved: '/etc' },
  ],
  [
    'a relative link out of the root',
    [`usr/libexec/exec -> ${'../'.repeat(20)}etc`],
    USR,
    { state: 'dangling', resolved: '/etc' },
  ],
  ['an escaped mount point', ['usr -> my disk', 'my disk/'], [ROOT, '2 1 /my\\040disk ro ext4'], blocked],
  [
    'noexec',
    [],
    [ROOT, '2 1 /usr rw,noexec ext4'],
    { ...creatable, isExecutable: false, isPersistent: true },
  ],
  ['tmpfs', [], [ROOT, '2 1 /usr rw tmpfs'], { ...creatable, isExecutable: true, isPersistent: false }],
  ['an overlay on /run', [], [ROOT, '2 1 /usr rw overlay rw,upperdir=/run/u'], { isPersistent: false }],
  [
    'an overlay on a tmpfs',
    [],
    [ROOT, '2 1 /usr rw overlay rw,upperdir=/m/u', '3 1 /m rw tmpfs'],
    { isPersistent: false },
  ],
  ['an overlay on a disk', [], [ROOT, '2 1 /usr rw overlay rw,upperdir=/var/u'], { isPersistent: true }],
])('the probe judges %s', (_, entries, mounts, expected) => {
  expect(probe(hostWith(entries, mounts), PATH)).toMatchObject(expected);
});

// Only root can set the attribute, so the answer is stood in for.
test('nothing can be created in an immutable directory, but it can below one', () => {
  const host = hostWith(['var/'], [ROOT]);
  const ostree = { ...host, files: { ...host.files, isImmutable: (path: string) => path === '/' } };
  expect([probe(ostree, '/a/b').state, probe(ostree, '/var/b').state]).toEqual(['blocked', 'creatable']);
});

test.each([
  ["the caller's own /usr does not count", USR, 'creatable'],
  ['a mount inside the root counts', [ROOT, '2 1 /mnt/image/usr ro ext4'], 'blocked'],
  ['the mount that holds the root counts', [ROOT, '2 1 /mnt ro ext4'], 'blocked'],
  [
    'a hidden mount does not count',
    [ROOT, '2 1 /mnt/image/usr ro ext4', '3 1 /mnt/image rw ext4'],
    'creatable',
  ],
  ['a neighbour does not count', [ROOT, '2 1 /mnt/image2/usr ro ext4'], 'creatable'],
])('under a root, %s', (_, mounts, state) => {
  expect(probe(hostWith([], mounts, '/mnt/image'), PATH).state).toBe(state);
});

test('a root inside a mount is a bind mount of that directory', () => {
  const mounts = parseMountinfo(mountinfoOf([ROOT, '2 1 /mnt rw ext4']), 'mountinfo');
  expect(rebase(mounts, '/mnt/image')).toMatchObject([{ point: '/', root: '/image' }]);
});

test('a table that does not cover the path gives no verdict', () => {
  expect(attempt(() => probe(hostWith([], ['2 1 /var rw ext4']), PATH))).toMatchObject({
    code: 'unreadable',
  });
});

test.each([
  ['', 1],
  [`${mountinfoOf([ROOT])}/dev/sda / ext4 rw 0 0\n`, 2],
])('%j is not taken for mountinfo', (text, line) => {
  expect(attempt(() => parseMountinfo(text, 'table'))).toMatchObject({
    code: 'syntax',
    location: { file: 'table', line },
  });
});
