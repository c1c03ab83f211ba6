import { caCertificates } from './ca-certificates';
import { cniDirs } from './cni-dirs';
import { flexVolumeDir } from './flex-volume-dir';
import { hostPath } from './host-path';
import { kubeletRootDir } from './kubelet-root-dir';
import { nodeIp } from './node-ip';
import type { Rule } from './rule';
import { strayManifest } from './stray-manifest';

/** In the order that they run. Each sees what the fixes of those before it would leave. */
export const rules: readonly Rule[] = [
  strayManifest,
  flexVolumeDir,
  caCertificates,
  hostPath,
  cniDirs,
  nodeIp,
  kubeletRootDir,
];
