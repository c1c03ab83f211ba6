// A stand-in for the kubelet, which runs static pods and no others. Usage: kubelet VERSION
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { bootstrap } from './api';
import { logError } from './log';
import { readStaticPods, type StaticPod } from './manifests';
import { deleteMirrorPod, publishMirrorPod, type Phase } from './mirror-pods';
import { reportNode } from './node-status';
import { HEALTHZ_PORT, type PodState } from './paths';
import { PodWorker } from './pod-worker';

// Well within the time after which the controller manager takes a node for lost.
const HEARTBEAT = 15_000;
const BETWEEN_PROBES = 3_000;

const [version = ''] = process.argv.slice(2);
const workers = new Map<string, PodWorker>();
const mirrored = new Map<string, { worker: PodWorker; phase: Phase; at: number }>();
let node = { uid: '', at: 0 };

async function syncPods(): Promise<void> {
  const wanted = readStaticPods();
  for (const [name, worker] of workers) {
    if (wanted.get(name)?.uid === worker.pod.uid) continue;
    workers.delete(name);
    await worker.stop();
  }
  for (const [name, pod] of wanted) if (!workers.has(name)) workers.set(name, new PodWorker(pod));
}

async function syncMirrorPod(worker: PodWorker): Promise<void> {
  const { pod } = worker;
  const last = mirrored.get(pod.name);
  const isCurrent = last?.worker === worker;
  if (isCurrent && last.phase === 'ready' && Date.now() - last.at < BETWEEN_PROBES) return;
  const phase = (await worker.isReady()) ? 'ready' : worker.running.size > 0 ? 'running' : 'pending';
  if (!isCurrent || last.phase !== phase) await publishMirrorPod(worker, phase, node.uid);
  mirrored.set(pod.name, { worker, phase, at: Date.now() });
}

async function syncApi(): Promise<void> {
  bootstrap();
  if (Date.now() - node.at > HEARTBEAT) {
    node = { uid: await reportNode(version), at: Date.now() };
    // Someone may have deleted a mirror pod.
    for (const [name, { worker, phase }] of mirrored)
      if (workers.get(name) === worker) await publishMirrorPod(worker, phase, node.uid);
  }
  for (const [name, { worker }] of mirrored) {
    if (workers.has(name)) continue;
    await deleteMirrorPod(worker.pod);
    mirrored.delete(name);
  }
  // One that the API refuses must not hold up the others.
  const results = await Promise.allSettled([...workers.values()].map(syncMirrorPod));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}

async function stateOf(pod: StaticPod): Promise<PodState> {
  const worker = [workers.get(pod.name)].find((each) => each?.pod.uid === pod.uid);
  const isReady = (await worker?.isReady()) ?? false;
  const mirror = mirrored.get(pod.name);
  return {
    name: pod.manifest.metadata?.name ?? '',
    isReady,
    isMirrored: mirror !== undefined && mirror.worker === worker && (mirror.phase === 'ready') === isReady,
    failures: worker?.failures ?? 0,
  };
}

async function repeat(action: () => Promise<void>, interval: number, onError: (error: unknown) => void) {
  for (;;) {
    await action().catch(onError);
    await sleep(interval);
  }
}

async function main(): Promise<void> {
  // The kubelet exits until kubeadm has written this.
  while (!existsSync('/var/lib/kubelet/config.yaml')) await sleep(100);
  createServer(async ({ url }, reply) => {
    if (url !== '/pods') reply.end('ok');
    else reply.end(JSON.stringify(await Promise.all([...readStaticPods().values()].map(stateOf))));
  }).listen(HEALTHZ_PORT, '127.0.0.1');
  void repeat(syncPods, 100, (error) => logError('Unable to sync the static pods', error));
  // Not as an error of any pod, which would be taken for the reason that it is down.
  void repeat(syncApi, 300, (error) => console.error(String(error)));
}

void main();
