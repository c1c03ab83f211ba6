// kubeadm's configuration APIs: which releases read each, and where it keeps what.
import { PatcherError } from '../errors';
import type { Field } from '../formats/document';
import { child, removeBranch, removeEntry, textOf } from '../formats/field';
import type { Edit } from '../formats/field';
import { locationOf } from '../formats/source';
import { API_SERVER, CONTROLLER_MANAGER, ETCD, SCHEDULER } from './components';
import type { ControlPlaneName } from './components';
import type { Releases } from './version';

export const KUBEADM_GROUP = 'kubeadm.k8s.io';

export type Purpose = 'cluster' | 'init' | 'join';

export interface KubeadmApi {
  name: string;
  releases: Releases;
  args: 'map' | 'list';
  /** `flat`: `controllerManagerExtraArgs` and `writable`. `nested`: `controllerManager.extraArgs` and `readOnly`. */
  layout: 'flat' | 'nested';
  /** Its schema rejects an empty list or map. */
  forbidsEmpty?: boolean;
  /** What each kind configures. */
  kinds: Record<string, Purpose[]>;
}

const split: KubeadmApi['kinds'] = {
  ClusterConfiguration: ['cluster'],
  InitConfiguration: ['init'],
  JoinConfiguration: ['join'],
  ClusterStatus: [],
};

const apis: KubeadmApi[] = [
  {
    name: 'v1alpha1',
    releases: { first: 6, last: 11 },
    args: 'map',
    layout: 'flat',
    // It has no kubeletExtraArgs.
    kinds: { MasterConfiguration: ['cluster'], NodeConfiguration: [] },
  },
  {
    name: 'v1alpha2',
    releases: { first: 11, last: 12 },
    args: 'map',
    layout: 'flat',
    kinds: { MasterConfiguration: ['cluster', 'init'], NodeConfiguration: ['join'] },
  },
  { name: 'v1alpha3', releases: { first: 12, last: 13 }, args: 'map', layout: 'flat', kinds: split },
  { name: 'v1beta1', releases: { first: 13, last: 21 }, args: 'map', layout: 'nested', kinds: split },
  { name: 'v1beta2', releases: { first: 15, last: 26 }, args: 'map', layout: 'nested', kinds: split },
  { name: 'v1beta3', releases: { first: 22, last: 36 }, args: 'map', layout: 'nested', kinds: split },
  {
    name: 'v1beta4',
    releases: { first: 31, last: Infinity },
    args: 'list',
    layout: 'nested',
    kinds: { ...split, UpgradeConfiguration: [], ResetConfiguration: [] },
  },
];

/** A document of a kubeadm config, or the part of another object that stands for one. */
export interface Section {
  field: Field;
  api: Pick<KubeadmApi, 'name' | 'args' | 'layout' | 'forbidsEmpty'>;
}

/** Removes an entry of extraArgs or extraVolumes, and what that leaves empty. */
export function removeExtra({ forbidsEmpty }: Section['api'], entry: Field): Edit {
  return forbidsEmpty ? removeBranch(entry) : removeEntry(entry);
}

export interface KubeadmDocument extends Section {
  api: KubeadmApi;
  purposes: Purpose[];
}

/** A document's API, with the place that names it. */
export function apiOf(document: Field): { api: KubeadmApi; field: Field } | undefined {
  const api = kubeadmDocument(document)?.api;
  return api && { api, field: child(document, 'apiVersion') };
}

/** The newest API that a release reads. */
export function apiFor(minor = Infinity): string {
  return apis.findLast(({ releases }) => releases.first <= minor)?.name ?? '';
}

/** Nothing if the document is of another group. */
export function kubeadmDocument(field: Field): KubeadmDocument | undefined {
  const [group, name] = (textOf(field, 'apiVersion') ?? '').split('/');
  if (group !== KUBEADM_GROUP) return undefined;
  const api = apis.find((each) => each.name === name);
  if (!api)
    throw unknown(
      field,
      'apiVersion',
      apis.map((each) => `${KUBEADM_GROUP}/${each.name}`),
    );
  const purposes = Object.entries(api.kinds).find(([kind]) => kind === textOf(field, 'kind'))?.[1];
  if (!purposes) throw unknown(field, 'kind', Object.keys(api.kinds));
  return { field, api, purposes };
}

export function unknown(field: Field, key: string, known: string[]): PatcherError {
  return new PatcherError(
    'unsupported',
    `unknown ${key} "${textOf(field, key) ?? ''}"`,
    `Use one of ${known.join(', ')}; or, if it is newer than these, update kubeadm-patcher.`,
    locationOf(child(field, key)),
  );
}

const COMPONENT_KEYS = {
  [API_SERVER]: 'apiServer',
  [CONTROLLER_MANAGER]: 'controllerManager',
  [SCHEDULER]: 'scheduler',
};

/** A component's extraArgs, extraVolumes or extraEnvs. */
export function componentField(
  { field, api }: Section,
  name: ControlPlaneName,
  list: 'Args' | 'Volumes' | 'Envs',
): Field {
  if (name === ETCD) return child(field, 'etcd', 'local', `extra${list}`);
  const key = COMPONENT_KEYS[name];
  return api.layout === 'flat' ? child(field, `${key}Extra${list}`) : child(field, key, `extra${list}`);
}

export const KUBELET_API = 'kubelet.config.k8s.io/v1beta1';

export function isKubeletConfiguration(root: Field): boolean {
  if (textOf(root, 'kind') !== 'KubeletConfiguration') return false;
  const apiVersion = textOf(root, 'apiVersion');
  if (apiVersion === KUBELET_API) return true;
  if (apiVersion?.startsWith('kubelet.config.k8s.io/')) throw unknown(root, 'apiVersion', [KUBELET_API]);
  return false;
}
