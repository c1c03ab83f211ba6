// The file of `apply -f`: kubeadm's own documents, of which two kinds are stored in the cluster.
import { isEmpty } from '../../../data';
import { PatcherError } from '../../../errors';
import type { Field } from '../../../formats/document';
import { child, rootOf, textOf } from '../../../formats/field';
import { locate, locationOf, parseDocuments } from '../../../formats/source';
import { refuseTemplate } from '../../../formats/template';
import { decode } from '../../../formats/text';
import { ownSource, readOwnFile } from '../../../host/named-file';
import {
  isKubeletConfiguration,
  KUBEADM_GROUP,
  kubeadmDocument,
  KUBELET_API,
  unknown,
} from '../../../kubeadm/api';
import type { KubeadmDocument } from '../../../kubeadm/api';
import { skippedPhases } from '../../../kubeadm/command';
import { refuseRepeatedKind } from '../../../node/config';
import { readBytes, STANDARD_INPUT } from '../../patch/inputs';

export interface ConfigFile {
  name: string;
  cluster: KubeadmDocument | undefined;
  kubelet: Field | undefined;
  /** The kinds of its other documents. */
  skipped: string[];
  /** Of its InitConfiguration. */
  skippedPhases: string[];
}

export function readConfigFile(path: string): ConfigFile {
  const name = path === '-' ? STANDARD_INPUT : path;
  const text = path === '-' ? decode(readBytes({ path: name, isFound: false }), name) : readOwnFile(path);
  // The file is never written, so it need not keep its line ends.
  const source = ownSource(name, text.replace(/\r\n?/g, '\n'));
  const roots = parseDocuments(source)
    .map(rootOf)
    .filter(({ value }) => !isEmpty(value));
  const taken = roots.filter(isTaken);
  taken.forEach(refuseTemplate);
  taken.forEach(refuseRepeatedKey);
  refuseRepeatedKind(taken);
  if (taken.length === 0)
    throw new PatcherError(
      'usage',
      'it has no ClusterConfiguration and no KubeletConfiguration',
      "Start from the cluster's own: `kubectl -n kube-system get configmap kubeadm-config -o jsonpath='{.data.ClusterConfiguration}'`.",
      { file: source.name, line: 1 },
    );
  return {
    name: source.name,
    cluster: taken.map(kubeadmDocument).find(Boolean),
    kubelet: taken.find(isKubeletConfiguration),
    skippedPhases: skippedPhases([], source),
    skipped: [
      ...new Set(roots.flatMap((root) => (taken.includes(root) ? [] : (textOf(root, 'kind') ?? [])))),
    ],
  };
}

/** kubeadm would take the last one, and so every flag under the first would be removed. */
function refuseRepeatedKey({ document: { source, start, syntax } }: Field): void {
  const repeated = syntax.repeatedKey?.();
  if (!repeated) return;
  const message = `${repeated.key ?? ''} is given twice, and the first would be lost`;
  throw new PatcherError('syntax', message, 'Merge the two.', locate(source, start + repeated.start));
}

/** A slip in its kind or its API must not pass for another kind. */
function isTaken(root: Field): boolean {
  const missing = ['apiVersion', 'kind'].find((key) => !textOf(root, key));
  if (missing !== undefined) {
    const message = `kubeadm rejects a document without ${missing}`;
    throw new PatcherError('syntax', message, 'Add it.', locationOf(child(root, missing)));
  }
  const kind = textOf(root, 'kind');
  const document = kubeadmDocument(root);
  if (isKubeletConfiguration(root) || (document && kind === 'ClusterConfiguration')) return true;
  if (kind === 'ClusterConfiguration') throw unknown(root, 'apiVersion', [`${KUBEADM_GROUP}/v1beta4`]);
  if (kind === 'KubeletConfiguration') throw unknown(root, 'apiVersion', [KUBELET_API]);
  if (textOf(root, 'apiVersion') === KUBELET_API) throw unknown(root, 'kind', ['KubeletConfiguration']);
  return false;
}
