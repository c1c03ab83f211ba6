// The control-plane pods that are down, and have said why.
import type { Finding } from '../finding';
import { fatalLineIn, isLasting } from '../host/fatal-line';
import { linesOf } from '../host/health';
import type { Snapshot } from '../model/snapshot';
import { isKubeletRunning, runsOf, whyPodUnhealthy } from './carry-out/health-checks';

export async function downFindings({ host, pods, node }: Snapshot): Promise<Finding[]> {
  if (host.kind !== 'live') return [];
  const findings = pods
    .filter(({ isControlPlane }) => isControlPlane)
    .map(async (pod): Promise<Finding[]> => {
      const runs = runsOf(pod, node?.kubelet);
      const latest = runs.at(-1);
      // The latest start of a crashing pod may not have got as far as its complaint.
      const run = runs.slice(-2).findLast((each) => {
        const line = each.uid === latest?.uid ? fatalLineIn(linesOf(each)) : undefined;
        return line !== undefined && (each === latest || isLasting(line));
      });
      const line = run && fatalLineIn(linesOf(run));
      if (!run || line === undefined || !isKubeletRunning() || !(await whyPodUnhealthy(pod, node?.kubelet)))
        return [];
      return [
        {
          rule: 'health',
          severity: isLasting(line) ? 'error' : 'warning',
          message: `${pod.name} is down: ${line}`,
          location: { file: run.log },
          remedy: isLasting(line)
            ? 'Correct what it names, with `kubeadm-patcher set` or `unset` if it is a flag.'
            : 'The kubelet will start it again. If it stays down, look at what it depends on.',
        },
      ];
    });
  return (await Promise.all(findings)).flat();
}
