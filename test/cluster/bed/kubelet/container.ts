// One run of a container.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, openSync, readdirSync, writeSync } from 'node:fs';
import { hostname, networkInterfaces } from 'node:os';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { V1Container } from '@kubernetes/client-node';
import type { StaticPod } from './manifests';
import { IMAGES, STAND_IN } from './paths';

export const nodeAddress = (): string => networkInterfaces().eth0?.[0]?.address ?? '';

/** Kubernetes replaces `$(NAME)` if it knows the name, and `$$` with `$`. */
const expand = (word: string, variables: Map<string, string>): string =>
  word.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name) => (name ? (variables.get(name) ?? whole) : '$'));

function variablesOf(pod: StaticPod, { env }: V1Container): Map<string, string> {
  const fields: Record<string, string> = {
    'metadata.name': pod.name,
    'metadata.namespace': pod.namespace,
    'spec.nodeName': hostname(),
    'status.hostIP': nodeAddress(),
    'status.podIP': nodeAddress(),
  };
  const variables = new Map([['PATH', '/bin']]);
  for (const { name, value = '', valueFrom } of env ?? []) {
    const found = valueFrom ? fields[valueFrom.fieldRef?.fieldPath ?? ''] : expand(value, variables);
    if (found === undefined) throw new Error(`CreateContainerConfigError: no value for ${name}`);
    variables.set(name, found);
  }
  return variables;
}

/** As container.sh takes them: parents first. */
function mountsOf({ volumeMounts }: V1Container, volumes: Map<string, string>): string[] {
  return (volumeMounts ?? [])
    .toSorted((a, b) => a.mountPath.length - b.mountPath.length)
    .flatMap(({ name, mountPath, subPath = '', readOnly }) => {
      const source = volumes.get(name);
      if (!source) throw new Error(`CreateContainerConfigError: cannot find volume "${name}"`);
      return [join(source, subPath), mountPath, readOnly ? 'ro' : 'rw'];
    });
}

function openLog({ namespace, name, uid }: StaticPod, container: V1Container): number {
  const directory = `/var/log/pods/${namespace}_${name}_${uid}/${container.name}`;
  mkdirSync(directory, { recursive: true });
  return openSync(join(directory, `${readdirSync(directory).length}.log`), 'a');
}

/** Resolves when the program has ended, and throws if it cannot be started. `signal` kills it at once. */
export async function runContainer(
  pod: StaticPod,
  container: V1Container,
  volumes: Map<string, string>,
  signal: AbortSignal,
): Promise<void> {
  const image = join(IMAGES, basename(container.image ?? ''));
  if (!existsSync(image)) throw new Error(`ErrImageNeverPull: image "${container.image}" is not present`);
  const variables = variablesOf(pod, container);
  const words = [...(container.command ?? []), ...(container.args ?? [])];
  const args = [
    ...['--mount', '--pid', '--kill-child', 'bash', '--norc', join(STAND_IN, 'container.sh'), image],
    ...mountsOf(container, volumes),
    '--',
    ...[...variables].map((pair) => pair.join('=')),
    ...['/usr/sbin/chroot', '.', ...words.map((word) => expand(word, variables))],
  ];
  const log = openLog(pod, container);
  const child = spawn('unshare', args, { stdio: ['ignore', 'pipe', 'pipe', 'pipe'] });
  for (const stream of ['stdout', 'stderr'] as const) {
    createInterface(child[stream]!).on('line', (line) =>
      writeSync(log, `${new Date().toISOString()} ${stream} F ${line}\n`),
    );
  }
  const kill = (): boolean => child.kill('SIGKILL');
  signal.addEventListener('abort', kill);
  const [failure] = await Promise.all([text(child.stdio[3] as Readable), once(child, 'close')]);
  signal.removeEventListener('abort', kill);
  closeSync(log);
  if (failure) throw new Error(`RunContainerError: ${failure.split('\n')[0]}`);
}
