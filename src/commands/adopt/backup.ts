// The node as it was before its last upgrade, from the copies that kubeadm keeps.
import { posix } from 'node:path';
import { PatcherError } from '../../errors';
import { yaml } from '../../formats/yaml';
import type { Host } from '../../host/host';
import { firstRoot, has, hostSource, namesIn } from '../../host/view';
import { CONTROL_PLANE } from '../../kubeadm/components';
import { KUBELET_CONFIG, KUBERNETES_DIR } from '../../kubeadm/paths';
import { readStaticPods } from '../../node/pods/static-pods';
import type { Snapshot } from '../../node/snapshot';

const BACKUPS = `${KUBERNETES_DIR}/tmp`;

export interface Backup {
  manifests: string | undefined;
  kubeletConfig: string | undefined;
  /** The earlier backups of the manifests. */
  older: string[];
}

/** kubeadm names a kubelet's backup at random, so only its time tells which is the latest. */
export function findBackup(host: Host, named: string | true, modifiedAt: (path: string) => number): Backup {
  const backups = (prefix: string): string[] =>
    namesIn(host, BACKUPS)
      .filter((name) => name.startsWith(prefix))
      .map((name) => posix.join(BACKUPS, name))
      .filter((path) => namesIn(host, path).length > 0);
  const older = named === true ? backups('kubeadm-backup-manifests-') : [named];
  const manifests = older.pop();
  const kubelet =
    named === true
      ? backups('kubeadm-kubelet-config')
          .sort((a, b) => modifiedAt(a) - modifiedAt(b))
          .at(-1)
      : named;
  const kubeletConfig = kubelet && posix.join(kubelet, 'config.yaml');
  const hasKubelet = kubeletConfig !== undefined && has(host, kubeletConfig);
  if (hasKubelet || CONTROL_PLANE.some((name) => manifests && has(host, `${manifests}/${name}.yaml`)))
    return { manifests, kubeletConfig: hasKubelet ? kubeletConfig : undefined, older };
  const remedy =
    "Give --from-backup a directory that holds the old manifests, or the kubelet's old config.yaml.";
  throw new PatcherError('usage', 'there is no backup here', remedy, {
    file: named === true ? BACKUPS : named,
  });
}

/** What the backup lacks, kubeadm did not replace. It is left out. */
export function asInBackup(snapshot: Snapshot, { manifests, kubeletConfig }: Backup): Snapshot {
  const { host, node } = snapshot;
  const { pods: staticPods, failures } = readStaticPods(host, manifests ?? '');
  const config =
    kubeletConfig === undefined
      ? undefined
      : firstRoot({ ...hostSource(host, kubeletConfig, yaml), name: KUBELET_CONFIG });
  return {
    ...snapshot,
    pods: staticPods.map(({ original }) => original.pod),
    failures,
    ...(node && { node: { ...node, staticPods, kubelet: node.kubelet && { ...node.kubelet, config } } }),
  };
}
