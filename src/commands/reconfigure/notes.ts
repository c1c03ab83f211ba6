import { KUBELET } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import type { Peer } from '../../node/peers';

const MOST_NAMED = 5;

/** What is left to do, once these components have new stored settings. */
export function notesOnPeers(changed: readonly ComponentName[], peers: readonly Peer[]): string[] {
  const hasKubelet = changed.includes(KUBELET);
  const others = changed.length > 0 ? peers.filter(({ isControlPlane }) => isControlPlane || hasKubelet) : [];
  const named = [
    ...others.slice(0, MOST_NAMED).map((peer) => peer.name),
    ...(others.length > MOST_NAMED ? ['the other nodes'] : []),
  ];
  const words = [...(changed.length === 1 ? changed : []), ...(hasKubelet ? ['--restart'] : [])];
  const command = ['kubeadm-patcher apply', ...words].join(' ');
  const pace = others.length > 1 ? ', one at a time' : '';
  return others.length > 0 ? [`Run \`${command}\` on ${named.join(', ')}${pace}.`] : [];
}
