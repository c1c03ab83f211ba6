// Keeps one version of a static pod running.
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Container } from '@kubernetes/client-node';
import { runContainer } from './container';
import { send } from './http';
import { logError } from './log';
import type { StaticPod } from './manifests';
import { removeEmptyDirs, setUpVolumes } from './volumes';

// Far shorter than the kubelet's, but a program that keeps crashing must leave the processors to the others.
const BACK_OFF = [500, 1000, 2000, 4000];

async function passesProbe({ readinessProbe, livenessProbe, ports }: V1Container): Promise<boolean> {
  const probe = (readinessProbe ?? livenessProbe)?.httpGet;
  if (!probe) return true;
  const { scheme = 'HTTP', host = '127.0.0.1', path = '/' } = probe;
  const port = ports?.find(({ name }) => name === probe.port)?.containerPort ?? probe.port;
  const reply = await send(`${scheme}://${host}:${port}${path}`, { rejectUnauthorized: false }).catch(
    () => {},
  );
  return reply !== undefined && reply.status < 400;
}

export class PodWorker {
  failures = 0;
  /** Of its latest container. */
  startedAt = new Date();
  readonly running = new Set<V1Container>();
  private readonly stopping = new AbortController();
  private readonly ended: Promise<unknown>;

  constructor(readonly pod: StaticPod) {
    this.ended = Promise.all(pod.manifest.spec.containers.map((container) => this.keepRunning(container)));
  }

  async isReady(): Promise<boolean> {
    const { containers } = this.pod.manifest.spec;
    const answers = containers.map((container) => this.running.has(container) && passesProbe(container));
    return (await Promise.all(answers)).every(Boolean);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.ended;
    removeEmptyDirs(this.pod);
  }

  private async keepRunning(container: V1Container): Promise<void> {
    const { pod } = this;
    const { signal } = this.stopping;
    for (let attempt = 0; !signal.aborted; attempt++) {
      try {
        const volumes = setUpVolumes(pod);
        this.running.add(container);
        this.startedAt = new Date();
        await runContainer(pod, container, volumes, signal);
      } catch (error) {
        logError('Error syncing pod, skipping', error, {
          pod: `${pod.namespace}/${pod.name}`,
          podUID: pod.uid,
        });
      }
      this.running.delete(container);
      this.failures++;
      await sleep(BACK_OFF[attempt] ?? BACK_OFF.at(-1), undefined, { signal }).catch(() => {});
    }
  }
}
