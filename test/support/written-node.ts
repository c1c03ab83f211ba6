// A node with the files that kubeadm wrote, and what preflight says of it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { preflight } from '../../src';
import type { PreflightOptions, ReportedFinding } from '../../src';
import type { Tree } from './files';
import { runtimeFor, sampleNode, WRITABLE } from './sample-node';

/** By their names alone, as a dry run leaves them: etcd.yaml, config.yaml, kubeadm-flags.env and so on. */
export type Written = Record<string, string>;

export const isManifest = (name: string) => /^(etcd|kube-.*)\.yaml$/.test(name);

export function preflightOf(
  written: Written,
  config: string,
  options: PreflightOptions = {},
  more: Tree = {},
) {
  const files = Object.entries(written).map(([name, text]) => [
    `${isManifest(name) ? '/etc/kubernetes/manifests' : '/var/lib/kubelet'}/${name}`,
    text,
  ]);
  const node = sampleNode({ '/etc/kubernetes/manifests': null, '/var/lib/kubelet': null }, WRITABLE);
  node.write({ ...Object.fromEntries(files), ...runtimeFor(written['config.yaml']), ...more });
  const path = join(node.directory, 'kubeadm.yaml');
  writeFileSync(path, config);
  return preflight({ ...node.options, config: path, ...options });
}

/** kubeadm's own etcd is older than etcd advises for its next step, so a stock node rightly gets this warning. */
export const isEtcdAdvice = ({ severity, message }: ReportedFinding) =>
  severity === 'warning' && message.startsWith('etcd advises ');

/** Silence counts only if the files were compared. */
export async function expectNoFinding(...args: Parameters<typeof preflightOf>) {
  const { findings, checked, notChecked } = await preflightOf(...args);
  expect(findings.filter((finding) => !isEtcdAdvice(finding))).toEqual([]);
  expect(notChecked.filter((each) => each.includes('drift'))).toEqual([]);
  expect(checked).toContainEqual(expect.stringMatching(/and the kubelet against --config$/));
}
