// CRI-O's config. A flag wins, then a variable, then the files under crio.conf.d, then crio.conf.
import type { Field } from '../../formats/document';
import type { Located } from '../../formats/located';
import { toml } from '../../formats/toml';
import { walk } from '../../host/files';
import type { Host } from '../../host/host';
import { installedVersionOf } from '../../host/programs';
import { firstRoot, has, hostSource } from '../../host/view';
import { serviceUses } from '../systemd/flags';
import { programIn, readService, variableOf } from '../systemd/service';
import type { Service } from '../systemd/service';
import { readUnit } from '../systemd/unit';

export const CRIO_UNIT = 'crio.service';
const CONFIG = '/etc/crio/crio.conf';

export interface Crio {
  service: Service | undefined;
  /** The main file, and the directory of its drop-ins. Either is empty if it is turned off. */
  config: string;
  dropIns: string;
  /** Each overrides those before it. */
  files: Field[];
  /** Of the program on disk. Only a running host tells. */
  version(): string | undefined;
}

/** Nothing if CRI-O is not installed and `isAssumed` is false. */
export function readCrio(host: Host, isAssumed: boolean): Crio | undefined {
  const unit = readUnit(host, CRIO_UNIT);
  const service = unit && readService(host, unit);
  const config = optionOf(service, 'config')?.value ?? CONFIG;
  const dropIns = optionOf(service, 'config-dir')?.value ?? `${CONFIG}.d`;
  // Every file in the directory counts, whatever its name.
  const paths = [config, ...(dropIns ? walk(host.files, dropIns) : [])].filter(
    (path) => path && has(host, path),
  );
  if (paths.length === 0 && !isAssumed && !unit) return undefined;
  const files = paths.flatMap((path) => firstRoot(hostSource(host, path, toml)) ?? []);
  const program = (service && programIn(service, 'crio')) ?? 'crio';
  return { service, config, dropIns, files, version: () => installedVersionOf(host, program) };
}

/** Each flag has a variable, such as CONTAINER_CNI_PLUGIN_DIR, which Flatcar's extension sets. */
export function variableFor(flag: string): string {
  return `CONTAINER_${flag.replaceAll('-', '_').toUpperCase()}`;
}

/** What the unit gives CRI-O, by a flag or its variable. */
export function optionOf(service: Service | undefined, flag: string): Located | undefined {
  const variable = service && variableOf(service, variableFor(flag));
  return (service && serviceUses(service, flag).at(-1)) ?? (variable?.value ? variable : undefined);
}
