// Our one object in a cluster. docs/record.md describes its format.
import * as v from 'valibot';
import { parseJson, textAt, valueAt } from '../data';
import type { JsonObject } from '../data';
import { except, get } from './api';
import type { Api } from './api';

export const RECORD_NAME = 'kubeadm-patcher-record';
const KEY = 'record.json';
const VERSION = 1;
const CONFIG_MAPS = '/api/v1/namespaces/kube-system/configmaps';
const RBAC = 'rbac.authorization.k8s.io';
const METADATA = { name: RECORD_NAME, labels: { 'app.kubernetes.io/managed-by': 'kubeadm-patcher' } };

const Texts = v.array(v.string());
const FileContents = v.object({
  digest: v.string(),
  /** Of a file of service-account keys: one digest for each. */
  keys: v.exactOptional(Texts),
  /** Of an encryption config. A key is its provider and name, as etcd has them before a value, and then its digest. */
  encryption: v.exactOptional(v.array(v.object({ resources: Texts, keys: Texts }))),
});
export type FileContents = v.InferOutput<typeof FileContents>;

/** By component: what it was running with at the time `seen`, by each file's path in the container. */
export const FilesInUse = v.record(
  v.string(),
  v.object({ seen: v.string(), files: v.record(v.string(), FileContents) }),
);
export type FilesInUse = v.InferOutput<typeof FilesInUse>;

/** By a setting's fingerprint: since when it has been stored. */
export const Settings = v.record(v.string(), v.string());

const FormerSetting = v.object({
  since: v.string(),
  /** When it was first seen to be gone. */
  until: v.string(),
  /** The control planes whose pods were without it at that time. */
  lacking: Texts,
  /** It went by a rollback. */
  isUndone: v.boolean(),
});
export type FormerSetting = v.InferOutput<typeof FormerSetting>;

const ClusterRecord = v.object({
  version: v.literal(VERSION),
  salt: v.string(),
  stored: Settings,
  former: v.record(v.string(), FormerSetting),
  nodes: v.record(v.string(), FilesInUse),
});
export type ClusterRecord = v.InferOutput<typeof ClusterRecord>;

export interface RecordObject {
  /** Nothing if it is damaged, or is a newer release's. */
  record: ClusterRecord | undefined;
  isNewer: boolean;
  resourceVersion: string;
}

/** Nothing if there is none, or if these credentials may not read it. */
export async function readRecord(api: Api): Promise<RecordObject | undefined> {
  const object = await get(api, `${CONFIG_MAPS}/${RECORD_NAME}`).catch(except(403, 404));
  if (object === undefined) return undefined;
  const data = parseJson(textAt(object, 'data', KEY) ?? '');
  const parsed = v.safeParse(ClusterRecord, data);
  return {
    record: parsed.success ? parsed.output : undefined,
    isNewer: Number(valueAt(data, ['version'])) > VERSION,
    resourceVersion: textAt(object, 'metadata', 'resourceVersion') ?? '',
  };
}

/** Fails with 409 if anyone has written it since `old` was read. */
export async function writeRecord(
  api: Api,
  record: ClusterRecord,
  old: RecordObject | undefined,
): Promise<void> {
  const data = { [KEY]: JSON.stringify(record) };
  if (old) {
    const body = { metadata: { resourceVersion: old.resourceVersion }, data };
    await api.call({ method: 'PATCH', path: `${CONFIG_MAPS}/${RECORD_NAME}`, body });
    return;
  }
  await letNodesRead(api);
  await api.call({ method: 'POST', path: CONFIG_MAPS, body: { metadata: METADATA, data } });
}

/** A worker has only its kubelet's credentials. kubeadm grants the same for its own two ConfigMaps. */
async function letNodesRead(api: Api): Promise<void> {
  const objects: Record<string, JsonObject> = {
    roles: {
      rules: [{ apiGroups: [''], resources: ['configmaps'], resourceNames: [RECORD_NAME], verbs: ['get'] }],
    },
    rolebindings: {
      roleRef: { apiGroup: RBAC, kind: 'Role', name: RECORD_NAME },
      subjects: [{ apiGroup: RBAC, kind: 'Group', name: 'system:nodes' }],
    },
  };
  for (const [resource, fields] of Object.entries(objects)) {
    const path = `/apis/${RBAC}/v1/namespaces/kube-system/${resource}`;
    await api.call({ method: 'POST', path, body: { metadata: METADATA, ...fields } }).catch(except(409));
  }
}
