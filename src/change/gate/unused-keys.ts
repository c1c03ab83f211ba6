// An encryption key can go once no API server writes with it, and etcd holds nothing that takes it to read.
import { causeOf } from '../../errors';
import { headsUnder } from '../../host/etcd';
import { bytesOf } from '../../host/view';
import { API_SERVER } from '../../kubeadm/components';
import { hostPathIn } from '../../node/component';
import { isStoredWith } from '../../node/files/contents';
import type { Snapshot } from '../../node/snapshot';
import { lossesBetween } from '../../settings/effects';
import { controlPlanesOf } from '../../settings/effects/control-planes';
import type { ControlPlane } from '../../settings/effects/control-planes';
import { keyWrittenBy } from '../../settings/effects/encryption';
import { inquiryInto } from '../../settings/effects/inquiry';

// Where etcd keeps other resources is for the API server alone to know.
const ITEM = /^(secrets|configmaps) (.+)$/s;

/** By the item of a loss, of those that were looked into. */
export type KeyUses = ReadonlyMap<string, 'unused' | { reason: string }>;

export async function usesOfDroppedKeys(old: Snapshot, planned: Snapshot): Promise<KeyUses> {
  const uses = new Map<string, 'unused' | { reason: string }>();
  if (!old.node?.isRunning) return uses;
  const [before, after] = [controlPlanesOf(old), controlPlanesOf(planned)];
  const dropped = [
    ...lossesBetween(before.running, after.running),
    ...lossesBetween(before.next, after.next),
  ].flatMap(({ items }) => items);
  const { peers } = after;
  for (const item of new Set(dropped)) {
    const [, resource, key] = ITEM.exec(item) ?? [];
    if (resource === undefined || key === undefined || typeof peers === 'string') continue;
    const writers: [string, ControlPlane][] = [
      ['this node', before.running],
      ...peers,
      ['a control plane that joins', after.shared],
    ];
    const reason = whyWritten(writers, resource, key) ?? (await whyStored(before.running, resource, key));
    uses.set(item, reason === undefined ? 'unused' : { reason });
  }
  return uses;
}

function whyWritten(
  writers: readonly [string, ControlPlane][],
  resource: string,
  key: string,
): string | undefined {
  for (const [name, controlPlane] of writers) {
    const apiServer = controlPlane.pods.get(API_SERVER);
    if (typeof apiServer === 'string') return `Another control plane may write with it: ${apiServer}.`;
    const written = keyWrittenBy(controlPlane, resource);
    if (written === undefined)
      return `It is not known which key ${name} writes with: run \`kubeadm-patcher apply\` there.`;
    if (written === key) return `It is what ${name} writes ${resource} with.`;
  }
  return undefined;
}

async function whyStored(running: ControlPlane, resource: string, key: string): Promise<string | undefined> {
  const apiServer = inquiryInto(running, API_SERVER);
  const [url] = apiServer?.items('etcd-servers') ?? [];
  const isElsewhere = apiServer?.items('etcd-servers-overrides').some((each) => each.includes(resource));
  if (!apiServer || url === undefined || isElsewhere) return `The ${resource} in etcd were not looked at.`;
  const [ca, cert, clientKey] = ['etcd-cafile', 'etcd-certfile', 'etcd-keyfile'].map((flag) => {
    const path = hostPathIn(apiServer.component, flag)?.hostPath;
    return path === undefined ? undefined : bytesOf(running.host, path);
  });
  const prefix = ['', ...apiServer.values('etcd-prefix'), resource, ''].join('/').replace(/\/+/g, '/');
  try {
    const heads = await headsUnder({ url, tls: { ca, cert, key: clientKey } }, prefix);
    const { length } = heads.filter((head) => isStoredWith(key, head));
    if (length === 0) return undefined;
    return `etcd still has ${length} of the ${resource} in that form. \`kubectl get ${resource} -A -o json | kubectl replace -f -\` writes them again.`;
  } catch (error) {
    return `The ${resource} in etcd cannot be looked at: ${causeOf(error)}.`;
  }
}
