import assert from 'node:assert/strict';
import { manifestOf, startControlPlane } from '../../../test/cluster/adopt-node';
import { PATCHER, race, rowOf, timesAsLong } from '../measure.mjs';

export const title = 'Adopt on a node with 50 edits';

const SHARED_FLAGS = ['--v=3', '--profiling=false', '--tls-min-version=VersionTLS13'];
const FLAGS = {
  etcd: ['--heartbeat-interval=250', '--election-timeout=2500', '--quota-backend-bytes=8589934592'],
  'kube-apiserver': SHARED_FLAGS,
  'kube-controller-manager': SHARED_FLAGS,
  'kube-scheduler': SHARED_FLAGS,
};
const KUBELET_FIELDS = {
  maxPods: 250,
  podPidsLimit: 4096,
  containerLogMaxSize: '50Mi',
  containerLogMaxFiles: 3,
  imageGCHighThresholdPercent: 90,
  imageGCLowThresholdPercent: 70,
  kubeAPIQPS: 100,
  kubeAPIBurst: 200,
  serializeImagePulls: false,
  serverTLSBootstrap: true,
};
// A sandbox keeps its files in memory.
const OPTIONS = ['--ignore=volatile-state', '--output=json'];

/** Ten in each pod, and ten in the kubelet's config. */
async function makeEdits(node) {
  for (const [name, flags] of Object.entries(FLAGS)) {
    await node.edit(manifestOf(name), ({ metadata, spec }) => {
      const [container] = spec.containers;
      container.command.push(...flags);
      container.env = [
        { name: 'GOGC', value: '50' },
        { name: 'TZ', value: 'UTC' },
      ];
      container.volumeMounts.push({ name: 'logs', mountPath: '/var/log/own' });
      spec.volumes.push({ name: 'logs', hostPath: { path: '/var/log/own', type: 'DirectoryOrCreate' } });
      container.resources.requests.cpu = '500m';
      container.resources.limits = { memory: '4Gi' };
      container.livenessProbe.failureThreshold = 16;
      metadata.labels.team = 'infra';
    });
  }
  await node.edit('/var/lib/kubelet/config.yaml', (config) => Object.assign(config, KUBELET_FIELDS));
}

function checkAdopted(output) {
  const { adopted, notChecked } = JSON.parse(output);
  assert.equal(adopted.filter(({ storedIn }) => storedIn !== null).length, 50);
  assert.doesNotMatch(notChecked.join(), /dry run/);
}

export async function run({ scratch, runs = 15 }) {
  const node = await startControlPlane();
  try {
    await makeEdits(node);
    // The rollback gives each round the same edits to store.
    const [preflight, adopt] = await race(
      [
        {
          name: '`preflight`',
          command: [PATCHER, 'preflight', ...OPTIONS],
          status: 3,
          check: (output) => assert.match(output, /drift of the node/),
        },
        { name: '`adopt`', command: [PATCHER, 'adopt', ...OPTIONS], check: checkAdopted },
        { name: '`rollback`', command: [PATCHER, 'rollback'] },
      ],
      { scratch, runs, host: node.api },
    );
    return {
      rows: [adopt, preflight].map(rowOf),
      targets: [timesAsLong('At most 3 times `preflight`', adopt, preflight, 3)],
    };
  } finally {
    await node.api.destroy();
  }
}
