// What kubeadm takes from the node rather than from its stored configuration.
import { textAt, valueAt } from '../../data';
import type { Field } from '../../formats/document';
import { textOf } from '../../formats/field';
import { detached } from '../../formats/source';
import type { Host } from '../../host/host';
import { isKnownToHave } from '../../host/view';
import { API_SERVER, CONTROLLER_MANAGER, ETCD } from '../../kubeadm/components';
import type { ControlPlaneName, Flag } from '../../kubeadm/components';
import { ADDRESS_ANNOTATION, ETCD_ANNOTATION } from '../../kubeadm/defaults';
import { generateFlags } from '../../kubeadm/generate';
import type { NodeFacts } from '../../kubeadm/inputs';
import type { Releases } from '../../kubeadm/version';
import { flagOf } from '../component';
import type { Component } from '../component';
import { containerAmong } from '../pods/pod';
import type { Pod } from '../pods/pod';

/** From the node's pods; else from an InitConfiguration; else placeholders, on which no rule depends. */
export function nodeFactsOf(host: Host, pods: readonly Pod[], init?: Field): NodeFacts {
  const flag = (component: string, name: string): string | undefined => {
    const container = containerAmong(pods, component);
    return container && flagOf(container, name)?.value;
  };
  const annotation = (key: string): string | undefined =>
    pods.map(({ field }) => textOf(field, 'metadata', 'annotations', key)).find(Boolean);
  const [, address, port] = /^\[?(.*?)\]?:(\d+)$/.exec(annotation(ADDRESS_ANNOTATION) ?? '') ?? [];
  // For when the API server's manifest cannot be read.
  const etcdUrl = annotation(ETCD_ANNOTATION) ?? flag(ETCD, 'initial-advertise-peer-urls');
  const etcdAddress = /\/\/\[?(.*?)\]?:\d+$/.exec(etcdUrl ?? '')?.[1];
  const endpoint = valueAt(init?.value, ['localAPIEndpoint']);
  // --name alone would pass an edit to it off as the node's name.
  const member = flag(ETCD, 'initial-cluster')
    ?.split(',')
    .map((each) => each.split('='))
    .find(([, url]) => url !== undefined && url === flag(ETCD, 'initial-advertise-peer-urls'));
  return {
    name: member?.[0] ?? flag(ETCD, 'name') ?? textAt(init?.value, 'nodeRegistration', 'name') ?? 'node',
    address:
      address ??
      flag(API_SERVER, 'advertise-address') ??
      etcdAddress ??
      textAt(endpoint, 'advertiseAddress') ??
      '0.0.0.0',
    port: Number(port ?? flag(API_SERVER, 'secure-port') ?? valueAt(endpoint, ['bindPort'])) || 6443,
    hasDirectory: (path) => isKnownToHave(host, path),
    hasExternalCa: flag(CONTROLLER_MANAGER, 'cluster-signing-key-file') === '',
  };
}

/** The facts as they were when kubeadm wrote this container. A change in them since is no edit. */
export function factsShownBy({ name, field, mounts, args }: Component, facts: NodeFacts): NodeFacts {
  return {
    ...facts,
    hasDirectory: (path) => mounts.some(({ mountPath }) => mountPath === path),
    shown: [...args.map((flag) => flag.name), ...Object.keys(field.parent?.parent?.value ?? {})],
    etcdTag: name === ETCD ? /:(v?\d+\.\d+\.\d+(-\d+)?)$/.exec(textOf(field, 'image') ?? '')?.[1] : undefined,
  };
}

/** What these releases give a container like this one when nothing is configured. */
export function defaultFlagsOf(
  name: ControlPlaneName,
  container: Component,
  releases: Releases,
  host: Host,
): Flag[] {
  return generateFlags(name, {
    cluster: { field: detached({}, container.field), api: { name: '', args: 'list', layout: 'nested' } },
    kubeadm: { releases, version: undefined },
    facts: factsShownBy(container, nodeFactsOf(host, [])),
    patches: [],
  });
}
