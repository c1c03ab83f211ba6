// A real component cannot be made to miss exactly one probe, so a small server stands in for it.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { yaml } from '../../src/formats/yaml';
import { readPod } from '../../src/node/pods/pod';
import { podCheck } from '../../src/change/carry-out/health-checks';
import { rootIn, sourceOf } from '../formats/editing';

test.each([
  [0, true],
  [2, true],
  [3, false],
])('a pod that fails %i probes before a change counts as healthy: %s', async (failures, wasHealthy) => {
  let probes = 0;
  const server = createServer((_, response) => response.writeHead(++probes > failures ? 200 : 500).end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const livenessProbe = { httpGet: { port: (server.address() as AddressInfo).port } };
  const manifest = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'probed' },
    spec: { hostNetwork: true, containers: [{ name: 'probed', livenessProbe }] },
  };
  const pod = readPod(rootIn(sourceOf(yaml, JSON.stringify(manifest))));

  const baseline = await podCheck(pod, undefined, pod).observe();

  server.close();
  expect(baseline.wasHealthy).toBe(wasHealthy);
});
