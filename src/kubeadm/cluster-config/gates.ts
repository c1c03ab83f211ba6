/** kubeadm's own feature gates, with the first release that lacks each. Up to 1.34, kubeadm was asked. */
export const KUBEADM_GATES = new Map([
  ['IPv6DualStack', 24],
  ['UnversionedKubeletConfigMap', 26],
  ['UpgradeAddonsBeforeControlPlane', 31],
  ['EtcdLearnerMode', 33],
  ['WaitForAllControlPlaneComponents', 35],
  ['ControlPlaneKubeletLocalMode', 36],
  ['NodeLocalCRISocket', 37],
  ['PublicKeysECDSA', 37],
  ['RootlessControlPlane', Infinity],
]);
