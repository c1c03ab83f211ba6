// CRI-O's CNI settings.
import { posix } from 'node:path';
import { PatcherError } from '../../errors';
import { refuse } from '../../finding';
import type { Action } from '../../finding';
import type { Field } from '../../formats/document';
import { child, itemsOf, remove, set } from '../../formats/field';
import { locatedAt } from '../../formats/located';
import type { Located } from '../../formats/located';
import { locationOf } from '../../formats/source';
import { toml } from '../../formats/toml';
import { cleanPath } from '../../host/files';
import type { Host } from '../../host/host';
import { firstRoot, hostSource } from '../../host/view';
import { DEFAULT_CNI_BIN_DIR, DEFAULT_CNI_CONF_DIR } from '../../kubeadm/paths';
import { CRIO_UNIT, variableFor } from '../../node/runtimes/crio';
import type { Crio } from '../../node/runtimes/crio';
import { serviceUses } from '../../node/systemd/flags';
import { variableOf } from '../../node/systemd/service';
import type { Service } from '../../node/systemd/service';
import { setServiceFlag, setVariable } from '../write/service';
import { pathInEffect, setList, typed } from './loader';
import type { CniLoader } from './loader';

const OWN_DROP_IN = '90-kubeadm-patcher.conf';

/** An option that the unit gives CRI-O. */
interface Override {
  uses: Located[];
  set(value: string): Action[];
}

export function nodeCrioLoader(host: Host, { service, config, dropIns, files }: Crio): CniLoader | undefined {
  const override = (flag: string): Override | undefined => service && overrideOf(host, service, flag);
  const own = dropIns ? posix.join(dropIns, OWN_DROP_IN) : config;
  const fallback =
    files.find(({ document }) => document.source.name === own) ?? firstRoot(hostSource(host, own, toml));
  if (!fallback) return undefined;

  const loader = crioLoader(files, fallback, CRIO_UNIT);
  const [binDirs, confDir] = [override('cni-plugin-dir'), override('cni-config-dir')];
  return {
    ...loader,
    ...(binDirs && overriddenBinDirs(binDirs)),
    ...(confDir && {
      confDir: pathInEffect(confDir.uses.at(-1), DEFAULT_CNI_CONF_DIR),
      setConfDir: (directory) => confDir.set(directory),
    }),
  };
}

function overrideOf(host: Host, service: Service, flag: string): Override | undefined {
  const uses = serviceUses(service, flag);
  if (uses.length > 0) return { uses, set: (value) => setServiceFlag(host, service, flag, value) };
  const name = variableFor(flag);
  const variable = variableOf(service, name);
  return variable?.value
    ? { uses: [variable], set: (value) => setVariable(host, service, name, flag, value) }
    : undefined;
}

function overriddenBinDirs(override: Override): Pick<CniLoader, 'binDirs' | 'setBinDirs'> {
  const [, repeated] = override.uses;
  return {
    binDirs: override.uses.flatMap(({ value, field }) =>
      value.split(',').map((each) => ({ value: cleanPath(each), field })),
    ),
    setBinDirs: (directories) =>
      repeated ? refuse(isRepeated(repeated)) : override.set(directories.join(',')),
  };
}

function isRepeated({ field }: Located): PatcherError {
  const remedy = 'Give it once, with commas between the directories, and run the command again.';
  return new PatcherError(
    'unsafe-edit',
    '--cni-plugin-dir is given more than once',
    remedy,
    locationOf(field),
  );
}

export function isCrioConfig(root: Field): boolean {
  return child(root, 'crio', 'network').value !== undefined;
}

/** A key that no file sets is written to `fallback`. */
export function crioLoader(files: readonly Field[], fallback: Field, unit?: string): CniLoader {
  const fieldOf = (key: string): Field =>
    files.map((file) => child(file, 'crio', 'network', key)).findLast(({ value }) => value !== undefined) ??
    child(fallback, 'crio', 'network', key);
  const list = typed('CRI-O', fieldOf('plugin_dirs'), 'list');
  const deprecated = typed('CRI-O', fieldOf('plugin_dir'), 'string');
  const confDir = typed('CRI-O', fieldOf('network_dir'), 'string');
  const listed = itemsOf(list).flatMap((each) => locatedAt(each) ?? []);
  const appended = locatedAt(deprecated);
  const binDirs = [...(list.value === undefined ? [undefined] : listed), ...(appended ? [appended] : [])];
  return {
    name: 'CRI-O',
    unit,
    binDirs: binDirs.map((setting) => pathInEffect(setting, DEFAULT_CNI_BIN_DIR)),
    confDir: pathInEffect(locatedAt(confDir), DEFAULT_CNI_CONF_DIR),
    setBinDirs: (directories) => {
      const staysAppended = appended && cleanPath(appended.value) === directories.at(-1);
      // An entry that stays keeps its spelling, trailing slash and all.
      const spelt = directories
        .slice(0, staysAppended ? -1 : undefined)
        .map((directory) => listed.find(({ value }) => cleanPath(value) === directory)?.value ?? directory);
      return [...setList(list, spelt), ...(appended && !staysAppended ? [remove(deprecated)] : [])];
    },
    setConfDir: (directory) => [set(confDir, directory)],
  };
}
