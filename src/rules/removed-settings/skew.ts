// The kubelets that the control plane does not support, now or after the next upgrade.
import { groups } from 'd3-array';
import type { RuleFinding } from '../../finding';
import { skewOf } from '../../kubeadm/skew';
import { parseVersion } from '../../kubeadm/version';
import { clusterRelease } from '../../node/releases';
import { hasControlPlane, ownNodeOf } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { inWords } from '../../words';

const MOST_NAMED = 5;

export function skewFindings(snapshot: Snapshot): RuleFinding[] {
  const { host, node, cluster, version } = snapshot;
  const server = clusterRelease(snapshot);
  // `fleet status` compares every node itself, so its agents do not.
  if (server === undefined || (node?.isRunning && host.kind !== 'live')) return [];
  const isControlPlane = hasControlPlane(snapshot);
  const nodes = isControlPlane ? (cluster?.nodes ?? []) : [ownNodeOf(snapshot) ?? []].flat();
  const isUpgrade = isControlPlane && (version?.minor ?? 0) > server;
  return groups(nodes, ({ kubeletVersion }) => parseVersion(kubeletVersion, 'image tag')?.minor).flatMap(
    ([kubelet, members]): RuleFinding[] => {
      if (kubelet === undefined) return [];
      const now = skewOf(kubelet, server, true);
      // The kubelets are upgraded between two steps, so only the first step is judged.
      const skew = now ?? (isUpgrade ? skewOf(kubelet, server + 1, false) : undefined);
      const names = members.slice(0, MOST_NAMED).map(({ name }) => name);
      const more = members.length > MOST_NAMED ? [`${members.length - MOST_NAMED} more`] : [];
      const due = now ? undefined : { release: server + 1, setting: `kubelet ${kubelet}` };
      const detail = `It runs on ${inWords([...names, ...more])}.`;
      return skew
        ? [{ severity: 'at-risk', ...skew, detail, due, isCuredByUpgrade: kubelet > server || !isUpgrade }]
        : [];
    },
  );
}
