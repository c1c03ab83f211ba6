// A node whose manifests are edited as data, with real keys.
import { generateKeyPairSync } from 'node:crypto';
import { parse, stringify } from 'yaml';
import { set, unset } from '../../src';
import { manifestOf, writtenNode } from '../adopt/node';
import type { Data } from '../cluster/dry-run';

export const API_SERVER = 'kube-apiserver';
export const PKI = '/etc/kubernetes/pki';

export const keyPair = () =>
  generateKeyPairSync('ec', {
    namedCurve: 'P-256',
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'sec1', format: 'pem' },
  });

export function editedNode(files: Record<string, string> = {}) {
  const node = writtenNode();
  node.write(files);
  // kubeadm's certificates are not there.
  const options = { ...node.options, ignore: ['flag-paths'] };
  const pod = (name = API_SERVER): Data => parse(node.read(manifestOf(name)));
  return {
    ...node,
    pod,
    editPod(name: string, change: (spec: Data, container: Data) => unknown) {
      const data = pod(name);
      change(data.spec, data.spec.containers[0]);
      node.write({ [manifestOf(name)]: stringify(data) });
    },
    set: (component: string, settings: string[], more = {}) =>
      set({ ...options, component, settings, ...more }),
    unset: (component: string, settings: string[], more = {}) =>
      unset({ ...options, component, settings, ...more }),
  };
}

export type EditedNode = ReturnType<typeof editedNode>;
