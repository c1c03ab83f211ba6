// Small inputs for `patch`, and the means to run it on them.
import { join } from 'node:path';
import { parseAllDocuments, stringify } from 'yaml';
import { patch } from '../../src';
import type { PatchOptions } from '../../src';
import { fixture, temporaryDirectory } from '../support/files';

export const MANIFEST = fixture('kubeadm/1.34.3/manifests/kube-controller-manager.yaml');
/** What kubeadm itself writes for OPT_DIR. */
export const RELOCATED = fixture('kubeadm/1.34.3/relocated/manifests/kube-controller-manager.yaml');
export const BROKEN = MANIFEST.replace('  name: kube', '   name: [kube');
export const SERVICE = '# A comment.\nkind:   Service\n';

export const CONFIG = `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3 # pinned
`;

export function patchText(
  text: string | Buffer,
  options: PatchOptions = { os: 'fedora-coreos' },
  name = 'input.yaml',
) {
  const report = patch({ ...options, paths: [join(temporaryDirectory({ [name]: text }), name)] });
  return { ...report, output: report.output ?? '' };
}

export function documentsOf(text: string) {
  return parseAllDocuments(text).map((document) => document.toJS());
}

export function indent(text: string, spaces: number) {
  return text.replace(/^(?=.)/gm, ' '.repeat(spaces));
}

export function podSpec(hostPath: string) {
  return {
    containers: [
      { name: 'installer', image: 'installer:1', volumeMounts: [{ name: 'host', mountPath: hostPath }] },
    ],
    volumes: [{ name: 'host', hostPath: { path: hostPath } }],
  };
}

export function daemonSet(hostPath: string) {
  const spec = { template: { spec: podSpec(hostPath) } };
  return stringify({ apiVersion: 'apps/v1', kind: 'DaemonSet', metadata: { name: 'agent' }, spec });
}

export const cloudInit = (text: string) => `#cloud-config
write_files:
  - path: /etc/kubeadm.yaml # read by runcmd
    content: |
${indent(text, 6)}runcmd:
  - kubeadm init --config /etc/kubeadm.yaml
`;

export const butane = (text: string) => `variant: fcos
version: 1.5.0
storage:
  files:
    - path: /etc/kubeadm.yaml
      mode: 0644
      contents:
        inline: |
${indent(text, 10)}`;

export const configMap = (text: string) => `apiVersion: v1
kind: ConfigMap
metadata:
  name: node-files
data:
  file.yaml: |
${indent(text, 4)}  other: text
`;
