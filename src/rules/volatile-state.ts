import type { RuleFinding } from '../finding';
import type { Field } from '../formats/document';
import { child, itemsOf, textOf } from '../formats/field';
import { whereIs } from '../formats/located';
import { cleanPath, isWithin } from '../host/files';
import { probe } from '../host/view';
import { ETCD } from '../kubeadm/components';
import { KUBELET_ROOT, KUBERNETES_DIR, MANIFESTS_DIR } from '../kubeadm/paths';
import { DEFAULT_PKI } from '../kubeadm/values';
import { flagOf, hostPathIn } from '../node/component';
import { containerIn, podOf } from '../node/pods/pod';
import { componentsOf } from '../node/snapshot';
import type { Snapshot } from '../node/snapshot';
import type { Rule } from './rule';

export const volatileState: Rule = {
  name: 'volatile-state',
  summary: `${KUBERNETES_DIR}, the kubelet's root and etcd's data survive a reboot.`,
  why: 'Some immutable hosts keep /etc or /var in memory. The node works until its first reboot, and then comes back without its certificates, its static pods or the data of the cluster.',
  fix: "Nothing is changed. Have the host mount a disk there at boot, as Kairos' persistent paths do.",
  options: [],
  isAdvisory: true,
  check: (snapshot) => {
    const { host, node } = snapshot;
    if (!node) return [];
    if (!host.hasKnownMounts) return dataInEmptyDir(snapshot);
    const kubeletRoot = (node.kubelet && flagOf(node.kubelet, 'root-dir')?.value) || KUBELET_ROOT;
    const places: [path: string, contents: string][] = [
      ...(probe(host, KUBERNETES_DIR).isPersistent ? [MANIFESTS_DIR, DEFAULT_PKI] : [KUBERNETES_DIR]).map(
        (path): [string, string] => [path, "kubeadm's files"],
      ),
      [kubeletRoot, "the kubelet's config and credentials"],
      ...etcdDirectories(snapshot).map((path): [string, string] => [path, "etcd's data"]),
    ];
    const findings = places.flatMap(([path, contents]): RuleFinding[] => {
      const reason = probe(host, path).whyVolatile;
      if (reason === undefined) return [];
      const remedy = `Copy ${path} to a disk, and have that mounted there at boot.`;
      return [
        {
          severity: 'at-risk',
          message: `a reboot will erase ${contents} in ${path}`,
          detail: `${reason}.`,
          remedy,
        },
      ];
    });
    return [...findings, ...dataInEmptyDir(snapshot)];
  },
};

function dataInEmptyDir({ pods }: Snapshot): RuleFinding[] {
  const pod = podOf(pods, ETCD);
  const etcd = containerIn(pod, ETCD);
  const path = etcd && flagOf(etcd, 'data-dir')?.value;
  if (!pod || !etcd || path === undefined) return [];
  return emptyDirsHolding(pod.field, etcd.field, path).map((field) => ({
    severity: 'at-risk',
    message: "etcd's data is in an emptyDir, and goes with its pod",
    location: whereIs({ field }),
    remedy:
      'Take a snapshot with `etcdctl snapshot save` first. Restore it to a disk, and mount that as a hostPath.',
  }));
}

/** Where it has its data now; or else where it is going to. */
function etcdDirectories(snapshot: Snapshot): string[] {
  const etcd = componentsOf(snapshot).find(({ name }) => name === ETCD);
  return ['data-dir', 'wal-dir'].flatMap(
    (flag) => (etcd && hostPathIn(etcd.patched ?? etcd, flag)?.hostPath) ?? [],
  );
}

/** The emptyDir volumes that hold a path of the container. */
function emptyDirsHolding(pod: Field, container: Field, path: string): Field[] {
  const names = itemsOf(container, 'volumeMounts')
    .filter((mount) => isWithin(cleanPath(path), cleanPath(textOf(mount, 'mountPath') ?? '')))
    .map((mount) => textOf(mount, 'name'));
  return itemsOf(pod, 'spec', 'volumes').filter(
    (volume) => names.includes(textOf(volume, 'name')) && child(volume, 'emptyDir').value !== undefined,
  );
}
