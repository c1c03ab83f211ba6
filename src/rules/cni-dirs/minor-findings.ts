// What works is left alone, though it may not do what its owner expects.
import type { RuleFinding } from '../../finding';
import type { Host } from '../../host/host';
import { probe } from '../../host/view';
import type { Snapshot } from '../../node/snapshot';
import { holdsPlugin, networkIn } from '../../settings/cni/loader';
import type { CniLoader } from '../../settings/cni/loader';
import { isLostAtReboot } from './directories';

export function minorFindings({ host, node }: Snapshot, loaders: readonly CniLoader[]): RuleFinding[] {
  if (!node) return [];
  const hasWritable = loaders.some(({ binDirs }) =>
    binDirs.some(({ value }) => probe(host, value).isWritable),
  );
  const firstBinDirs = new Set(loaders.flatMap(({ binDirs }) => binDirs[0]?.value ?? []));
  return [
    ...[...firstBinDirs].flatMap((directory) => onBinDir(host, directory, hasWritable)),
    ...loaders.flatMap((loader) => onNetwork(host, loader)),
    ...onDisagreement(loaders),
  ];
}

function warning(message: string, remedy: string): RuleFinding[] {
  return [{ severity: 'warning', message, remedy }];
}

function onBinDir(host: Host, directory: string, hasWritable: boolean): RuleFinding[] {
  const { entry, isWritable, reason = '' } = probe(host, directory);
  if (!isWritable && !hasWritable) {
    const remedy = 'If your network needs to install one, move it with `--cni-bin-dir`.';
    return warning(`no CNI plugin can be installed in ${directory}: ${reason}`, remedy);
  }
  if (isLostAtReboot(host, directory)) {
    const remedy = 'Unless something installs them at each boot, move them with `--cni-bin-dir`.';
    return warning(`the CNI plugins in ${directory} will not outlive a reboot`, remedy);
  }
  // In an image that was unpacked without root, nothing is root's.
  if (!entry || [0, probe(host, '/').entry?.uid].includes(entry.uid)) return [];
  return warning(
    `${directory} is owned by user ${entry.uid}, so installers without CAP_DAC_OVERRIDE cannot write there`,
    `Run \`chown root ${directory}\`.`,
  );
}

function onNetwork(host: Host, { name, binDirs, confDir }: CniLoader): RuleFinding[] {
  const network = networkIn(host, confDir.value);
  const missing = network?.plugins.find(
    (plugin) => !binDirs.some(({ value }) => holdsPlugin(host, value, plugin)),
  );
  if (!network || missing === undefined) return [];
  return warning(
    `the network in ${network.file} needs the plugin ${missing}, which ${name} will not find`,
    `Install it in ${binDirs[0]?.value ?? 'the binary directory'}, unless the network's own installer is about to.`,
  );
}

function onDisagreement([first, ...others]: readonly CniLoader[]): RuleFinding[] {
  const namesOf = ({ binDirs, confDir }: CniLoader): string =>
    `${binDirs[0]?.value ?? 'nothing'} and ${confDir.value}`;
  const dissenter = first && others.find((other) => namesOf(other) !== namesOf(first));
  if (!dissenter) return [];
  return warning(
    `${first.name} uses ${namesOf(first)}, but ${dissenter.name} uses ${namesOf(dissenter)}`,
    'Make them agree with `--cni-bin-dir` and `--cni-conf-dir`.',
  );
}
