import type { RuleFinding } from '../../finding';
import type { Kubelet } from '../../node/kubelet';
import type { Snapshot } from '../../node/snapshot';
import { kubeletsOverTime } from '../../settings/drift/next-kubelet';

/** Those of the node's kubelet; or, if it has none, those that come with the config that kubeadm will write. */
export function nowOrNext(snapshot: Snapshot, check: (kubelet: Kubelet) => RuleFinding[]): RuleFinding[] {
  for (const kubelet of kubeletsOverTime(snapshot)) {
    const findings = check(kubelet);
    if (findings.length > 0) return findings;
  }
  return [];
}
