import { parse } from 'yaml';
import { adopt, apply } from '../../src';
import { manifestOf, writtenNode } from '../adopt/node';
import { KUBELET_CONFIG } from '../support/sample-node';

const SCHEDULER = manifestOf('kube-scheduler');
const API_SERVER = manifestOf('kube-apiserver');
const stored = (...args: string[][]) =>
  `scheduler:\n  extraArgs: ${JSON.stringify(args.map(([name, value]) => ({ name, value })))}\n`;

test('what is pending or in conflict is written, hand edits stay, and no other file is touched', async () => {
  const node = writtenNode();
  node.configure(stored(['v', '4'], ['profiling', 'false']));
  node.addFlag('kube-scheduler', '--v=2');
  node.addFlag('kube-scheduler', '--kube-api-qps=80');

  const { changes, findings } = await apply(node.options);

  expect(changes).toMatchObject([{ kind: 'edit', target: SCHEDULER }]);
  expect(
    node
      .read(SCHEDULER)
      .match(/--(v|profiling|kube-api-qps)=.*/g)
      ?.sort(),
  ).toEqual(['--kube-api-qps=80', '--profiling=false', '--v=4']);
  expect(findings).toMatchObject([{ settings: [{ name: '--kube-api-qps', kind: 'edit' }] }]);
});

test('the probes follow the address that is applied', async () => {
  const node = writtenNode();
  node.configure(stored(['bind-address', '192.0.2.7']));

  await apply(node.options);

  const probe = { httpGet: { host: '192.0.2.7' } };
  expect(parse(node.read(SCHEDULER)).spec.containers).toMatchObject([
    {
      command: expect.arrayContaining(['--bind-address=192.0.2.7']),
      livenessProbe: probe,
      readinessProbe: probe,
      startupProbe: probe,
    },
  ]);
});

test('--prune restores the bytes that kubeadm wrote', async () => {
  const node = writtenNode();
  const stock = node.everything();
  node.addFlag('kube-scheduler', '--v=2');
  node.edit(API_SERVER, (text) =>
    text.replace('cpu: 250m', 'cpu: 1').replace(/ +- --allow-privileged=true\n/, ''),
  );
  node.edit(KUBELET_CONFIG, (text) => `${text}maxPods: 50\nkubeReserved: {cpu: 100m}\n`);

  await apply({ ...node.options, prune: true });

  expect(node.everything()).toEqual(stock);
});

test('patches that a plain upgrade left out come back', async () => {
  const node = writtenNode();
  const stock = node.read(API_SERVER);
  const edited = stock.replace('cpu: 250m', 'cpu: 500m');
  node.write({ [API_SERVER]: edited });
  await adopt(node.options);
  node.write({ [API_SERVER]: stock });

  await apply(node.options);

  expect(node.read(API_SERVER)).toBe(edited);
});

test('encryption is pruned only for a component that is named, with --force', async () => {
  const node = writtenNode();
  node.write({ '/etc/kubernetes/pki/encryption.yaml': '{}\n' });
  node.addFlag('kube-apiserver', '--encryption-provider-config=/etc/kubernetes/pki/encryption.yaml');
  node.addFlag('kube-apiserver', '--v=2');

  const { notes, exitCode } = await apply({ ...node.options, prune: true, force: true });

  expect([exitCode, notes]).toEqual([3, [expect.stringContaining('apply kube-apiserver --prune --force')]]);
  expect(node.read(API_SERVER)).toMatch(/^(?![^]*--v=2)[^]*--encryption-provider-config/);

  await apply({ ...node.options, components: ['kube-apiserver'], prune: true, force: true });
  expect(node.read(API_SERVER)).not.toContain('encryption');
});

test('a version is left to kubeadm', async () => {
  const node = writtenNode();
  node.configure('etcd: {local: {imageTag: 3.6.9-0}}\n');

  expect(await apply(node.options)).toMatchObject({
    changes: [],
    notes: [expect.stringContaining('`kubeadm upgrade node`')],
  });
});

test('a component whose manifest cannot be read is named, and the others are changed', async () => {
  const node = writtenNode();
  node.configure(stored(['v', '4']));
  node.edit(API_SERVER, (text) => `${text}  : [`);

  const { changes, findings } = await apply(node.options);

  expect(changes).toMatchObject([{ target: SCHEDULER }]);
  expect(findings[0].message).toMatch(/^kube-apiserver was left alone/);
});

test('without a configuration there is nothing to apply', async () => {
  await expect(apply({ ...writtenNode().options, config: undefined })).rejects.toThrow(
    'there is nothing to apply',
  );
});
