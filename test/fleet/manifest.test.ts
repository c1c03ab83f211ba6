import { parseAllDocuments } from 'yaml';
import { run } from '../support/command';

function manifest(...flags: string[]) {
  const { stdout } = run(['fleet', 'manifest', '--image', 'example.test/patcher:1', ...flags]);
  const objects = parseAllDocuments(stdout, { version: '1.1' }).map((document) => document.toJS());
  const pod = objects.find(({ kind }) => kind === 'DaemonSet').spec.template.spec;
  return { objects, pod, container: pod.containers[0] };
}

test.each([[[]], [['--repair']]])(
  'with %j, everything is in a namespace of its own, and no right is a wildcard',
  (flags) => {
    const [namespace, ...rest] = manifest(...flags).objects;
    const { rules } = rest.find(({ kind }) => kind === 'Role');

    expect(namespace.kind).toBe('Namespace');
    expect(new Set(rest.map(({ metadata }) => metadata.namespace))).toEqual(
      new Set([namespace.metadata.name]),
    );
    expect(JSON.stringify(rules)).not.toMatch(/\*|secrets|pods/);
  },
);

test('the pods run on every node, without CNI, and with resource requests', () => {
  const { pod, container } = manifest();

  expect(pod).toMatchObject({ hostNetwork: true, tolerations: [{ operator: 'Exists' }] });
  expect(Object.keys(container.resources.requests)).toEqual(['cpu', 'memory']);
});

test('only --repair has a way to write to the host', () => {
  const [reader, fixer] = [manifest(), manifest('--repair')];

  expect([reader.pod.hostPID, reader.container.securityContext.privileged]).toEqual([undefined, undefined]);
  expect(reader.container.securityContext.capabilities).toEqual({ drop: ['ALL'], add: ['DAC_READ_SEARCH'] });
  expect(reader.container.volumeMounts[0]).toMatchObject({ readOnly: true, recursiveReadOnly: 'IfPossible' });
  expect([fixer.pod.hostPID, fixer.container.securityContext.privileged]).toEqual([true, true]);
});

test('the options reach the agent', () => {
  const flags = [
    '--repair',
    '--kubernetes-version',
    '1.36',
    '--ignore',
    'node-ip, cni-dirs',
    '--timeout',
    '1m30s',
  ];

  expect(manifest(...flags).container.args.slice(3)).toEqual([
    '--repair',
    '--kubernetes-version=1.36',
    '--ignore=node-ip,cni-dirs',
    '--timeout=90s',
  ]);
});

test.each([
  [[], '--image'],
  [['--image', 'a b'], 'not an image reference'],
  [['--image', 'a', '--ignore', 'nothing'], 'there is no rule'],
  [['--image', 'a', '--kubernetes-version', 'next'], 'not a version'],
  [['--image', 'a', '--timeout', '1m'], 'without --repair'],
])('%j is bad usage, and prints no manifest', (flags, message) => {
  expect(run(['fleet', 'manifest', ...flags])).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});
