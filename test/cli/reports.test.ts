import { applyPatch } from 'fast-json-patch';
import { parse } from 'yaml';
import { BROKEN_MANIFEST } from '../change/busy-node';
import { run, runJson } from '../support/command';
import { readTree } from '../support/files';
import type { Tree } from '../support/files';
import { DEFAULT_DIR, KUBELET_CONFIG, MANIFEST, sampleNode, VAR_DIR, WRITABLE } from '../support/sample-node';
import type { Mounts } from '../support/sample-node';

test.each<[string, number, Tree, Mounts?]>([
  ['healthy', 0, {}, WRITABLE],
  ['warning', 0, { '/etc/kubernetes/manifests/a.yaml': BROKEN_MANIFEST }, WRITABLE],
  ['error', 1, {}],
  ['error', 1, { '/etc/containerd/config.toml': '[' }],
  ['at-risk', 3, { '/etc/kubernetes': null, '/var/lib/kubelet': null }],
  ['unknown', 4, { [KUBELET_CONFIG]: 'a: [' }, WRITABLE],
])('the status %s exits %i', (status, exitCode, files, mounts = undefined) => {
  expect(runJson(['preflight', ...sampleNode(files, mounts).flags])).toMatchObject({
    status: exitCode,
    report: { version: 1, status, exitCode },
  });
});

test('a finding has its rule, severity, message, remedy and place', () => {
  const line = BROKEN_MANIFEST.split('\n').indexOf(`      path: ${DEFAULT_DIR}`) + 1;
  const node = sampleNode();
  expect(runJson(['preflight', ...node.flags]).report.findings).toContainEqual(
    expect.objectContaining({
      rule: 'flex-volume-dir',
      severity: 'error',
      message: expect.stringContaining('kube-controller-manager cannot start'),
      remedy: expect.stringContaining(VAR_DIR),
      location: expect.objectContaining({ file: MANIFEST, line, column: 13 }),
    }),
  );
  expect(run(['preflight', ...node.flags]).stdout).toContain(`  ${MANIFEST}:${line}:13\n  ${line} | `);
});

test("a repair's report holds the RFC 6902 patch that it made", () => {
  const node = sampleNode();
  const { status, report } = runJson(['repair', ...node.flags]);
  expect({ status, report }).toMatchObject({ status: 0, report: { findings: [], transaction: '1' } });
  expect(report.changes).toContainEqual({ kind: 'mkdir', target: VAR_DIR });
  const { patch } = report.changes.find(({ target }: { target: string }) => target === MANIFEST);
  expect(applyPatch(parse(BROKEN_MANIFEST), patch).newDocument).toEqual(parse(node.read(MANIFEST)));
});

test('preflight and --dry-run write nothing, and exit alike; --dry-run prints the diff that repair then makes', () => {
  const node = sampleNode();
  const original = readTree(node.root);
  expect(run(['preflight', ...node.flags]).status).toBe(1);
  const { status, stdout } = run(['repair', '--dry-run', ...node.flags]);
  expect(status).toBe(1);
  expect(stdout).toContain(`-      path: ${DEFAULT_DIR}\n+      path: ${VAR_DIR}\n`);
  expect(readTree(node.root)).toEqual(original);
  const files = runJson(['repair', ...node.flags]).report.diff.split(/^(?=--- )/m);
  expect(files).toHaveLength(2);
  for (const diff of files) expect(stdout).toContain(diff);
});

test('an ignored rule is neither reported nor fixed', () => {
  const node = sampleNode({ [`${MANIFEST}.bak`]: BROKEN_MANIFEST });
  const original = readTree(node.root);
  expect(
    runJson(['repair', '--ignore', 'flex-volume-dir,host-path', '--ignore', 'stray-manifest', ...node.flags]),
  ).toMatchObject({
    status: 0,
    report: { findings: [], changes: [] },
  });
  expect(readTree(node.root)).toEqual(original);
});

test('rollback --list follows a transaction from applied to undone', () => {
  const node = sampleNode();
  const list = ['rollback', '--list', ...node.flags];
  expect(run(list)).toMatchObject({ status: 0, stdout: 'There are no transactions.\n' });
  expect(run(['repair', ...node.flags]).stdout).toContain('`kubeadm-patcher rollback 1` undoes this.');
  expect(run(list).stdout).toMatch(/^ID +TIME +COMMAND +STATE +CHANGED\n1 +\S+Z +repair +applied +\//);
  expect(run(['rollback', '1', ...node.flags])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Transaction 1 is undone.'),
  });
  expect(runJson(list).report).toEqual({
    version: 1,
    transactions: [
      {
        id: '1',
        state: 'undone',
        time: expect.any(String),
        command: 'repair',
        targets: [KUBELET_CONFIG, MANIFEST],
      },
    ],
  });
});

test("control codes in a file's name do not reach the terminal", () => {
  const node = sampleNode({ [`${MANIFEST}\u001b[2J`]: BROKEN_MANIFEST });
  const { stdout } = run(['repair', ...node.flags]);
  expect(stdout).toContain(`${MANIFEST}\\u001b[2J`);
  expect(stdout).not.toContain('\u001b');
});
