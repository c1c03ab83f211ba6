// A node as one release of kubeadm wrote it, under --root, with its kubeadm config beside it.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { fixture, readTree } from '../support/files';
import { PODS } from '../support/generated';
import { KUBELET_CONFIG, runtimeFor, sampleNode, STATE_DIR, WRITABLE } from '../support/sample-node';

export const PATCHES = '/etc/kubernetes/patches';
export const manifestOf = (name: string) => `/etc/kubernetes/manifests/${name}.yaml`;

export const withFlag = (manifest: string, flag: string) =>
  manifest.replace(/^ {4}image: /m, `    - ${flag}\n$&`);

export function writtenNode(release = '1.34.3') {
  const written = (path: string) => fixture(`kubeadm/${release}/${path}`);
  const node = sampleNode(
    {
      ...Object.fromEntries(PODS.map((name) => [manifestOf(name), written(`manifests/${name}.yaml`)])),
      [KUBELET_CONFIG]: written('kubelet/config.yaml'),
      ...runtimeFor(written('kubelet/config.yaml')),
      '/var/lib/kubelet/kubeadm-flags.env': written('kubelet/kubeadm-flags.env'),
      ...(!release.startsWith('1.34') && { '/var/lib/kubelet/instance-config.yaml': null }),
    },
    WRITABLE,
  );
  const config = join(node.directory, 'kubeadm.yaml');
  const configure = (cluster: string) =>
    writeFileSync(
      config,
      `${written('config.yaml')}${cluster}---\napiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n`,
    );
  configure('');
  const edit = (path: string, change: (text: string) => string) =>
    node.write({ [path]: change(node.read(path)) });
  return {
    ...node,
    config,
    options: { ...node.options, config },
    flags: [...node.flags, '--config', config],
    /** Adds these lines to the ClusterConfiguration. */
    configure,
    edit,
    addFlag: (name: string, flag: string) => edit(manifestOf(name), (text) => withFlag(text, flag)),
    stored() {
      const [, cluster, kubelet] = parseAllDocuments(readFileSync(config, 'utf8')).map((each) => each.toJS());
      return { cluster, kubelet };
    },
    patches: () =>
      Object.entries(node.tree())
        .flatMap(([path, text]) => (path.startsWith(`${PATCHES}/`) ? [text] : []))
        .join(''),
    /** With the config, and without the journal. */
    everything: () => readTree(node.directory, [`/root${STATE_DIR}`]),
  };
}
