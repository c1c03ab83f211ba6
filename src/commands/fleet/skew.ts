// Kubernetes' version skew policy: a kubelet is never newer than the API server, and at most three releases older.
import { parseVersion } from '../../kubeadm/version';
import { removedSettings } from '../../rules/removed-settings';
import type { ReportedFinding } from '../report';

// An older kubelet may be only two behind.
const FIRST_THREE_BEHIND = 25;

export interface Versions {
  /** By node. */
  kubelets: ReadonlyMap<string, string>;
  server: string | undefined;
  target: string | undefined;
}

/** Without a target, the next control plane is that of the newest kubeadm on any node. */
export function skewCheck(
  versions: Versions | undefined,
  kubeadms: readonly (string | undefined)[],
): (node: string) => ReportedFinding[] {
  const minorOf = (text: string | undefined): number => parseVersion(text, 'kubeadm')?.minor ?? 0;
  const server = minorOf(versions?.server);
  const next =
    minorOf(versions?.target) || kubeadms.reduce((most, each) => Math.max(most, minorOf(each)), server);
  return (node) => {
    const kubelet = minorOf(versions?.kubelets.get(node));
    const newest = kubelet + (kubelet >= FIRST_THREE_BEHIND ? 3 : 2);
    const outside =
      kubelet > 0 ? [server, next].find((each) => each > 0 && (each < kubelet || each > newest)) : undefined;
    if (outside === undefined) return [];
    return [
      {
        rule: removedSettings.name,
        severity: 'at-risk',
        message: `a kubelet of 1.${kubelet} ${outside === server ? 'is' : 'would be'} outside the skew policy of a control plane of 1.${outside}`,
        remedy:
          outside < kubelet
            ? 'Upgrade the control plane before any kubelet.'
            : `Upgrade it before the control plane passes 1.${newest}.`,
        location: null,
      },
    ];
  };
}
