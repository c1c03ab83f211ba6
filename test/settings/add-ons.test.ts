// The add-ons as each real release left them. test/cluster/live/add-ons.test.ts has kubeadm judge the edits.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { openHost } from '../../src/host/open';
import { parseVersion } from '../../src/kubeadm/version';
import { readNode } from '../../src/node/read-node';
import { addOnFindings } from '../../src/rules/config-drift/add-ons';
import { addOnDrifts } from '../../src/settings/add-ons';
import { writtenNode } from '../adopt/node';
import { CHECKOUT } from '../support/command';
import { fixture } from '../support/files';

const RELEASES = readdirSync(join(CHECKOUT, 'fixtures/kubeadm')).filter((name) => !name.includes('-'));

const addOnsOf = (release: string) =>
  Object.fromEntries(
    JSON.parse(fixture(`kubeadm/${release}/add-ons.json`)).map((item) => [
      `${item.kind.toLowerCase()}/${item.metadata.name}`,
      item,
    ]),
  );

function snapshotOf(release: string, addOns, target = release, more = {}) {
  const node = writtenNode(release);
  node.write(more);
  const text = fixture(`kubeadm/${release}/config.yaml`).split('---\n')[1];
  const kubeadm = { name: 'kubeadm-config', key: 'ClusterConfiguration', text, resourceVersion: '1' };
  const cluster = { api: {}, isReadOnly: false, kubeadm, addOns, failures: [] };
  return readNode({
    host: openHost(node.options),
    desired: {},
    version: parseVersion(target, 'kubeadm'),
    cluster,
  });
}

test.each(RELEASES)(
  'the add-ons of %s have no drift, on a node of that release or of a later one',
  (release) => {
    for (const running of RELEASES.slice(RELEASES.indexOf(release)).slice(0, 3)) {
      const snapshot = snapshotOf(running, addOnsOf(release));
      expect(addOnDrifts(snapshot)).toMatchObject({
        drifts: [{ settings: [] }, { settings: [] }],
        reasons: [],
      });
    }
  },
);

test("kube-proxy's `mode: iptables`, which kubeadm 1.37 writes, is no drift", () => {
  const addOns = addOnsOf('1.34.3');
  const { data } = addOns['configmap/kube-proxy'];
  data['config.conf'] = data['config.conf'].replace('mode: ""', 'mode: iptables');
  expect(addOnFindings(snapshotOf('1.34.3', addOns, '1.37'))).toEqual([]);
});

test('a worker has nothing to compare', () => {
  expect(addOnFindings(snapshotOf('1.34.3', {}, '1.34', { '/etc/kubernetes/manifests': null }))).toEqual([]);
});

test.each([
  ['1.30.3', '1.31', ['daemonset', 'configmap'], undefined],
  ['1.30.3', '1.31', ['daemonset'], /if configmap\/kube-proxy is deleted too/],
  ['1.31.4', '1.32', ['daemonset', 'configmap'], /^`kubeadm-patcher adopt kube-proxy`/],
])('from %s to %s, without its %j, kube-proxy has the remedy %s', (release, target, kinds, remedy) => {
  const addOns = addOnsOf(release);
  for (const kind of kinds) delete addOns[`${kind}/kube-proxy`];
  expect(addOnFindings(snapshotOf(release, addOns, target))).toMatchObject(
    remedy ? [{ severity: 'at-risk', remedy: expect.stringMatching(remedy) }] : [],
  );
});

test.each([
  ['1.29.4', '1.30', 'deployment/coredns', /^That cannot be kept: .* from 1.31/],
  ['1.30.3', '1.31', 'deployment/coredns', /^`kubeadm-patcher adopt coredns`/],
  ['1.34.3', '1.35', 'daemonset/kube-proxy', /^That cannot be kept: .* from 1.37/],
  ['1.36.0', '1.37', 'daemonset/kube-proxy', /^`kubeadm-patcher adopt kube-proxy`/],
])('from %s to %s, an edit of %s has the remedy %s', (running, target, workload, remedy) => {
  const release = RELEASES.includes(running) ? running : '1.34.3';
  const addOns = addOnsOf(release);
  addOns[workload].spec.template.spec.nodeSelector.pool = 'system';
  const manifest = '/etc/kubernetes/manifests/kube-apiserver.yaml';
  const retagged = { [manifest]: writtenNode(release).read(manifest).replace(release, running) };
  expect(addOnFindings(snapshotOf(release, addOns, target, retagged))).toMatchObject([
    { severity: 'at-risk', remedy: expect.stringMatching(remedy) },
  ]);
});
