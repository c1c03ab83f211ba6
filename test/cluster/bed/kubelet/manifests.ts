// The static pods that a node's manifests describe.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import type { V1Pod, V1PodSpec } from '@kubernetes/client-node';
import { parse } from 'yaml';
import { logError } from './log';

const MANIFESTS = '/etc/kubernetes/manifests';

export interface StaticPod {
  /** With the node's name, as its mirror pod has it. */
  name: string;
  namespace: string;
  /** The hash of the manifest, which comments and layout do not change. */
  uid: string;
  manifest: V1Pod & { spec: V1PodSpec };
}

const parsed = new Map<string, StaticPod | undefined>();

function podIn(text: string): StaticPod {
  const manifest = parse(text);
  if (manifest?.kind !== 'Pod' || !manifest.metadata?.name || !Array.isArray(manifest.spec?.containers))
    throw new Error('it is not a pod');
  const sorted = (_: string, value: unknown) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;
  const hash = createHash('md5').update(JSON.stringify(manifest, sorted)).update(hostname()).digest('hex');
  const { name, namespace = 'default', uid = hash } = manifest.metadata;
  return { name: `${name}-${hostname()}`, namespace, uid, manifest };
}

function podAt(path: string): StaticPod | undefined {
  const text = orElse('', () => readFileSync(path, 'utf8'));
  if (text !== '' && !parsed.has(text)) {
    parsed.set(text, undefined);
    try {
      parsed.set(text, podIn(text));
    } catch (error) {
      logError('Could not process manifest file', error, { path });
    }
  }
  return parsed.get(text);
}

function orElse<T>(fallback: T, read: () => T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

/** By name. As with the kubelet, only dot-files are ignored, and a later file replaces a pod of the same name. */
export function readStaticPods(): Map<string, StaticPod> {
  const files = orElse([], () => readdirSync(MANIFESTS)).filter((name) => !name.startsWith('.'));
  const pods = files.sort().flatMap((name) => podAt(join(MANIFESTS, name)) ?? []);
  return new Map(pods.map((pod) => [pod.name, pod]));
}
