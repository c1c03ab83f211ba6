// Add-ons have to name the directory that the node uses.
import { join } from 'node:path';
import { patch } from '../../src';
import { temporaryDirectory } from '../support/files';
import { DEFAULT_DIR, OPT_DIR, sampleNode, VAR_DIR } from '../support/sample-node';
import { documents, kubeletConfiguration, lines, READ_ONLY_USR } from './nodes';

const daemonSet = (...spec: string[]) =>
  lines('apiVersion: apps/v1', 'kind: DaemonSet', 'spec:', '  template:', '    spec:') +
  lines(...spec.map((line) => `      ${line}`));
const installer = (path: string) =>
  daemonSet(
    'containers: [{name: a, volumeMounts: [{name: host, mountPath: /host}]}]',
    `volumes: [{name: host, hostPath: {path: ${path}}}]`,
  );
const rook = (path: string) =>
  daemonSet(`containers: [{name: a, env: [{name: FLEXVOLUME_DIR_PATH, value: ${path}}]}]`);
const kubelet = kubeletConfiguration(`volumePluginDir: ${OPT_DIR}`);

test.each([
  // projectcalico/calico#2712
  [
    'a hostPath below the default keeps its suffix',
    installer(`${DEFAULT_DIR}/a~b`),
    installer(`${VAR_DIR}/a~b`),
  ],
  // k8snetworkplumbingwg/multus-cni#620
  ['an installer leaves a read-only /opt/cni/bin', installer('/opt/cni/bin'), installer('/var/lib/cni/bin')],
  // rook/rook#2612
  ['Rook follows the kubelet', documents(kubelet, rook('/srv/flex')), documents(kubelet, rook(OPT_DIR))],
  ['Rook leaves a directory that cannot work', rook(DEFAULT_DIR), rook(VAR_DIR)],
  ['Rook keeps a working directory if no kubelet names another', rook('/srv/flex'), rook('/srv/flex')],
])('%s', (_, before, after) => {
  const { options } = sampleNode({}, { ...READ_ONLY_USR, '/opt/cni': 'ext4 ro' });
  const paths = [join(temporaryDirectory({ 'add-on.yaml': before }), 'add-on.yaml')];
  expect(patch({ ...options, paths }).output).toBe(after);
});
