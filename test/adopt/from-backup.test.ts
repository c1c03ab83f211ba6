// A node that kubeadm has upgraded from 1.33 to 1.34, erasing its edits.
import { utimesSync } from 'node:fs';
import { adopt } from '../../src';
import { run, runJson } from '../support/command';
import { fixture } from '../support/files';
import { PODS } from '../support/generated';
import { withFlag, writtenNode } from './node';

const TMP = '/etc/kubernetes/tmp';
const OLDER = `${TMP}/kubeadm-backup-manifests-2025-03-09-10-00-00`;
const LATEST = `${TMP}/kubeadm-backup-manifests-2025-11-02-08-30-00`;

function backup(directory: string, maxAge: number) {
  const files = PODS.map((name) => {
    const text = fixture(`kubeadm/1.33.4/manifests/${name}.yaml`);
    return [
      `${directory}/${name}.yaml`,
      name === 'kube-apiserver' ? withFlag(text, `--audit-log-maxage=${maxAge}`) : text,
    ];
  });
  return Object.fromEntries(files);
}

function upgradedNode() {
  const node = writtenNode();
  node.write({ ...backup(OLDER, 7), ...backup(LATEST, 30) });
  // The numbers in these names are random.
  for (const [number, maxPods, time] of [
    [111, 250, 2000],
    [999, 64, 1000],
  ]) {
    const directory = `${TMP}/kubeadm-kubelet-config${number}`;
    node.write({
      [`${directory}/config.yaml`]: `${fixture('kubeadm/1.33.4/kubelet/config.yaml')}maxPods: ${maxPods}\n`,
    });
    utimesSync(node.root + directory, time, time);
  }
  return node;
}

test("the latest backup's edits are stored, and none of its release's defaults", () => {
  const node = upgradedNode();
  const before = node.tree();

  const { status, report } = runJson(['adopt', '--from-backup', ...node.flags]);

  expect(report.adopted.map(({ name }) => name)).toEqual(['--audit-log-maxage', 'maxPods']);
  expect(node.stored()).toMatchObject({
    cluster: { apiServer: { extraArgs: [{ name: 'audit-log-maxage', value: '30' }] } },
    kubelet: { maxPods: 250 },
  });
  expect(node.tree()).toEqual(before);
  expect(status).toBe(0);
});

test('a directory that is named is read instead', () => {
  const node = upgradedNode();

  expect(run(['adopt', '--from-backup', OLDER, ...node.flags]).status).toBe(0);
  expect(node.stored().cluster.apiServer.extraArgs).toEqual([{ name: 'audit-log-maxage', value: '7' }]);
  expect(node.stored().kubelet.maxPods).toBeUndefined();
});

test('a component after the flag is not taken for a directory', () => {
  const { report } = runJson(['adopt', '--from-backup', 'kubelet', ...upgradedNode().flags]);

  expect(report.adopted).toMatchObject([{ name: 'maxPods' }]);
});

test('a second run changes nothing, also where a patch was needed', async () => {
  const node = upgradedNode();
  node.edit(`${LATEST}/etcd.yaml`, (text) => text.replace('cpu: 100m', 'cpu: 300m'));
  await adopt({ ...node.options, fromBackup: true });

  expect(node.patches()).toContain('cpu: 300m');
  expect(await adopt({ ...node.options, fromBackup: true })).toMatchObject({ changes: [] });
});

test('a plain adopt keeps what was stored from the backup, which the node does not have yet', async () => {
  const node = upgradedNode();
  node.edit(`${LATEST}/etcd.yaml`, (text) => text.replace('cpu: 100m', 'cpu: 300m'));
  await adopt({ ...node.options, fromBackup: true });

  expect(await adopt(node.options)).toMatchObject({ changes: [] });
});

test.each([[true], ['/no/such'], ['/etc/default']])(
  '--from-backup %s is bad usage where there is no backup',
  async (fromBackup) => {
    await expect(adopt({ ...writtenNode().options, fromBackup })).rejects.toMatchObject({
      code: 'usage',
      message: expect.stringContaining('no backup'),
    });
  },
);
