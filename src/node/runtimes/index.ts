// The container runtime that the kubelet talks to.
import type { Field } from '../../formats/document';
import { child, textOf } from '../../formats/field';
import type { Host } from '../../host/host';
import { perObject } from '../../memo';
import { flagOf } from '../component';
import { runtimeEndpointOf } from '../kubelet';
import { ownNodeOf } from '../snapshot';
import type { Snapshot } from '../snapshot';
import { configVersionOf, CONTAINERD_UNIT, criSettingOf, readContainerd } from './containerd';
import { CRIO_UNIT, optionOf, readCrio } from './crio';

export interface Runtime {
  name: 'containerd' | 'CRI-O';
  unit: string;
  /** Where it is told not to serve the kubelet, as in the config of Docker's package. */
  disabledAt?: Field | undefined;
  /** As in 1.7.24. That of the program on disk, or else of the one that the Node reports. */
  version: string | undefined;
  /** From CRI's RuntimeConfig, a kubelet learns the cgroup driver. Nothing if that depends on the version. */
  tellsDriver: boolean | undefined;
  /** Nothing if it depends on a shim that we do not know. */
  driver: { value: string; field: Field | undefined } | undefined;
}

/** Nothing for another runtime, or if its files are not found. Throws if they cannot be read. */
export const runtimeOf = perObject((snapshot: Snapshot): Runtime | undefined => {
  const { host, node } = snapshot;
  const kubelet = node?.kubelet;
  const endpoint = kubelet && runtimeEndpointOf(kubelet);
  // With no endpoint, a kubelet before 1.24 talks to Docker.
  const isDefault = !endpoint && (kubelet?.release ?? 0) >= 24;
  if (!kubelet || flagOf(kubelet, 'container-runtime')?.value === 'docker') return undefined;
  const reported = /^(?:containerd|cri-o):\/\/v?(\d+\.\d+\.\d+)/.exec(
    ownNodeOf(snapshot)?.runtimeVersion ?? '',
  )?.[1];
  if (endpoint?.includes('crio')) return crioOn(host, reported);
  return isDefault || endpoint?.includes('containerd') ? containerdOn(host, reported) : undefined;
});

export function isAtLeast(version: string, least: string): boolean {
  return version.localeCompare(least, 'en', { numeric: true }) >= 0;
}

function containerdOn(host: Host, reported: string | undefined): Runtime | undefined {
  const containerd = readContainerd(host, false);
  const main = containerd?.files[0];
  if (!main) return undefined;
  const setting = (...path: string[]): Field => criSettingOf(containerd, main, ...path);
  const handler = ['containerd', 'runtimes', textOf(setting('containerd', 'default_runtime_name')) || 'runc'];
  const type = textOf(setting(...handler, 'runtime_type')) ?? '';
  const field = setting(...handler, 'options', 'SystemdCgroup');
  // The second is for the shim that containerd 2 dropped.
  const isSystemd = field.value === true || setting('systemd_cgroup').value === true;
  const version = containerd.version() ?? reported;
  return {
    name: 'containerd',
    unit: CONTAINERD_UNIT,
    disabledAt: containerd.disabledAt,
    version,
    tellsDriver: Number(configVersionOf(main)) >= 3 || (version ? isAtLeast(version, '2') : undefined),
    driver: /^$|\.runc\.|\.linux$/.test(type)
      ? { value: isSystemd ? 'systemd' : 'cgroupfs', field }
      : undefined,
  };
}

function crioOn(host: Host, reported: string | undefined): Runtime | undefined {
  const crio = readCrio(host, false);
  if (!crio) return undefined;
  const field = crio.files
    .map((file) => child(file, 'crio', 'runtime', 'cgroup_manager'))
    .findLast(({ value }) => value !== undefined);
  const version = crio.version() ?? reported;
  return {
    name: 'CRI-O',
    unit: CRIO_UNIT,
    version,
    tellsDriver: version ? isAtLeast(version, '1.28') : undefined,
    driver: optionOf(crio.service, 'cgroup-manager') ?? {
      value: (field && textOf(field)) || 'systemd',
      field,
    },
  };
}
