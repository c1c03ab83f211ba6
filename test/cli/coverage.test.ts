// What a report says that it has checked, and what it has not.
import { join } from 'node:path';
import { HEALTHY, healthyConfig, MANIFESTS, SCHEDULER, stock } from '../rules/nodes';
import { run, runJson } from '../support/command';
import { temporaryDirectory } from '../support/files';
import type { Tree } from '../support/files';
import { MANIFEST, sampleNode, VAR_DIR } from '../support/sample-node';

const CLUSTER = 'the cluster (--root without --kubeconfig)';
const DRIFT = 'drift (no stored configuration or --config)';
const CERTIFICATES = "kubeadm's certificates (the node has none)";
const ETCD = 'some flags and gates of etcd 3.6 (known only from reading)';
const HOST = [
  "the host's addresses, its active swap and its programs' versions (it is not running)",
  'that the kubelet starts at boot (no unit is enabled yet)',
];
const MOUNTS = "the image's mounts (give --mountinfo or --os)";

const healthy = (files: Tree = {}) => sampleNode({ ...HEALTHY, ...files }).flags;
const config = () => ['--config', join(temporaryDirectory({ config: healthyConfig() }), 'config')];
const lastLineOf = (args: string[]) => run(args).stdout.trimEnd().split('\n').at(-1);

describe.each(['preflight', 'repair'])('%s', (command) => {
  const reportOn = (...args: string[]) => runJson([command, ...args]).report;

  test('names the cluster and drift on its last line, if it has looked at neither', () => {
    expect(lastLineOf([command, ...healthy()])).toMatch(/^Healthy\b/);
    expect(lastLineOf([command, ...healthy()])).toContain(
      `. Checked: 4 static pods. Not checked: ${CLUSTER}, ${CERTIFICATES}, ${HOST[1]}, ${DRIFT}.`,
    );
  });

  test('says what it has compared with --config', () => {
    expect(reportOn(...healthy(), ...config(), '--offline')).toMatchObject({
      checked: ['4 static pods', 'the control plane and the kubelet against --config'],
      notChecked: ['the cluster (--offline)', ETCD, CERTIFICATES, ...HOST],
    });
  });

  test('names each ignored rule, and claims none of its work', () => {
    const { checked = [], notChecked } = reportOn(
      ...healthy(),
      ...config(),
      '--ignore',
      'config-drift,invalid-pod',
    );
    expect(checked).toEqual([]);
    expect(notChecked).toEqual([
      CLUSTER,
      ETCD,
      CERTIFICATES,
      ...HOST,
      'invalid-pod (--ignore)',
      'config-drift (--ignore)',
    ]);
  });

  test("says that an image's mounts are unknown, unless --os supplies them", () => {
    const { root } = sampleNode(HEALTHY);
    expect(reportOn('--root', root).notChecked).toEqual([
      CLUSTER,
      MOUNTS,
      ETCD,
      CERTIFICATES,
      ...HOST,
      DRIFT,
    ]);
    expect(reportOn('--root', root, '--os', 'fedora-coreos').notChecked).toEqual([
      CLUSTER,
      ETCD,
      CERTIFICATES,
      ...HOST,
      DRIFT,
    ]);
  });

  test('refuses --os beside --mountinfo', () => {
    expect(run([command, ...healthy(), '--os', 'coreos'])).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/--os/),
    });
  });

  test('reads the patches that --patches names, by the path inside the root', () => {
    const files = { '/srv/patches/etcd+json.yaml': '- {op: remove, path: /spec/nodeName}\n' };
    const args = [...healthy(files), ...config()];
    expect(reportOn(...args).findings).toEqual([]);
    expect(reportOn(...args, '--patches', '/srv/patches')).toMatchObject({
      exitCode: 3,
      findings: [{ rule: 'invalid-pod', location: { file: '/srv/patches/etcd+json.yaml' } }],
      notChecked: expect.arrayContaining([
        expect.stringMatching(/^drift of etcd \(this patch cannot be applied/),
      ]),
    });
  });
});

test('preflight refuses --os without --root, since a running host has mounts of its own', () => {
  expect(run(['preflight', '--offline', '--os', 'coreos'])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/--root/),
  });
});

test('with --os, the read-only /usr of an image is found and repaired', () => {
  const node = sampleNode();
  const flags = ['--root', node.root, '--os', 'fedora-coreos'];
  expect(run(['preflight', '--root', node.root]).status).toBe(0);
  expect(run(['preflight', ...flags]).status).toBe(1);
  expect(run(['repair', ...flags]).status).toBe(0);
  expect(node.read(MANIFEST)).toContain(`--flex-volume-plugin-dir=${VAR_DIR}\n`);
});

test('on a worker, only the kubelet is compared', () => {
  expect(runJson(['preflight', ...healthy({ [MANIFESTS]: null }), ...config()]).report.checked).toEqual([
    'the kubelet against --config',
  ]);
});

test('a pod that could not be compared is named, with the reason', () => {
  const flags = healthy({ [SCHEDULER]: stock(SCHEDULER).replace('cpu: 100m', 'cpu: lots') });
  const { checked, notChecked } = runJson(['preflight', ...flags, ...config()]).report;
  expect(notChecked).toContain('drift of kube-scheduler (its manifest is invalid)');
  expect(checked.join()).not.toMatch(/kube-scheduler|the control plane/);
});
