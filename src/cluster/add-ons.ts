// The objects of CoreDNS and kube-proxy that kubeadm writes again at an upgrade.
import type { Json, JsonObject } from '../data';
import { except, get } from './api';
import type { Api } from './api';

const OBJECTS = [
  'deployment/coredns',
  'configmap/coredns',
  'service/kube-dns',
  'daemonset/kube-proxy',
  'configmap/kube-proxy',
];

/** By names such as `deployment/coredns`. One that does not exist is left out. */
export async function readAddOns(api: Api): Promise<JsonObject> {
  const entries = OBJECTS.map(async (name): Promise<[string, Json][]> => {
    const group = /^(configmap|service)\//.test(name) ? '/api/v1' : '/apis/apps/v1';
    const object = await get(api, `${group}/namespaces/kube-system/${name.replace('/', 's/')}`).catch(
      except(404),
    );
    return object === undefined ? [] : [[name, object]];
  });
  return Object.fromEntries((await Promise.all(entries)).flat());
}
