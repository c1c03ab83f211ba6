// Standing by while kubeadm runs, and fixing only what keeps it waiting.
import { isKubeletRunning, whyNotRestart } from '../../change/carry-out/health-checks';
import { runsOf } from '../../node/pods/runs';
import { inspect } from '../../change/inspection';
import { waitPolicyOf } from '../../change/options';
import { emptyPlan } from '../../change/plan';
import { secondsSince } from '../../change/progress';
import { attempt, PatcherError } from '../../errors';
import { openHost } from '../../host/open';
import { PathWatch } from '../../host/path-watch';
import { systemctl } from '../../host/services';
import { KUBELET_CONFIG, KUBELET_UNIT, MANIFESTS_DIR } from '../../kubeadm/paths';
import { kubeadmOutputOf } from '../../node/read-node';
import type { KubeadmRun } from '../../node/running-kubeadm';
import type { Report } from '../report';
import { combine, reportOf } from '../reporting';
import { repairOnce } from './once';
import type { RepairOptions } from './once';

// For what has no event: the end of a kubeadm that is not our child, the nudge, and a mount over the files.
const TICK = 500;
const POD_START = 6_000;

/** Returns when kubeadm has ended, or `limit` milliseconds have passed. It looks at least once. */
export async function watchKubeadm(
  run: KubeadmRun,
  options: RepairOptions,
  command: string,
  limit = Infinity,
): Promise<Report> {
  const { onProgress } = waitPolicyOf(options);
  const start = performance.now();
  let report = reportOf({});
  let seen: string | undefined;
  let nudge: (() => boolean) | undefined;
  const look = async (): Promise<void> => {
    const output = kubeadmOutputOf(openHost({}));
    if (output !== seen && run.verb !== 'reset') {
      seen = output;
      const context = {
        command,
        scope: 'blocking',
        isLocalOnly: true,
        givenConfig: run.config,
        continues: report.transaction,
      } as const;
      const step = await repairOnce(options, context).catch((error: unknown) => {
        // kubeadm goes on regardless. The repair that follows it will meet the same error, and report it.
        if (!(error instanceof PatcherError)) throw error;
        onProgress({ message: `cannot fix yet: ${error.message}` });
        return reportOf({});
      });
      for (const { message } of step.mended) onProgress({ message: `fixed: ${message}` });
      if (step.mended.length > 0 && options.restart && run.verb !== 'upgrade')
        nudge = await nudgeFor(step, options);
      report = combine(report, step);
    }
    if (nudge?.()) nudge = undefined;
    if (limit < Infinity)
      onProgress({
        message: 'waiting for kubeadm to finish',
        seconds: secondsSince(start),
        limit: Math.ceil(limit / 1000),
      });
  };
  const timeLeft = (): number => Math.max(0, limit - (performance.now() - start));
  do {
    // Made before the files are read, so that no change falls between the two.
    const watch = new PathWatch([MANIFESTS_DIR, KUBELET_CONFIG]);
    try {
      await look();
      await Promise.race([watch.changed(Math.min(TICK, timeLeft())), ...(run.ended ? [run.ended] : [])]);
    } finally {
      watch.close();
    }
  } while (run.isRunning() && timeLeft() > 0);
  return report;
}

/**
 * A kubelet that read the broken manifest before it had reached the API server takes two minutes to let go of
 * it, and a restart takes three seconds. The returned function does that if need be, and says when it is done.
 */
async function nudgeFor({ changes }: Report, options: RepairOptions): Promise<() => boolean> {
  const { node } = (await inspect(options, { isLocalOnly: true })).snapshot(emptyPlan);
  const pods = (node?.staticPods ?? [])
    .filter(({ original }) => changes.some(({ target }) => target === original.path))
    .map(({ original }) => original.pod);
  const fixedAt = Date.now() - 1_000;
  let waitingSince = performance.now();
  return () => {
    if (pods.every((pod) => runsOf(pod, node?.kubelet).some(({ started }) => started > fixedAt))) return true;
    if (!isKubeletRunning()) waitingSince = performance.now();
    if (performance.now() - waitingSince < POD_START) return false;
    if (whyNotRestart(KUBELET_UNIT, node?.kubelet) === undefined) {
      waitPolicyOf(options).onProgress({
        message: 'restarting the kubelet, which is still holding on to the broken pod',
      });
      attempt(() => {
        systemctl('try-restart', KUBELET_UNIT);
      });
    }
    return true;
  };
}
