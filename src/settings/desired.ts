// How a rule or a command says what it wants.
import { textAt, valueAt } from '../data';
import type { Json } from '../data';
import { cleanPath } from '../host/files';
import type { KubeletOption } from '../kubeadm/components';
import type { HostMount, Volume } from '../kubeadm/volume';
import type { DesiredSetting, Setting } from './setting';

export function flag(name: string, ...values: string[]): DesiredSetting {
  return { kind: 'flag', key: [name], value: values };
}

export function noFlag(name: string): DesiredSetting {
  return without({ kind: 'flag', key: [name] });
}

export function variable(name: string, value: string | undefined): DesiredSetting {
  return { kind: 'env', key: [name], value: value === undefined ? value : { name, ...(value && { value }) } };
}

export function kubeletOption(option: KubeletOption, value: string): DesiredSetting {
  return { kind: 'field', key: [option.field], value, option };
}

export function mount(volume: Volume, replaces: readonly HostMount[] = []): DesiredSetting {
  const { name, hostPath: path, mountPath, isReadOnly, type } = volume;
  const value = {
    mount: { mountPath, name, ...(isReadOnly && { readOnly: true }) },
    volume: { hostPath: { path, type }, name },
  };
  return { kind: 'mount', key: [cleanPath(mountPath)], value, replaces };
}

export function noMount(old: HostMount): DesiredSetting {
  return { kind: 'mount', key: [cleanPath(old.mountPath)], value: undefined, replaces: [old] };
}

export function without({ kind, key }: Pick<Setting, 'kind' | 'key'>): DesiredSetting {
  return { kind, key, value: undefined };
}

/** Of a mount's value. Nothing unless it is a hostPath. */
export function volumeIn(value: Json | undefined): Volume | undefined {
  const source = valueAt(value, ['volume', 'hostPath']);
  if (!source) return undefined;
  return {
    name: textAt(value, 'mount', 'name') ?? '',
    hostPath: textAt(source, 'path') ?? '',
    mountPath: textAt(value, 'mount', 'mountPath') ?? '',
    isReadOnly: valueAt(value, ['mount', 'readOnly']) === true,
    type: textAt(source, 'type') ?? '',
  };
}
