import assert from 'node:assert/strict';
import { CONFIG, startApiServer, VERSION } from '../../../test/cluster/bed';
import { PATCHER, race, rowOf, timesAsLong } from '../measure.mjs';

export const title = 'Preflight with a cluster';

export async function run({ scratch, runs = 15 }) {
  const host = await startApiServer(VERSION, { usr: 'read-only' });
  try {
    await host.must(`kubeadm init phase control-plane all --config ${CONFIG.init}`);
    const [ours, kubectl] = await race(
      [
        {
          name: '`preflight`',
          command: [PATCHER, 'preflight'],
          status: 1,
          check: (output) => assert.match(output, /configmap\/kubeadm-config/),
        },
        {
          name: '`kubectl get`',
          command: 'kubectl get -n kube-system configmap kubeadm-config kubelet-config -o yaml'.split(' '),
          check: (output) => assert.match(output, /kind: ClusterConfiguration[^]*kind: KubeletConfiguration/),
        },
      ],
      { scratch, runs, host },
    );
    return {
      rows: [ours, kubectl].map(rowOf),
      targets: [timesAsLong('At most 5 times `kubectl get`', ours, kubectl, 5)],
    };
  } finally {
    await host.destroy();
  }
}
