// Tells from the text alone what cannot concern any rule, so that most of a repository is never parsed.
import { cleanPath, probe } from '../host-view';
import type { Host } from '../host-view';
import { effective, VOLUME_PLUGIN_DIR } from '../kubelet';
import { DEFAULT_CNI_BIN_DIR, DEFAULT_CNI_CONF_DIR, DEFAULT_FLEX_VOLUME_DIR } from '../paths';
import type { Snapshot } from '../snapshot';
import type { Desired } from '../desired';

// Quotes may be escaped, where one document is a string in another.
const field = (key: string, value: string): RegExp =>
  new RegExp(String.raw`${key}[\\"']* *: *[\\"']*(${value})`);

const KUBEADM = field('apiVersion', String.raw`(kubeadm|kubelet\.config)\.k8s\.io`);
const CLUSTER_API = field('kind', 'Kubeadm(ControlPlane|Config)');
const POD = field('kind', String.raw`Pod\b`);
const CONTROL_PLANE = /kube-(controller-manager|apiserver|scheduler)|hyperkube|\/etcd:/;
const RUNTIME =
  /^[ \t]*\[\s*(plugins\s*\.\s*["']?(cri\b|io\.containerd\.(grpc\.v1\.cri|cri\.v1))|crio\.network)/m;
const ENCODED = [
  /\bdata:[\w/;=-]*,|!!binary|\bbinaryData\b/,
  field('encoding', '[bB](ase)?64|[gG][zZ]|BASE64'),
  field('kind', String.raw`Secret\b`),
];

export interface Relevance {
  /** It names something that a rule looks at, so failing to read it is an error. */
  concerns(text: string): boolean;
  /** It may hold such a text in encoded form. */
  mayHide(text: string): boolean;
  /** Where a script holds a kubeadm config that needs a FlexVolume directory and names none; or -1. */
  unfixedConfigAt(script: string): number;
  /** The first line that names a FlexVolume directory which has moved, unless a container is meant to see it. */
  staleLineIn(text: string): string | undefined;
}

export function relevanceFor(host: Host, desired: Desired): Relevance {
  const mayMove = (path: string, requested: string | undefined): boolean =>
    requested !== undefined || probe(host, path).reason !== undefined;
  const flexVolumesMove = mayMove(DEFAULT_FLEX_VOLUME_DIR, desired.flexVolumeDir);
  const isDefaultAbandoned =
    (desired.flexVolumeDir ?? DEFAULT_FLEX_VOLUME_DIR) !== DEFAULT_FLEX_VOLUME_DIR ||
    probe(host, DEFAULT_FLEX_VOLUME_DIR).state === 'blocked';
  const addOnPaths = [
    ...(flexVolumesMove ? ['kubelet-plugins'] : []),
    ...(mayMove(DEFAULT_CNI_BIN_DIR, desired.cniBinDir) ? [DEFAULT_CNI_BIN_DIR] : []),
    ...(mayMove(DEFAULT_CNI_CONF_DIR, desired.cniConfDir) ? [DEFAULT_CNI_CONF_DIR] : []),
  ];
  return {
    concerns: (text) =>
      (POD.test(text) && CONTROL_PLANE.test(text)) ||
      [KUBEADM, CLUSTER_API, RUNTIME].some((pattern) => pattern.test(text)) ||
      text.includes('FLEXVOLUME_DIR_PATH') ||
      addOnPaths.some((path) => text.includes(path)),
    mayHide: (text) => ENCODED.some((pattern) => pattern.test(text)),
    unfixedConfigAt: (script) =>
      flexVolumesMove && !/volume-?plugin-?dir/i.test(script) ? script.search(KUBEADM) : -1,
    staleLineIn: (text) => (isDefaultAbandoned ? defaultDirectoryIn(text) : undefined),
  };
}

function defaultDirectoryIn(text: string): string | undefined {
  if (!text.includes(DEFAULT_FLEX_VOLUME_DIR)) return undefined;
  // Not as the end of a longer path, such as a container's /host/usr.
  const whole = new RegExp(String.raw`(?<![\w/])${DEFAULT_FLEX_VOLUME_DIR}(?![\w.-])`);
  const lines = text.split('\n').filter((line) => whole.test(line) && !line.trimStart().startsWith('#'));
  const hostPath = lines.find((line) => /\bpath["']?:/.test(line));
  return hostPath ?? (lines.some((line) => line.includes('mountPath')) ? undefined : lines[0]);
}

/** A document that is itself a control plane's pod, rather than one that holds it. */
export function isStaticPodText(text: string): boolean {
  return /^kind: *["']?Pod\b/m.test(text) && CONTROL_PLANE.test(text);
}

/** Whether an add-on that names a default directory could be out of step with this node. */
export function hasMovedDirectories(snapshot: Snapshot): boolean {
  const { host, desired, node } = snapshot;
  const defaults = [DEFAULT_FLEX_VOLUME_DIR, DEFAULT_CNI_BIN_DIR, DEFAULT_CNI_CONF_DIR];
  const named = [
    desired.flexVolumeDir,
    desired.cniBinDir,
    desired.cniConfDir,
    node?.kubelet && effective(node.kubelet, VOLUME_PLUGIN_DIR)?.value,
    ...snapshot
      .cniLoaders()
      .flatMap(({ binDirs, confDir }) => [...binDirs, confDir].map(({ value }) => value)),
  ];
  return (
    named.some((path) => path !== undefined && !defaults.includes(cleanPath(path))) ||
    defaults.some((path) => probe(host, path).state === 'blocked')
  );
}
