// Before it upgrades etcd, kubeadm copies `dataDir` on the host, wherever the pod keeps its data.
import { textAt } from '../../data';
import { unlessFailed } from '../../errors';
import type { RuleFinding } from '../../finding';
import { cleanPath } from '../../host/files';
import { probe } from '../../host/view';
import { ETCD } from '../../kubeadm/components';
import { DEFAULT_DATA_DIR } from '../../kubeadm/values';
import { hostPathIn } from '../../node/component';
import { configIn } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { controlPlanesOf } from '../../settings/effects/control-planes';

/** A move that nothing stores yet is reported as drift. */
export function dataDirFinding(snapshot: Snapshot): RuleFinding | undefined {
  if (!snapshot.node) return undefined;
  const { running, next } = controlPlanesOf(snapshot);
  const [now, after] = [running.pods.get(ETCD), next.pods.get(ETCD)];
  if (typeof now !== 'object' || typeof after !== 'object') return undefined;
  const config = configIn(snapshot)?.inputs.cluster.field.value;
  const dataDir = textAt(config, 'etcd', 'local', 'dataDir') || DEFAULT_DATA_DIR;
  const used = hostPathIn(after, 'data-dir')?.hostPath;
  const real = (path: string): string =>
    unlessFailed(() => probe(snapshot.host, path).resolved) ?? cleanPath(path);
  if (used === undefined || real(used) === real(dataDir)) return undefined;
  return {
    severity: 'at-risk',
    message: `an upgrade will back up ${dataDir}, and etcd keeps its data in ${used}`,
    detail: 'kubeadm fails if that directory is missing, and otherwise has no backup of the data.',
    location: { file: now.field.document.source.name },
    remedy: `If every control plane keeps its data in ${used}, store that as etcd.local.dataDir. Otherwise bring this node's data back to ${dataDir}, or mount its disk there.`,
  };
}
