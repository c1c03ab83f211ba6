// Evidence that a static pod or a service runs, all of it local: the API may be down because of the very problem.
import {
  closeSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  statSync,
} from 'node:fs';
import type { RequestOptions } from 'node:https';
import { basename, dirname, join } from 'node:path';
import { causeOf } from '../errors';
import { request } from '../http';

const DEADLINE = 2_000;
// Enough for a program that prints its whole usage after its complaint.
const LOG_TAIL = 128 * 1024;

/** Like the kubelet's probes, this does not verify the certificate. A new connection reaches the new process. */
export function getLocally(
  url: string,
  options: RequestOptions = {},
  deadline = DEADLINE,
): ReturnType<typeof request> {
  return request(new URL(url), { ...options, agent: false, rejectUnauthorized: false }, deadline);
}

export interface ProbeResult {
  /** Nothing if it is healthy. */
  cause: string | undefined;
  status?: number;
}

export async function askProbe(url: string, deadline?: number): Promise<ProbeResult> {
  try {
    const { status } = await getLocally(url, {}, deadline);
    return { status, cause: status >= 200 && status < 400 ? undefined : `${url} answers ${status}` };
  } catch (error) {
    return { cause: `${url} does not answer: ${causeOf(error)}` };
  }
}

export async function whyUnhealthy(url: string): Promise<string | undefined> {
  return (await askProbe(url)).cause;
}

/** One start of a container. The runtime opens a log for each, in a directory named after the pod's UID. */
export interface ContainerRun {
  /** For a static pod, this is the hash of its manifest. */
  uid: string;
  log: string;
  id: string;
  started: number;
}

function list(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    return [];
  }
}

/** Oldest first. A static pod's full name is its own, a dash and the node's. */
export function containerRuns(logsDir: string, pod: string, container: string): ContainerRun[] {
  const prefix = `${pod.replace('/', '_')}-`;
  return list(logsDir)
    .filter((name) => name.startsWith(prefix))
    .flatMap((name) =>
      list(join(logsDir, name, container))
        .filter((file) => /^\d+\.log$/.test(file))
        .flatMap((file) => {
          const log = join(logsDir, name, container, file);
          const stats = statSync(log, { throwIfNoEntry: false });
          if (!stats) return [];
          const id = `${log}:${stats.ino}:${stats.birthtimeMs}`;
          return [{ uid: name.replace(/.*_/, ''), log, id, started: stats.birthtimeMs || stats.mtimeMs }];
        }),
    )
    .sort((a, b) => a.started - b.started);
}

/** A log that has been rotated is younger than its container. The kubelet's link to it is not. */
export function startOf({ log, started }: ContainerRun, root: string): number {
  const directory = join(root, '/var/log/containers');
  const times = list(directory)
    .filter((name) => name.includes(`_${basename(dirname(log))}-`))
    .flatMap((name) => {
      try {
        const link = join(directory, name);
        return join(root, readlinkSync(link)) === log ? [lstatSync(link).mtimeMs] : [];
      } catch {
        return [];
      }
    });
  return Math.min(started, ...times);
}

/** The end of what a container wrote, without the runtime's prefixes. */
export function linesOf({ log }: ContainerRun): string[] {
  try {
    const descriptor = openSync(log, 'r');
    try {
      const tail = Buffer.alloc(LOG_TAIL);
      const length = readSync(descriptor, tail, {
        position: Math.max(0, fstatSync(descriptor).size - LOG_TAIL),
      });
      const lines = tail.toString('utf8', 0, length).trimEnd().split('\n');
      return lines.map((line) => line.replace(/^\S+ std(out|err) [FP] /, ''));
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return [];
  }
}
