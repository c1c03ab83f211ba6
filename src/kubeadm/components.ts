// The components that kubeadm sets up.
import type { Located } from '../formats/located';

export const CONTROLLER_MANAGER = 'kube-controller-manager';
export const API_SERVER = 'kube-apiserver';
export const SCHEDULER = 'kube-scheduler';
export const ETCD = 'etcd';
export const KUBELET = 'kubelet';
export const CONTROL_PLANE = [ETCD, API_SERVER, CONTROLLER_MANAGER, SCHEDULER] as const;

export type ControlPlaneName = (typeof CONTROL_PLANE)[number];

export type ComponentName = ControlPlaneName | typeof KUBELET;

export function isControlPlaneName(name: string): name is ControlPlaneName {
  return CONTROL_PLANE.some((each) => each === name);
}

export const COMPONENTS: readonly ComponentName[] = [...CONTROL_PLANE, KUBELET];

/** One use of a flag. */
export interface Flag extends Located {
  /** As it is spelt, without its dashes. */
  name: string;
  /** kubeadm adds it by itself. */
  isBuiltIn?: boolean;
}

/** A setting that has both a flag and, from some release, a field in the config file. */
export interface KubeletOption {
  flag: string;
  field: string;
  since: number;
}
