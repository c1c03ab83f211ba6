// The table of flags against what the real programs say about themselves.
import { factsOf } from '../../src/kubeadm/flags';
import { destroyAll, OLD_VERSION, openSandbox, VERSION } from './bed';

const PROGRAMS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const;
const LIST_TYPE = /^(strings|stringArray|stringToString|namedCertKey|pattern=N,\.\.\.)$|mapString/;
const SCALAR_TYPE = /^(|string|u?int\d*|float\d*|duration|ip|portRange|quantity|Level|version\[=true\])$/;
const PATH_NAME = /(file|dir|path|config)$/;
const EXCEPTIONS = [
  // It has a rule of its own.
  'flex-volume-plugin-dir',
  // These take no path.
  'pv-recycler-minimum-timeout-hostpath',
  'pv-recycler-timeout-increment-hostpath',
  'runtime-config',
];

/** A switch has no type: two or more spaces, or the end of the line, follow its name. */
function flagsIn(help: string) {
  const lines = help.matchAll(/^ {2}(?:-\w, | {4})--([\w-]+)(?: (\S+))?/gm);
  return [...lines].map(([, name = '', type = '']) => ({ name, type }));
}

afterAll(destroyAll);

describe.each([OLD_VERSION, VERSION])('release %s', (version) => {
  describe.each(PROGRAMS)('%s', (program) => {
    let flags: ReturnType<typeof flagsIn>;

    beforeAll(async () => {
      const sandbox = await openSandbox({ version });
      flags = flagsIn(await sandbox.must([program, '--help']));
      expect(flags).toContainEqual({ name: 'tls-cert-file', type: 'string' });
    });

    test('every flag has a type that is known to accumulate or not to', () => {
      expect(flags.filter(({ type }) => !LIST_TYPE.test(type) && !SCALAR_TYPE.test(type))).toEqual([]);
    });

    test('a flag repeats exactly if its type accumulates', () => {
      const listed = flags.filter(({ name }) => factsOf(program, name).repeats);
      expect(listed).toEqual(flags.filter(({ type }) => LIST_TYPE.test(type)));
    });

    test('every flag that is named like a path is known as one', () => {
      const paths = flags.filter(({ name }) => PATH_NAME.test(name) && !EXCEPTIONS.includes(name));
      expect(paths.filter(({ name }) => !factsOf(program, name).path)).toEqual([]);
    });

    test('every flag that is known as a path takes text', () => {
      const paths = flags.filter(({ name }) => factsOf(program, name).path);
      expect(paths.filter(({ type }) => !['string', 'stringArray', 'namedCertKey'].includes(type))).toEqual(
        [],
      );
    });
  });
});
