import { join } from 'node:path';
import { writtenNode } from '../adopt/node';
import { run } from '../support/command';
import { temporaryDirectory } from '../support/files';
import { sampleNode } from '../support/sample-node';

function metricsOf(...args: string[]) {
  const { stdout, ...rest } = run([...args, '-o', 'prometheus']);
  return { ...rest, lines: stdout.split('\n').filter((line) => /^kubeadm_patcher_/.test(line)) };
}

test('a broken node gives its status, its findings and the usual exit status', () => {
  const { status, lines } = metricsOf('preflight', ...sampleNode().flags);

  expect(status).toBe(1);
  expect(lines.filter((line) => /_status\{.* 1$/.test(line))).toEqual([
    'kubeadm_patcher_status{source="preflight",status="error"} 1',
  ]);
  expect(lines).toContain(
    'kubeadm_patcher_findings{source="preflight",rule="flex-volume-dir",severity="error"} 1',
  );
});

test('drift that was not checked has no sample, since a zero would be a claim', () => {
  const ignored = [...writtenNode().flags, '--ignore', 'config-drift'];
  for (const flags of [sampleNode().flags, ignored])
    expect(metricsOf('preflight', ...flags).lines.join()).not.toMatch(/_settings/);
});

test('hand edits are counted by component', () => {
  const node = writtenNode();
  node.addFlag('kube-scheduler', '--v=4');
  node.addFlag('kube-scheduler', '--profiling=false');

  expect(metricsOf('preflight', ...node.flags).lines).toEqual(
    expect.arrayContaining([
      'kubeadm_patcher_edited_settings{source="preflight",component="kube-scheduler"} 2',
      'kubeadm_patcher_pending_settings{source="preflight",component="kube-scheduler"} 0',
      'kubeadm_patcher_edited_settings{source="preflight",component="etcd"} 0',
    ]),
  );
});

test.each([
  ['preflight', ['preflight', '--root']],
  ['fleet', ['fleet', 'status', '--kubeconfig']],
])('a failure of %s is a status, with its cause on standard error', (source, args) => {
  const { status, lines, stderr } = metricsOf(...args, join(temporaryDirectory(), 'missing'));

  expect(status).toBe(2);
  expect(lines).toContain(`kubeadm_patcher_status{source="${source}",status="failed"} 1`);
  expect(stderr).toMatch(/^error: .*missing/);
});

test('a command that changes a node has no such format', () => {
  expect(metricsOf('repair', ...sampleNode().flags)).toMatchObject({ status: 2, lines: [] });
});

test('-o=json is read as kubectl reads it', () => {
  expect(JSON.parse(run(['preflight', '-o=json', ...sampleNode().flags]).stdout).status).toBe('error');
});
