// The kubelet's effective settings: last flag, then --config-dir, then --config, then the default.
import { posix } from 'node:path';
import type { Json } from '../data';
import { PatcherError, unlessFailed } from '../errors';
import type { Action } from '../finding';
import { child, set } from '../formats/field';
import type { Field } from '../formats/field';
import { flagOf, settingAt } from '../formats/located';
import type { Flags, Setting } from '../formats/located';
import { unitFile } from '../formats/unit-file';
import { yaml } from '../formats/yaml';
import { withPort } from '../host/addresses';
import { walk } from '../host/files';
import type { Host } from '../host/host';
import { firstRoot, has, hostSource } from '../host/view';
import { INSTANCE_CONFIG, KUBELET_CONFIG, KUBELET_ROOT, KUBELET_UNIT } from '../kubeadm/paths';
import { canEdit, serviceFlags } from '../settings/write/service';
import { isKubeletConfiguration } from './config';
import { readService } from './systemd/service';
import type { Service } from './systemd/service';
import { directivesOf, readUnit } from './systemd/unit';

/** A setting that has both a flag and, from some release, a field in the config file. */
export interface KubeletOption {
  flag: string;
  field: string;
  since: number;
}

export const STATIC_POD_PATH: KubeletOption = { flag: 'pod-manifest-path', field: 'staticPodPath', since: 0 };
export const POD_LOGS_DIR: KubeletOption = { flag: 'pod-logs-dir', field: 'podLogsDir', since: 0 };

export interface Kubelet {
  host: Host;
  service: Service;
  flags: Flags;
  /** The file that kubeadm regenerates. */
  config: Field | undefined;
  dropIns: Field[];
  /** What kubeadm lays over the config file for this node alone. The kubelet itself never reads it. */
  instanceConfig: Field | undefined;
  /** False until kubeadm has written the config file that the unit names. */
  isConfigured: boolean;
  /** Its minor version, if known. */
  release?: number | undefined;
}

export interface KubeletSetting extends Setting {
  /** An upgrade overwrites it with the cluster's kubelet-config. */
  isRegenerated: boolean;
}

// What kubeadm's packages install, assumed for a filesystem that holds the kubelet's files but no unit.
const STOCK_UNIT = `[Service]
EnvironmentFile=-${KUBELET_ROOT}/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
EnvironmentFile=-/etc/sysconfig/kubelet
ExecStart=/usr/bin/kubelet --config=${KUBELET_CONFIG} $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
`;

export function readKubelet(host: Host): Kubelet | undefined {
  const unit = readUnit(host, KUBELET_UNIT);
  let service = unit && readService(host, unit);
  if (!service && (unit || has(host, KUBELET_CONFIG))) {
    const home = { kind: 'file', path: KUBELET_UNIT } as const;
    const stock = directivesOf({ name: KUBELET_UNIT, text: STOCK_UNIT, format: unitFile, home });
    const directives = [...stock, ...(unit?.directives ?? [])];
    service = readService(host, { name: KUBELET_UNIT, directives, dropIns: unit?.dropIns ?? [] });
  }
  if (!service) return undefined;

  const flags = serviceFlags(host, service);
  const [file, directory] = [flagOf(flags, 'config'), flagOf(flags, 'config-dir')];
  const config = file && has(host, file.value) ? readConfigFile(host, file.value) : undefined;
  const dropIns = (directory ? walk(host.files, directory.value) : [])
    .filter((path) => path.endsWith('.conf'))
    .map((path) => readConfigFile(host, path));
  const isConfigured = file ? config !== undefined : service.args.length > 1;
  const instanceConfig = unlessFailed(() => firstRoot(hostSource(host, INSTANCE_CONFIG, yaml)));
  return { host, service, flags, config, dropIns, instanceConfig, isConfigured };
}

function readConfigFile(host: Host, path: string): Field {
  const root = firstRoot(hostSource(host, path, yaml));
  if (root && isKubeletConfiguration(root)) return root;
  const remedy = 'It needs `apiVersion: kubelet.config.k8s.io/v1beta1` and `kind: KubeletConfiguration`.';
  throw new PatcherError('syntax', 'the kubelet rejects this: it is not a KubeletConfiguration', remedy, {
    file: path,
    line: 1,
  });
}

/** Nothing if the default is in effect. */
export function effective(kubelet: Kubelet, option: KubeletOption): KubeletSetting | undefined {
  const flag = flagOf(kubelet.flags, option.flag);
  if (flag) return { ...flag, isRegenerated: false };
  const file = winningFile(kubelet, option);
  const setting = file && settingAt(child(file, option.field));
  if (!setting) return undefined;
  const value = posix.resolve(posix.dirname(file.document.source.name), setting.value);
  return { value, field: setting.field, isRegenerated: file === kubelet.config };
}

function winningFile(kubelet: Kubelet, option: KubeletOption): Field | undefined {
  const { config, dropIns } = kubelet;
  // A null in a drop-in brings the default back.
  const file = dropIns.findLast((each) => child(each, option.field).value !== undefined) ?? config;
  return file && readsField(kubelet, option, file) ? file : undefined;
}

function readsField({ release }: Kubelet, option: KubeletOption, file: Field): boolean {
  if (release !== undefined || option.since === 0) return (release ?? 0) >= option.since;
  // `logging` arrived in 1.19 too, and kubeadm always writes it.
  return [option.field, 'logging'].some((key) => child(file, key).value !== undefined);
}

/** Edits the source that wins. */
export function configure(kubelet: Kubelet, option: KubeletOption, value: string): Action[] {
  const file = flagOf(kubelet.flags, option.flag) ? undefined : winningFile(kubelet, option);
  if (!file || !canEdit(kubelet.host, file)) return pin(kubelet, option, value);
  return [set(child(file, option.field), value), restartWith(option, value)];
}

/** Sets the flag, which beats whatever kubeadm regenerates. */
export function pin(kubelet: Kubelet, option: { flag: string; field?: string }, value: string): Action[] {
  return [...kubelet.flags.set(option.flag, value), restartWith(option, value)];
}

function restartWith({ flag, field }: { flag: string; field?: string }, value: string): Action {
  return {
    kind: 'restart',
    unit: KUBELET_UNIT,
    expect: { flag, value, ...(field !== undefined && { field }) },
  };
}

/** Nothing if the endpoint is turned off. */
export function healthzUrlOf({ flags, config, dropIns }: Kubelet): string | undefined {
  const valueOf = (flag: string, field: string): Json | undefined =>
    flagOf(flags, flag)?.value ??
    [config, ...dropIns]
      .map((file) => file && child(file, field).value)
      .findLast((value) => value !== undefined);
  const port = Number(valueOf('healthz-port', 'healthzPort') ?? 10248);
  const bound = valueOf('healthz-bind-address', 'healthzBindAddress');
  const address = typeof bound === 'string' && bound !== '' ? bound : '127.0.0.1';
  return port > 0 ? `http://${withPort(address, port)}/healthz` : undefined;
}
