/** The first line of each file that is ours to rewrite. */
export const SIGNATURE = '# Written by kubeadm-patcher.';
