import type { Action, Expectation } from '../../finding';
import type { KubeletOption } from '../../kubeadm/components';
import type { Component } from '../../node/component';
import { flag, kubeletOption } from '../desired';
import { restartOf, write } from '.';

/** Sets a kubelet's flag, which beats whatever kubeadm regenerates, and has a running one start with it. */
export function pin(kubelet: Component, option: Omit<Expectation, 'value'>, value: string): Action[] {
  return [
    ...write(kubelet, [flag(option.flag, value)]),
    ...restartOf(kubelet, { flag: option.flag, value, ...(option.field && { field: option.field }) }),
  ];
}

/** Sets it where it wins. */
export function configure(kubelet: Component, option: KubeletOption, value: string): Action[] {
  return [
    ...write(kubelet, [kubeletOption(option, value)]),
    ...restartOf(kubelet, { flag: option.flag, value, field: option.field }),
  ];
}
