// Tells from the text alone what cannot concern any rule, so that most of a repository is never parsed.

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

/** What one rule looks for. */
export interface Search {
  /** A text that holds one of these concerns it. */
  words: string[];
  /** A text that matches is judged if it can be read, and passed over if not. */
  hint?: RegExp;
  /** A setting that every kubeadm config needs, and how it shows in one that cannot be parsed. */
  required?: { name: string; pattern: RegExp };
}

export interface Relevance {
  /** It names something that a rule looks at, so failing to read it is an error. */
  concerns(text: string): boolean;
  mayMatter(text: string): boolean;
  /** It may matter, or hold a text that does in encoded form. */
  mayHide(text: string): boolean;
  /** Where a script holds a kubeadm config, and the required setting that this lacks. */
  unfixedConfigIn(script: string): { offset: number; lacks: string } | undefined;
}

export function relevanceFor(searches: readonly Search[]): Relevance {
  const words = searches.flatMap((search) => search.words);
  const mayMatter = (text: string): boolean => searches.some(({ hint }) => hint?.test(text));
  return {
    concerns: (text) =>
      (POD.test(text) && CONTROL_PLANE.test(text)) ||
      [KUBEADM, CLUSTER_API, RUNTIME].some((pattern) => pattern.test(text)) ||
      words.some((word) => text.includes(word)),
    mayMatter,
    mayHide: (text) => mayMatter(text) || ENCODED.some((pattern) => pattern.test(text)),
    unfixedConfigIn: (script) => {
      const offset = script.search(KUBEADM);
      const lacks = searches.find(({ required }) => required?.pattern.test(script) === false)?.required?.name;
      return offset < 0 || lacks === undefined ? undefined : { offset, lacks };
    },
  };
}

export function holdsKubeadmConfig(text: string): boolean {
  return KUBEADM.test(text);
}

/** The component, if the document is itself a control plane's pod rather than one that holds it. */
export function staticPodIn(text: string): string | undefined {
  return /^kind: *["']?Pod\b/m.test(text) ? CONTROL_PLANE.exec(text)?.[0] : undefined;
}
