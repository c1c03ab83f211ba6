// A node whose repair takes every kind of step that --root allows, but for the move of the kubelet's data.
import { join } from 'node:path';
import { fixture, readTree, writeTree } from '../support/files';
import type { Tree } from '../support/files';
import { MANIFEST, sampleNode, STATE_DIR } from '../support/sample-node';

export const JOURNAL = `${STATE_DIR}/journal`;
export const STRAY = `${MANIFEST}.bak`;
export const BROKEN_MANIFEST = fixture(`coreos-node/root${MANIFEST}`);
export const KUBEADM_CONFIG = fixture('kubeadm/1.34.3/config.yaml');

export function busyNode(files: Tree = {}, configText = KUBEADM_CONFIG) {
  const node = sampleNode({
    [MANIFEST]: { text: BROKEN_MANIFEST, mode: 0o600 },
    [STRAY]: { text: BROKEN_MANIFEST, mode: 0o640 },
    '/opt/cni/bin/bridge': { text: 'bridge', mode: 0o755 },
    '/opt/cni/bin/loopback': { text: 'loopback', mode: 0o750 },
    ...files,
  });
  writeTree(node.directory, { 'kubeadm.yaml': { text: configText, mode: 0o640 } });
  const config = join(node.directory, 'kubeadm.yaml');
  return {
    ...node,
    config,
    repairOptions: { ...node.options, config, cniBinDir: '/var/lib/cni/bin' },
    repairFlags: [...node.flags, '--config', config, '--cni-bin-dir', '/var/lib/cni/bin'],
    /** The host and the caller's config, without the journal. */
    everything: () => readTree(node.directory, [`/root${STATE_DIR}`]),
  };
}
