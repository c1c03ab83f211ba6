import { ApiError, caught, connect } from '../../cluster/api';
import { readKubeletVersions, readRollout, readServerVersion } from '../../cluster/fleet';
import type { KubeconfigChoice } from '../../cluster/kubeconfig';
import { readRepairLease } from '../../cluster/repair-lease';
import { readPublications } from '../../cluster/results';
import { PatcherError } from '../../errors';
import { findingFrom } from '../../finding';
import { versionOption } from '../../kubeadm/version';
import { reported, reportOf } from '../reporting';
import { summarize } from './summary';
import type { FleetReport } from './summary';

export interface StatusOptions extends Omit<KubeconfigChoice, 'server'> {
  /** A label selector for Nodes. */
  selector?: string | undefined;
  /** The version that the control plane will have next. */
  kubernetesVersion?: string | undefined;
}

/** Collects what the agents have published. Writes nothing. */
export async function fleetStatus(options: StatusOptions = {}): Promise<FleetReport> {
  versionOption(options.kubernetesVersion);
  const api = await connect(options).catch((error: unknown) => {
    throw new PatcherError('usage', caught(error).message, 'Check $KUBECONFIG, --kubeconfig and --context.');
  });
  const answers = await Promise.all([
    readKubeletVersions(api, options.selector),
    readPublications(api),
    readRollout(api),
    readRepairLease(api),
    readServerVersion(api),
  ]).catch(caught);
  if (!(answers instanceof ApiError)) {
    const [kubelets, publications, rollout, lease, server] = answers;
    const versions = { kubelets, server, target: options.kubernetesVersion ?? rollout?.target };
    return summarize({
      names: [...kubelets.keys()],
      publications,
      rollout,
      lease,
      versions,
      now: Date.now(),
    });
  }
  if (answers.status === 400 && options.selector !== undefined)
    throw new PatcherError('usage', answers.message, 'Write the selector as for `kubectl get nodes -l`.');
  const findings = [{ ...reported(findingFrom('cluster', answers)), nodes: [] }];
  return { ...reportOf({ findings }), findings, nodes: [], disagreements: [] };
}
