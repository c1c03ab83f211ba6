import { openHost } from '../../src/host/open';
import { glob } from '../../src/host/view';
import { sampleNode } from '../support/sample-node';

const NAMES = ['!.x', '(a|b).x', '.h.x', 'a.x', 'b.x', 'sub/c.x', '{a,b}.x'];

// From glob(7), and from the documentation of Go's filepath.Match.
test.each<['systemd' | 'containerd', string, string[]]>([
  ['systemd', '*.x', ['!.x', '(a|b).x', 'a.x', 'b.x', '{a,b}.x']],
  ['systemd', '.*', ['.h.x']],
  ['systemd', '?.x', ['!.x', 'a.x', 'b.x']],
  ['systemd', '[a-b].x', ['a.x', 'b.x']],
  ['systemd', '[!a].x', ['!.x', 'b.x']],
  ['systemd', '!*', ['!.x']],
  ['systemd', '{a,b}*', ['{a,b}.x']],
  ['systemd', '*(a|b).x', ['(a|b).x']],
  ['systemd', '**/*.x', ['sub/c.x']],
  ['systemd', 'absent', ['absent']],
  ['containerd', '*.x', ['!.x', '(a|b).x', '.h.x', 'a.x', 'b.x', '{a,b}.x']],
  ['containerd', '[^a].*', ['!.x', 'b.x']],
  ['containerd', '[!a].*', ['!.x', 'a.x']],
  ['containerd', 's?b/*', ['sub/c.x']],
  // containerd expands only a path with a star.
  ['containerd', '?.x', ['?.x']],
])('%s reads %s as %j', (reader, pattern, names) => {
  const node = sampleNode(Object.fromEntries(NAMES.map((name) => [`/etc/d/${name}`, ''])));
  expect(glob(openHost(node.options), `/etc/d/${pattern}`, reader)).toEqual(
    names.map((name) => `/etc/d/${name}`),
  );
});
