// The control-plane pods that are down or unwell, by their own account.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Finding } from '../../finding';
import { fatalLineIn, isLasting } from '../../host/fatal-line';
import { askProbe, linesOf } from '../../host/health';
import type { Kubelet } from '../../node/kubelet';
import { healthOf } from '../../node/pods/health';
import type { Pod } from '../../node/pods/pod';
import { runsOf } from '../../node/pods/runs';
import type { Snapshot } from '../../node/snapshot';
import { isKubeletRunning, PROBE_FAILURES, whyPodUnhealthy } from '../../change/carry-out/health-checks';

// A restart of etcd fails the API server's checks for a moment.
const BETWEEN_PROBES = 2_000;
// As in kubeadm's probes. A check that fails often does so by a timeout of its own.
const PROBE_TIMEOUT = 15_000;

export interface Health {
  findings: Finding[];
  notChecked: string[];
}

/** Without `probesAll`, only a pod with a fatal error in its log is asked: after a change, the others may be settling. */
export async function healthOfPods({ host, pods, node }: Snapshot, probesAll: boolean): Promise<Health> {
  if (host.kind !== 'live') return healthFrom([]);
  const isProbed = probesAll && isKubeletRunning();
  const results = await Promise.all(
    pods
      .filter(({ isControlPlane }) => isControlPlane)
      .map(
        async (pod) =>
          (await crashOf(pod, node?.kubelet)) ?? (isProbed ? failingProbeOf(pod, node?.kubelet) : undefined),
      ),
  );
  return healthFrom(results);
}

/** A text names what could not be checked. */
export function healthFrom(results: readonly (Finding | string | undefined)[]): Health {
  return {
    findings: results.filter((result) => typeof result === 'object'),
    notChecked: results.filter((result) => typeof result === 'string'),
  };
}

async function crashOf(pod: Pod, kubelet: Kubelet | undefined): Promise<Finding | undefined> {
  const runs = runsOf(pod, kubelet);
  const latest = runs.at(-1);
  // The latest start of a crashing pod may not have got as far as its complaint.
  const run = runs.slice(-2).findLast((each) => {
    const line = each.uid === latest?.uid ? fatalLineIn(linesOf(each)) : undefined;
    return line !== undefined && (each === latest || isLasting(line));
  });
  const line = run && fatalLineIn(linesOf(run));
  if (!run || line === undefined || !isKubeletRunning() || !(await whyPodUnhealthy(pod, kubelet)))
    return undefined;
  return {
    rule: 'health',
    component: pod.name,
    severity: isLasting(line) ? 'error' : 'warning',
    message: `${pod.name} is down: ${line}`,
    location: { file: run.log },
    remedy: isLasting(line)
      ? 'Correct what it names, with `kubeadm-patcher set` or `unset` if it is a flag.'
      : 'The kubelet will start it again. If it stays down, look at what it depends on.',
  };
}

/** A pod that does not answer may be starting, so that is only named as not checked. */
async function failingProbeOf(pod: Pod, kubelet: Kubelet | undefined): Promise<Finding | string | undefined> {
  const { url } = healthOf(pod);
  const run = runsOf(pod, kubelet).at(-1);
  if (url === undefined || !run) return undefined;
  for (let failures = 1; ; failures++) {
    const { cause, status } = await askProbe(url, PROBE_TIMEOUT);
    if (cause === undefined) return undefined;
    if (status === undefined) return `the health of ${pod.name} (${cause})`;
    if (failures === PROBE_FAILURES)
      return {
        rule: 'health',
        severity: 'error',
        message: `${pod.name} fails its probe: ${cause}`,
        location: { file: run.log },
        remedy: `If it has just started, wait. Otherwise its log and \`curl -k ${url}\` say why.`,
      };
    await sleep(BETWEEN_PROBES);
  }
}
