// Apart from the sample node, which needs jest, so that the benchmarks can use them too.
export const DEFAULT_DIR = '/usr/libexec/kubernetes/kubelet-plugins/volume/exec';
export const MANIFEST = '/etc/kubernetes/manifests/kube-controller-manager.yaml';
export const KUBELET_CONFIG = '/var/lib/kubelet/config.yaml';
