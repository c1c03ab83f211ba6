// Tells from the text alone what cannot concern any rule, so that most of a repository is never parsed.
import type { Host } from '../../../host/host';
import { probe } from '../../../host/view';
import { DEFAULT_FLEX_VOLUME_DIR, ROOK_VARIABLE } from '../../../kubeadm/flex-volume';
import { DEFAULT_CNI_BIN_DIR, DEFAULT_CNI_CONF_DIR } from '../../../kubeadm/paths';
import type { Desired } from '../../../node/desired';
import type { Rule } from '../../../rules/rule';

// Quotes may be escaped, where one document is a string in another.
const field = (key: string, value: string): RegExp =>
  new RegExp(String.raw`${key}[\\"']* *: *[\\"']*(${value})`);

const KUBEADM = field('apiVersion', String.raw`(kubeadm|kubelet\.config)\.k8s\.io`);
const CLUSTER_API = field('kind', 'Kubeadm(ControlPlane|Config)');
const POD = field('kind', String.raw`Pod\b`);
const CONTROL_PLANE = /kube-(controller-manager|apiserver|scheduler)|hyperkube|\/etcd:/;
const RUNTIME =
  /^[ \t]*\[\s*(plugins\s*\.\s*["']?(cri\b|io\.containerd\.(grpc\.v1\.cri|cri\.v1))|crio\.network)/m;
const SYSTEM_PATH = /\bpath["']?: *["']?\/(usr|opt|s?bin|lib)\b/;
const ENCODED = [
  /\bdata:[\w/;=-]*,|!!binary|\bbinaryData\b/,
  field('encoding', '[bB](ase)?64|[gG][zZ]|BASE64'),
  field('kind', String.raw`Secret\b`),
];

export interface Relevance {
  /** It names something that a rule looks at, so failing to read it is an error. */
  concerns(text: string): boolean;
  /** It is judged if it can be read, and passed over if not. */
  mayMatter(text: string): boolean;
  /** It may matter, or hold a text that does in encoded form. */
  mayHide(text: string): boolean;
  /** Where a script holds a kubeadm config that needs a FlexVolume directory and names none. */
  unfixedConfigIn(script: string): number | undefined;
}

export function relevanceFor(rules: readonly Rule[], host: Host, desired: Desired): Relevance {
  const runs = (name: string): boolean => rules.some((rule) => rule.name === name);
  // Only where a fix could take a directory away from its usual place.
  const moves = (rule: string, usual: string, wanted: string | undefined): boolean =>
    runs(rule) && (wanted !== undefined || probe(host, usual).reason !== undefined);
  const movesDrivers = moves('flex-volume-dir', DEFAULT_FLEX_VOLUME_DIR, desired.flexVolumeDir);
  const words = [
    runs('flex-volume-dir') && ROOK_VARIABLE,
    movesDrivers && 'kubelet-plugins',
    ((runs('cni-dirs') && host.kind === 'image') ||
      moves('cni-dirs', DEFAULT_CNI_BIN_DIR, desired.cniBinDir)) &&
      DEFAULT_CNI_BIN_DIR,
    moves('cni-dirs', DEFAULT_CNI_CONF_DIR, desired.cniConfDir) && DEFAULT_CNI_CONF_DIR,
  ].filter((word) => word !== false);
  const hasReadOnlyUsr = runs('host-path') && !probe(host, '/usr').isWritable;
  const mayMatter = (text: string): boolean => hasReadOnlyUsr && SYSTEM_PATH.test(text);
  return {
    concerns: (text) =>
      (POD.test(text) && CONTROL_PLANE.test(text)) ||
      [KUBEADM, CLUSTER_API, RUNTIME].some((pattern) => pattern.test(text)) ||
      words.some((word) => text.includes(word)),
    mayMatter,
    mayHide: (text) => mayMatter(text) || ENCODED.some((pattern) => pattern.test(text)),
    unfixedConfigIn: (script) =>
      movesDrivers && !/volume-?plugin-?dir/i.test(script) ? KUBEADM.exec(script)?.index : undefined,
  };
}

export function holdsKubeadmConfig(text: string): boolean {
  return KUBEADM.test(text);
}

/** The component, if the document is itself a control plane's pod rather than one that holds it. */
export function staticPodIn(text: string): string | undefined {
  return /^kind: *["']?Pod\b/m.test(text) ? CONTROL_PLANE.exec(text)?.[0] : undefined;
}
