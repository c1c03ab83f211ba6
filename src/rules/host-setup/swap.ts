import type { RuleFinding } from '../../finding';
import { switchOf } from '../../node/kubelet';
import type { Snapshot } from '../../node/snapshot';
import { activeSwap, swapAtBoot, turnsSwapOff } from '../../node/swap';
import { inWords } from '../../words';
import { stopping } from '../rule';
import { nowOrNext } from './over-time';

const ALLOW = 'To keep swap, run `kubeadm-patcher set kubelet failSwapOn=false --restart`.';

export function swapFindings(snapshot: Snapshot): RuleFinding[] {
  const { host, node } = snapshot;
  return nowOrNext(snapshot, (kubelet) => {
    const { subject, isGenerated, service } = kubelet;
    if (switchOf(kubelet, 'fail-swap-on', 'failSwapOn') === false || turnsSwapOff(service.unit)) return [];
    const active = node?.isRunning ? activeSwap(host) : [];
    const now: RuleFinding = {
      ...stopping(kubelet),
      message: `${subject} ${isGenerated ? 'will' : 'does'} not start while swap is on`,
      detail: `In use: ${inWords(active)}.`,
      remedy: `Run \`swapoff -a\`. ${ALLOW}`,
    };
    return [
      ...(active.length > 0 ? [now] : []),
      ...swapAtBoot(host).map(({ device, location, remedy }): RuleFinding => ({
        severity: 'at-risk',
        message: `${subject} will not start after a reboot, which turns on swap by ${device}`,
        location,
        remedy: `${remedy} ${ALLOW}`,
      })),
    ];
  });
}
