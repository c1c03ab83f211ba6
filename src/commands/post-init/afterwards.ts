import { waitFor } from '../../change/health-check';
import { emptyPlan } from '../../change/plan';
import type { Api } from '../../cluster/api';
import type { Kubelet } from '../../node/kubelet';
import type { Pod } from '../../node/pods/pod';
import { inspect } from '../../change/inspection';
import { isKubeletRunning, whyPodUnhealthy } from '../../change/carry-out/health-checks';
import { waitPolicyOf } from '../../change/options';
import type { Report, ReportedFinding } from '../report';
import { withFindings } from '../reporting';
import type { PostInitOptions } from './options';

/** Waits for the control plane, and says so if init has left the cluster half made. */
export async function afterwards(options: PostInitOptions, report: Report): Promise<Report> {
  if (options.root !== undefined) return report;
  const { hasFailed, pods, kubelet } = await stateOfInit(options);
  const findings = report.findings.filter(({ rule }) => !hasFailed || rule !== 'cluster');
  const isAwaited = options.wait !== false && isKubeletRunning() && report.status !== 'error';
  for (const pod of isAwaited ? pods : []) {
    const cause = await waitFor(pod.name, () => whyPodUnhealthy(pod, kubelet), waitPolicyOf(options));
    if (cause === undefined) continue;
    findings.push(finding('health', `${pod.name} is not healthy: ${cause}`, 'Read `journalctl -u kubelet`.'));
    break;
  }
  const remedy =
    'Finish it without a reset: `kubeadm-patcher post-init --config FILE --resume`, or `--resume -- kubeadm init FLAGS`.';
  if (hasFailed)
    findings.push(
      finding(
        'kubeadm',
        '`kubeadm init` did not finish: it has stored no configuration in the cluster',
        remedy,
      ),
    );
  return withFindings(report, findings);
}

function finding(rule: string, message: string, remedy: string): ReportedFinding {
  return { rule, severity: 'error', message, remedy, location: null };
}

interface InitState {
  hasFailed: boolean;
  /** Both ConfigMaps are there. */
  hasUploaded: boolean;
  api: Api | undefined;
  pods: Pod[];
  kubelet: Kubelet | undefined;
}

export async function stateOfInit(options: PostInitOptions): Promise<InitState> {
  const inspection = await inspect(options);
  const { pods, node } = inspection.snapshot(emptyPlan);
  const { cluster } = inspection;
  const controlPlane = pods.filter(({ isControlPlane }) => isControlPlane);
  const isUnstored = cluster?.kubeadm === undefined && cluster?.failures[0]?.status === 404;
  return {
    hasFailed: controlPlane.length > 0 && isUnstored,
    hasUploaded: cluster?.kubeadm !== undefined && cluster.failures.every(({ status }) => status !== 404),
    api: cluster?.api,
    pods: controlPlane,
    kubelet: node?.kubelet,
  };
}
