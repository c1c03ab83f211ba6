// The API server is real. The nodes are only Node objects, and their results are published on their behalf.
import assert from 'node:assert/strict';
import { createHash, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { connect } from '../../../src/cluster/api';
import { publish } from '../../../src/cluster/results';
import { examine } from '../../../src/commands/fleet/examine';
import { encodeResult } from '../../../src/commands/fleet/result';
import { CHECKOUT, startApiServer } from '../../../test/cluster/bed';
import { memoryUnder, PATCHER, race, rowOf, timesAsLong } from '../measure.mjs';

export const title = 'The status of 5,000 simulated nodes';

const NODES = 5_000;
const WRITERS = 16;
const HOUR = 3_600_000;

/** With what a kubelet reports of a node that holds ten images. */
function nodeNamed(name) {
  const resources = { cpu: '8', memory: '32Gi', 'ephemeral-storage': '100Gi', pods: '110' };
  const digest = (index) => createHash('sha256').update(String(index)).digest('hex');
  const labels = {
    'kubernetes.io/hostname': name,
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': 'amd64',
  };
  const status = {
    capacity: resources,
    allocatable: resources,
    addresses: [{ type: 'Hostname', address: name }],
    conditions: ['MemoryPressure', 'DiskPressure', 'PIDPressure', 'Ready'].map((type) => ({
      type,
      status: type === 'Ready' ? 'True' : 'False',
      lastHeartbeatTime: new Date().toISOString(),
      lastTransitionTime: new Date().toISOString(),
    })),
    nodeInfo: { kubeletVersion: 'v1.34.3', osImage: 'Fedora CoreOS 42', machineID: randomUUID() },
    images: Array.from({ length: 10 }, (_, index) => ({
      names: [`example.test/app-${index}@sha256:${digest(index)}`, `example.test/app-${index}:1`],
      sizeBytes: 50_000_000,
    })),
  };
  return { apiVersion: 'v1', kind: 'Node', metadata: { name, labels }, status };
}

/** Runs beside the API server. Every node has the findings of the sample node. */
export async function populate(root, scratch) {
  const api = await connect({ kubeconfig: '/etc/kubernetes/super-admin.conf' });
  const text = encodeResult((await examine(root, scratch, {})).result);
  const names = Array.from({ length: NODES }, (_, index) => `node-${index}`).values();
  const write = async () => {
    for (const node of names) {
      await api.call({ method: 'POST', path: '/api/v1/nodes', body: nodeNamed(node), deadline: HOUR });
      await publish(api, { node, pod: `agent-${node}`, podUid: randomUUID() }, text, HOUR);
    }
  };
  await Promise.all(Array.from({ length: WRITERS }, write));
}

export async function run({ scratch, runs = 5 }) {
  const host = await startApiServer();
  try {
    await host.must(`kubectl delete node node1
      kubeadm-patcher fleet manifest --image example.test/kubeadm-patcher | kubectl apply -f -
      cp -r ${join(CHECKOUT, 'fixtures/coreos-node')} /run/sample
      install -D /run/sample/mountinfo /run/sample/root/proc/1/mountinfo`);
    await host.must([
      process.execPath,
      '-e',
      `require(process.argv[1]).populate('/run/sample/root', '/run')`,
      __filename,
    ]);
    const [ours, kubectl] = await race(
      [
        {
          name: '`fleet status -o json`',
          command: [PATCHER, 'fleet', 'status', '-o', 'json'],
          status: 1,
          check: (output) =>
            assert.equal(JSON.parse(output).nodes.filter(({ status }) => status === 'error').length, NODES),
        },
        {
          name: '`kubectl get nodes -o json`',
          command: ['kubectl', 'get', 'nodes', '-o', 'json'],
          check: (output) => assert.equal(JSON.parse(output).items.length, NODES),
        },
      ],
      { scratch, runs, host },
    );
    return {
      rows: [ours, kubectl].map(rowOf),
      targets: [
        timesAsLong('No longer than `kubectl get nodes`', ours, kubectl, 1),
        memoryUnder('Under 300 MB', ours, 300),
      ],
    };
  } finally {
    await host.destroy();
  }
}
