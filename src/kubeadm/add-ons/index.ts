// The two add-ons that kubeadm installs, and how each can be kept as it is.

export interface AddOn {
  name: 'coredns' | 'kube-proxy';
  subject: string;
  /** As kubectl names them. */
  workload: string;
  configMap: string;
  /** The section of a ClusterConfiguration that has its `disabled`. */
  section: string;
  /** The target of its patches, and the first kubeadm that takes them. */
  target: string;
  patchedSince: number;
}

export const COREDNS: AddOn = {
  name: 'coredns',
  subject: 'CoreDNS',
  workload: 'deployment/coredns',
  configMap: 'configmap/coredns',
  section: 'dns',
  target: 'corednsdeployment',
  patchedSince: 31,
};

export const KUBE_PROXY: AddOn = {
  name: 'kube-proxy',
  subject: 'kube-proxy',
  workload: 'daemonset/kube-proxy',
  configMap: 'configmap/kube-proxy',
  section: 'proxy',
  target: 'kubeproxydaemonset',
  patchedSince: 37,
};

export const ADD_ONS = [COREDNS, KUBE_PROXY];

/** These leave an add-on alone if its ConfigMap is gone. A later kubeadm goes by `disabled` alone. */
export const HEEDS_MISSING_CONFIG_MAP = { first: 19, last: 31 };

/** The minor version of the CoreDNS that each release installs. */
export const COREDNS_LINES: Record<number, number | undefined> = {
  29: 11,
  30: 11,
  31: 11,
  32: 11,
  33: 12,
  34: 12,
  35: 13,
};
