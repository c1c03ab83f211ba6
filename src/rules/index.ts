import { caCertificates } from './ca-certificates';
import { certificates } from './certificates';
import { cniDirs } from './cni-dirs';
import { componentStart } from './component-start';
import { configDrift } from './config-drift';
import { flagPaths } from './flag-paths';
import { flexVolumeDir } from './flex-volume-dir';
import { hostPathBeside } from './host-path';
import { hostSetup } from './host-setup';
import { invalidPod } from './invalid-pod';
import { kubeletRootDir } from './kubelet-root-dir';
import { nodeIp } from './node-ip';
import { removedSettings } from './removed-settings';
import type { Rule } from './rule';
import { strayManifest } from './stray-manifest';
import { volatileState } from './volatile-state';

/** In the order that they run. Each sees what the fixes before it would leave, so those that fix nothing come last. */
export const rules: readonly Rule[] = [
  strayManifest,
  removedSettings,
  flexVolumeDir,
  caCertificates,
  flagPaths,
  cniDirs,
  nodeIp,
  kubeletRootDir,
  invalidPod,
  componentStart,
  hostPathBeside([flexVolumeDir, caCertificates]),
  certificates,
  hostSetup,
  volatileState,
  configDrift,
];
