import { isSameData } from '../../data';
import { PatcherError } from '../../errors';
import { whyNoQuorum } from '../../host/etcd';
import { bytesOf } from '../../host/view';
import { ETCD } from '../../kubeadm/components';
import { flagOf, hostPathIn } from '../../node/component';
import { containerIn } from '../../node/pods/pod';
import { runningPodOf } from '../../node/snapshot';
import type { QuorumOptions } from '../options';
import { isKubeletRunning, whyPodUnhealthy } from './health-checks';
import type { Proposal } from './planned';

/** Throws if the plan restarts an etcd member that its cluster cannot spare. One that is down already is no loss. */
export async function checkQuorum(
  { before, after }: Proposal,
  { ignoreQuorum }: QuorumOptions,
): Promise<void> {
  const { host, node } = before;
  const pod = runningPodOf(before, ETCD);
  const etcd = containerIn(pod, ETCD);
  const isRestarted =
    host.kind === 'live' && !isSameData(pod?.field.value, runningPodOf(after, ETCD)?.field.value);
  if (ignoreQuorum || !pod || !etcd || !isRestarted || !isKubeletRunning()) return;
  if ((await whyPodUnhealthy(pod, node?.kubelet)) !== undefined) return;
  const file = (flag: string): Buffer | undefined => {
    const path = hostPathIn(etcd, flag)?.hostPath;
    return path === undefined ? undefined : bytesOf(host, path);
  };
  // kubeadm issues a member's certificate for use as a client too.
  const cause = await whyNoQuorum({
    url: flagOf(etcd, 'advertise-client-urls')?.value.split(',')[0] ?? 'http://127.0.0.1:2379',
    tls: { ca: file('trusted-ca-file'), cert: file('cert-file'), key: file('key-file') },
  });
  if (cause !== undefined)
    throw new PatcherError(
      'unhealthy',
      `restarting this etcd member could stop the cluster: ${cause}`,
      'Bring the other members back first. To accept an outage while it restarts, pass --ignore-quorum.',
    );
}
