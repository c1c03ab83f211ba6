// Prove first, then share: nothing is stored until it has worked on this node.
import { caught } from '../../cluster/api';
import { readStored } from '../../cluster/config-maps';
import { PatcherError } from '../../errors';
import { KUBELET } from '../../kubeadm/components';
import { KUBELET_UNIT } from '../../kubeadm/paths';
import { waitFor } from '../health-check';
import { waitPolicyOf } from '../options';
import type { ChangeOptions } from '../options';
import { updateRecords } from '../record';
import type { Transaction } from '../transaction';
import { isKubeletRunning, serviceCheck, whyPodUnhealthy } from './health-checks';
import type { Planned } from './planned';

/** A component can pass its probes and still have shut everyone out. */
export async function awaitCluster(
  { inspection: { cluster } }: Planned,
  options: ChangeOptions,
): Promise<void> {
  const { api, kubeadm } = cluster ?? {};
  if (!api || !kubeadm) return;
  const whyNot = (): Promise<string | undefined> =>
    readStored(api, kubeadm.name, [kubeadm.key]).then(
      () => undefined,
      (error: unknown) => caught(error).message,
    );
  const cause = (await whyNot()) && (await waitFor('the cluster', whyNot, waitPolicyOf(options)));
  if (cause)
    throw new PatcherError(
      'unhealthy',
      `the cluster does not answer with the change: ${cause}`,
      'If it only needs more time, raise --timeout.',
    );
}

export async function store(
  transaction: Transaction,
  { inspection, before, stored, proofs = [] }: Planned,
  options: ChangeOptions,
): Promise<void> {
  const changes = [...stored.changes.values()];
  // The node may have had the setting before this run, and be down because of it.
  const isWatched = changes.length > 0 && inspection.host.kind === 'live' && isKubeletRunning();
  for (const pod of before.pods.filter(({ name }) => isWatched && proofs.includes(name))) {
    const whyNot = (): Promise<string | undefined> => whyPodUnhealthy(pod, before.node?.kubelet);
    const cause = (await whyNot()) && (await waitFor(pod.name, whyNot, waitPolicyOf(options)));
    if (cause)
      throw new PatcherError(
        'unhealthy',
        `${pod.name} is not healthy, so the setting is not stored: ${cause}`,
        '`kubeadm-patcher preflight` may say why.',
      );
  }
  if (isWatched && proofs.includes(KUBELET) && !transaction.restarted.includes(KUBELET_UNIT)) {
    const check = serviceCheck(KUBELET_UNIT, before.node?.kubelet, []);
    await transaction.carryOut([{ changes: [], restart: KUBELET_UNIT, check }], [], undefined);
  }
  if (transaction.stillUnhealthy.length > 0) return;
  // First, so that the old values are on record even if this run ends half-way.
  if (changes.some((change) => change.kind === 'write' && change.home.kind === 'configmap'))
    await updateRecords(inspection, before);
  await transaction.store(changes, inspection.cluster?.api);
}
