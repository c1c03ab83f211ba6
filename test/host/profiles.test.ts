import { attempt } from '../../src/errors';
import { probe } from '../../src/host/probe';
import { profileHost, profileNames } from '../../src/host/profiles';

const paths = [
  '/usr/libexec/kubernetes/kubelet-plugins/volume/exec',
  '/var/lib/kubelet/volumeplugins',
  '/opt/cni/bin',
  '/etc/containerd',
];

const layouts = {
  bootc: ['blocked', 'works', 'blocked', 'works'],
  coreos: ['blocked', 'works', 'works', 'works'],
  cos: ['blocked', 'noexec', 'blocked', 'volatile'],
  'fedora-coreos': ['blocked', 'works', 'works', 'works'],
  flatcar: ['works', 'works', 'works', 'works'],
  kairos: ['works', 'works', 'works', 'volatile'],
  kubic: ['blocked', 'works', 'works', 'works'],
  microos: ['blocked', 'works', 'works', 'works'],
  rhcos: ['blocked', 'works', 'works', 'works'],
  'sle-micro': ['blocked', 'works', 'works', 'works'],
};

function verdict(name: string, path: string): string {
  const { state, isExecutable, isPersistent } = probe(profileHost(name), path);
  if (state === 'blocked' || state === 'dangling') return state;
  return !isExecutable ? 'noexec' : isPersistent ? 'works' : 'volatile';
}

test.each(Object.entries(layouts))('%s has its documented layout', (name, verdicts) => {
  expect(paths.map((path) => verdict(name, path))).toEqual(verdicts);
});

test('every profile is tested', () => {
  expect(profileNames).toEqual(Object.keys(layouts));
});

test('drivers can run in the directory that COS remounts', () => {
  expect(verdict('cos', '/home/kubernetes/flexvolume')).toBe('works');
});

test.each(['plan9', 'constructor'])('%s is no profile', (name) => {
  expect(attempt(() => profileHost(name))).toMatchObject({ code: 'usage' });
});
