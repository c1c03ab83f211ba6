// The kubelet's effective settings: last flag, then --config-dir, then --config, then the default.
import { posix } from 'node:path';
import { PatcherError, unlessFailed } from '../errors';
import type { Location } from '../errors';
import type { Field } from '../formats/document';
import { child, pathOf, textOf } from '../formats/field';
import { locatedAt, whereIs } from '../formats/located';
import type { Located } from '../formats/located';
import { unitFile } from '../formats/unit-file';
import { yaml } from '../formats/yaml';
import { withPort } from '../host/addresses';
import { walk } from '../host/files';
import type { Host } from '../host/host';
import { firstRoot, has, hostSource } from '../host/view';
import { booleanIn } from '../kubeadm/accepted/judge';
import { isKubeletConfiguration } from '../kubeadm/api';
import { KUBELET } from '../kubeadm/components';
import type { KubeletOption } from '../kubeadm/components';
import { INSTANCE_CONFIG, KUBELET_CONFIG, KUBELET_ROOT, KUBELET_UNIT } from '../kubeadm/paths';
import { componentWith, flagOf } from './component';
import type { Component } from './component';
import { flagsAmong } from './pods/flag-words';
import { serviceUses } from './systemd/flags';
import { programIn, readService } from './systemd/service';
import type { Service } from './systemd/service';
import { directivesOf, readUnit } from './systemd/unit';

export const STATIC_POD_PATH: KubeletOption = { flag: 'pod-manifest-path', field: 'staticPodPath', since: 0 };
export const POD_LOGS_DIR: KubeletOption = { flag: 'pod-logs-dir', field: 'podLogsDir', since: 0 };
const ENDPOINT: KubeletOption = {
  flag: 'container-runtime-endpoint',
  field: 'containerRuntimeEndpoint',
  since: 0,
};

/** The one that runs on this node. Its `config` is the file that kubeadm regenerates. */
export interface Kubelet extends Component {
  host: Host;
  service: Service;
  dropIns: Field[];
  /** What kubeadm lays over the config file for this node alone. The kubelet itself never reads it. */
  instanceConfig: Field | undefined;
  /** False until kubeadm has written the config file that the unit names. */
  isConfigured: boolean;
  /** Its minor version, if known. */
  release?: number | undefined;
  /** If its `config` is generated: what from. */
  sharedConfig?: Field | undefined;
}

const RUNNING = { name: KUBELET, subject: 'the kubelet', isGenerated: false };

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

  const component = componentOf(service);
  const [file, directory] = [flagOf(component, 'config'), flagOf(component, 'config-dir')];
  const config = file && has(host, file.value) ? readConfigFile(host, file.value) : undefined;
  const dropIns = (directory ? walk(host.files, directory.value) : [])
    .filter((path) => path.endsWith('.conf'))
    .map((path) => readConfigFile(host, path));
  const isConfigured = file ? config !== undefined : service.args.length > 1;
  const instanceConfig = unlessFailed(() => firstRoot(hostSource(host, INSTANCE_CONFIG, yaml)));
  return { ...component, host, service, config, dropIns, instanceConfig, isConfigured };
}

function componentOf(service: Service): Component {
  const { execStart, args } = service;
  const words = args.map(({ value, carrier = execStart }) => ({ value, field: carrier.field }));
  return {
    ...componentWith(flagsAmong(words, KUBELET), {
      ...RUNNING,
      origin: { kind: 'unit' },
      field: execStart.field,
    }),
    uses: (flag) => serviceUses(service, flag),
  };
}

export function isNodeKubelet(component: Component): component is Kubelet {
  return component.origin.kind === 'unit';
}

/** A kubelet as one KubeletConfiguration describes it. */
export function kubeletIn(config: Field): Component {
  return { ...componentWith([], { ...RUNNING, origin: { kind: 'kubelet-config' }, field: config }), config };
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

/** Of an option that is a path. Nothing if the default is in effect. */
export function effective(kubelet: Kubelet, option: KubeletOption): Located | undefined {
  const flag = flagOf(kubelet, option.flag);
  if (flag) return flag;
  const file = winningFile(kubelet, option);
  const setting = file && locatedAt(child(file, option.field));
  return (
    setting && { ...setting, value: posix.resolve(posix.dirname(file.document.source.name), setting.value) }
  );
}

export function winningFile(kubelet: Kubelet, option: KubeletOption): Field | undefined {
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

/** The value in effect of a flag, or else of its field, which may have dots. Nothing for the default. */
export function settingOf(kubelet: Kubelet, flag: string, field?: string): Located | undefined {
  const { config, dropIns } = kubelet;
  const winner = [config, ...dropIns]
    .flatMap((file) => (file && field !== undefined ? [child(file, ...field.split('.'))] : []))
    .findLast(({ value }) => value !== undefined);
  const value = winner?.value;
  const isScalar = winner && value !== undefined && typeof value !== 'object';
  return flagOf(kubelet, flag) ?? (isScalar ? { value: String(value), field: winner } : undefined);
}

export function switchOf(kubelet: Kubelet, flag: string, field: string): boolean | undefined {
  return booleanIn(settingOf(kubelet, flag, field)?.value ?? '');
}

/** A generated config is in no file yet, so its settings are shown where they are stored. */
export function locationIn({ config, sharedConfig }: Kubelet, setting?: Located): Location | undefined {
  const isGenerated = sharedConfig && setting?.field.document === config?.document;
  return whereIs(isGenerated && setting ? { field: child(sharedConfig, ...pathOf(setting.field)) } : setting);
}

/** The same for a path. In a config file, it is relative to that file. */
export function pathSettingOf(kubelet: Kubelet, flag: string, field?: string): Located | undefined {
  const setting = settingOf(kubelet, flag, field);
  const base = flagOf(kubelet, flag) ? '/' : posix.dirname(flagOf(kubelet, 'config')?.value ?? '/');
  return setting?.value
    ? { ...setting, value: posix.resolve('/', base, setting.value.replace(/^unix:\/\//, '')) }
    : undefined;
}

/** Nothing if the unit starts it through another program. */
export function programOf({ service }: Kubelet): string | undefined {
  return programIn(service, KUBELET);
}

/** `kubeadm upgrade` to 1.35 takes this flag out of its own file, and 1.35.0 fails if it finds the file empty. */
export function isLeftToKubeadm(flag: string, { document }: Field, running = 0): boolean {
  return (
    flag === 'pod-infra-container-image' &&
    document.source.name.endsWith('/kubeadm-flags.env') &&
    running < 35
  );
}

/** Nothing if the endpoint is turned off. */
export function healthzUrlOf(kubelet: Kubelet): string | undefined {
  const port = Number(settingOf(kubelet, 'healthz-port', 'healthzPort')?.value ?? 10248);
  const address = settingOf(kubelet, 'healthz-bind-address', 'healthzBindAddress')?.value || '127.0.0.1';
  return port > 0 ? `http://${withPort(address, port)}/healthz` : undefined;
}

export function runtimeEndpointOf(kubelet: Kubelet): string | undefined {
  const inFiles = [winningFile(kubelet, ENDPOINT), kubelet.instanceConfig].map(
    (file) => file && textOf(file, ENDPOINT.field),
  );
  return [flagOf(kubelet, ENDPOINT.flag)?.value, ...inFiles].find(Boolean);
}
