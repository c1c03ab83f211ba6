// A written node whose files are edited as data.
import { parse, stringify } from 'yaml';
import type { Data } from '../cluster/dry-run';
import { KUBELET_CONFIG } from '../support/sample-node';
import { manifestOf, PATCHES, writtenNode } from './node';

export function editableNode(release?: string) {
  const node = writtenNode(release);
  const change = (path: string, edit: (data: Data) => unknown) =>
    node.edit(path, (text) => {
      const data = parse(text);
      edit(data);
      return stringify(data, { version: '1.1' });
    });
  return {
    ...node,
    change,
    patchOf: (target: string) => parse(node.read(`${PATCHES}/${target}~kubeadm-patcher+strategic.yaml`)),
    container: (name: string) => parse(node.read(manifestOf(name))).spec.containers[0],
    addWords: (name: string, ...words: string[]) =>
      change(manifestOf(name), (pod) => pod.spec.containers[0].command.push(...words)),
    addFields: (lines: string) => change(KUBELET_CONFIG, (config) => Object.assign(config, parse(lines))),
  };
}
