// Each node's kubelet, against the control plane that runs and the next one.
import { skewOf } from '../../kubeadm/skew';
import { parseVersion } from '../../kubeadm/version';
import { removedSettings } from '../../rules/removed-settings';
import type { ReportedFinding } from '../report';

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
    const skew = [server, next]
      .map((each) => (kubelet > 0 && each > 0 ? skewOf(kubelet, each, each === server) : undefined))
      .find(Boolean);
    return skew ? [{ rule: removedSettings.name, severity: 'at-risk', ...skew, location: null }] : [];
  };
}
