// The names that Kubernetes gives to the directory of FlexVolume drivers.
import type { KubeletOption } from './components';

/** Where the kubelet and the controller manager look unless told otherwise. */
export const DEFAULT_FLEX_VOLUME_DIR = '/usr/libexec/kubernetes/kubelet-plugins/volume/exec';
export const FLEX_VOLUME_FLAG = 'flex-volume-plugin-dir';
/** kubeadm's name for the volume. An extra volume of this name replaces it. */
export const FLEX_VOLUME_NAME = 'flexvolume-dir';
export const VOLUME_PLUGIN_DIR: KubeletOption = {
  flag: 'volume-plugin-dir',
  field: 'volumePluginDir',
  since: 19,
};

/** It tells Rook's operator where to install its driver. */
export const ROOK_VARIABLE = 'FLEXVOLUME_DIR_PATH';
