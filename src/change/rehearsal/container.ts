// A component as a throwaway container: the same image, command and files, and nothing that it could harm.
import { textOf, itemsOf, child } from '../../formats/field';
import { qualifiedImage } from '../../host/containers/image';
import type { Container, Mount } from '../../host/containers/runtime';
import { cleanPath, isWithin } from '../../host/files';
import type { Host } from '../../host/host';
import { has, probe } from '../../host/view';
import { ETCD } from '../../kubeadm/components';
import type { ControlPlaneName } from '../../kubeadm/components';
import { hostPathOf, mountHolding } from '../../kubeadm/volume';
import type { HostMount } from '../../kubeadm/volume';
import { commandLineIn, imageOf } from '../../node/component';
import type { Component } from '../../node/component';
import { nodeFactsOf } from '../../node/config/node-facts';
import { nodeNameOf } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { adaptedToContainer } from './adapt';
import { pathsOpenedBy } from '../../node/files/opened';

const HOSTS = '/etc/hosts';

/** Or why there can be none. Throws if a file that it names cannot be looked at. */
export function containerFor(
  component: Component,
  name: ControlPlaneName,
  snapshot: Snapshot,
): Container | string {
  const { field } = component;
  const { host, pods, node } = snapshot;
  if (itemsOf(field, 'command').length === 0) return "its pod relies on the image's entrypoint";
  if (commandLineIn(component)?.script) return 'a script starts it';

  const { address } = nodeFactsOf(host, pods);
  const { known, unknown } = variablesOf(component, address, nodeNameOf(snapshot) ?? '');
  const command = [...itemsOf(field, 'command'), ...itemsOf(field, 'args')].map((word) =>
    expand(textOf(word) ?? '', known),
  );
  const needed = unknown.find((variable) => command.some((word) => word.includes(`$(${variable})`)));
  if (needed !== undefined) return `only the kubelet knows ${needed}`;
  if ([...known.values()].some((value) => /[\r\n]/.test(value))) return 'a variable has several lines';

  const mounts = mountsFor(component, name, command, host);
  if (typeof mounts === 'string') return mounts;
  return {
    image: qualifiedImage(imageOf(component)),
    ...adaptedToContainer(name, { command, env: [...known] }, address, node?.addresses() ?? []),
    workingDir: textOf(field, 'workingDir'),
    mounts,
  };
}

function variablesOf(
  { field, name: component }: Component,
  address: string,
  nodeName: string,
): { known: Map<string, string>; unknown: string[] } {
  const fields = new Map([
    ['metadata.name', `${component}-${nodeName}`],
    ['metadata.namespace', 'kube-system'],
    ['spec.nodeName', nodeName],
    ['status.hostIP', address],
    ['status.podIP', address],
  ]);
  const known = new Map<string, string>();
  const unknown: string[] = [];
  for (const variable of itemsOf(field, 'env')) {
    const name = textOf(variable, 'name') ?? '';
    const value = child(variable, 'valueFrom').value
      ? fields.get(textOf(variable, 'valueFrom', 'fieldRef', 'fieldPath') ?? '')
      : expand(textOf(variable, 'value') ?? '', known);
    if (value === undefined) unknown.push(name);
    else known.set(name, value);
  }
  return { known, unknown };
}

/** As the kubelet does it. */
function expand(text: string, variables: ReadonlyMap<string, string>): string {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name: string | undefined) =>
    name === undefined ? '$' : (variables.get(name) ?? whole),
  );
}

function mountsFor(
  component: Component,
  name: ControlPlaneName,
  command: readonly string[],
  host: Host,
): Mount[] | string {
  const { mounts, otherMountPaths } = component;
  const paths = pathsOpenedBy(component, name, host);
  const others = otherMountPaths.map(cleanPath);
  const written = paths.filter(({ use }) => use?.access === 'write').map(({ target }) => target);
  const read = paths.filter(({ use }) => use?.access !== 'write' && use?.kind !== 'socket');
  const sockets = [
    ...paths.filter(({ use }) => use?.kind === 'socket').map(({ target }) => target),
    ...command.flatMap((word) => word.match(/(?<=unixs?:\/\/)\/[^,]+/g) ?? []),
  ];

  const filled = read.find(({ target }) => others.some((point) => isWithin(target, point)));
  if (filled) return `${filled.target} is not on a hostPath`;
  // What is mounted below a read-only mount stays writable.
  const exposed = written.find((path) => mountHolding(mounts, path)?.isReadOnly);
  if (exposed !== undefined) return `it would write ${exposed} in a read-only mount`;
  const absent = mounts.find((mount) => mount.type === 'File' && !has(host, sourceOf(mount)));
  if (absent) return `the host has no ${absent.hostPath}`;

  // A variable or a config file may put etcd's data anywhere, so it sees no directory of the host.
  const volumes = mounts.map((mount) => standIn(mount, mount.isReadOnly && name !== ETCD, written, host));
  const volumeAround = (path: string): Mount | undefined => {
    const mount = mountHolding(mounts, path);
    const volume = mount && volumes[mounts.indexOf(mount)];
    return volume?.target === path ? undefined : volume;
  };
  const all: Mount[] = [
    // etcd may listen on localhost.
    ...(has(host, HOSTS) && !mountHolding(mounts, HOSTS) ? [{ target: HOSTS, source: HOSTS }] : []),
    ...volumes,
    ...others.map((target) => ({ target, empty: 'directory' as const })),
    // kubeadm mounts etcd's certificates writable.
    ...read.flatMap(({ path, target, source }) =>
      source !== undefined && probe(host, source).entry?.kind === 'file'
        ? [path, target]
            .filter((each) => 'empty' in (volumeAround(each) ?? {}))
            .map((each) => ({ target: each, source }))
        : [],
    ),
    // A socket takes connections through a read-only mount, and a KMS plugin is not to be called.
    ...sockets.flatMap((target) => {
      const volume = volumeAround(target);
      const isThere =
        volume && 'source' in volume && has(host, volume.source + target.slice(volume.target.length));
      return isThere ? [{ target, empty: 'file' as const }] : [];
    }),
  ];
  return [...new Map(all.map((mount) => [mount.target, mount])).values()].sort(
    (a, b) => a.target.length - b.target.length,
  );
}

function sourceOf(mount: HostMount): string {
  return hostPathOf(mount, cleanPath(mount.mountPath));
}

function standIn(mount: HostMount, showsDirectory: boolean, written: readonly string[], host: Host): Mount {
  const [target, source] = [cleanPath(mount.mountPath), sourceOf(mount)];
  const kind = probe(host, source).entry?.kind ?? (mount.type === 'FileOrCreate' ? 'other' : undefined);
  if (kind === 'file' && !written.includes(target)) return { target, source };
  if (kind === 'file' || kind === 'other') return { target, empty: 'file' };
  return kind && showsDirectory ? { target, source } : { target, empty: 'directory' };
}
