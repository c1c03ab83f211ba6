import { unlessFailed } from '../../errors';
import { KUBELET } from '../../kubeadm/components';
import { KUBELET_CONFIG } from '../../kubeadm/paths';
import { perObject } from '../../memo';
import { flagOf } from '../../node/component';
import { generate } from '../../node/generate';
import type { Kubelet } from '../../node/kubelet';
import { configIn } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';

/** The node's kubelet as it is configured now, and then with the config that kubeadm will write for it. */
export const kubeletsOverTime = perObject((snapshot: Snapshot): Kubelet[] => {
  const { kubelet, patches } = snapshot.node ?? {};
  if (!kubelet) return [];
  const inputs = configIn(snapshot)?.inputs;
  const isWritten = inputs?.kubelet && flagOf(kubelet, 'config')?.value === KUBELET_CONFIG;
  const generated =
    isWritten &&
    unlessFailed(() =>
      generate(KUBELET, { ...inputs, patches: patches?.all ?? [], instance: kubelet.instanceConfig }),
    );
  const next = generated && {
    ...kubelet,
    subject: 'the kubelet that kubeadm will set up',
    isGenerated: true,
    config: generated.config,
    sharedConfig: inputs.kubelet,
  };
  return [...(kubelet.isConfigured ? [kubelet] : []), ...(next ? [next] : [])];
});
