// CRI-O's CNI settings. Every file under crio.conf.d overrides crio.conf, whatever its name.
import { child, itemsOf, remove, set } from '../../formats/field';
import type { Field } from '../../formats/field';
import { toml } from '../../formats/toml';
import { walk } from '../../host/files';
import { cleanPath, firstRoot, has, hostSource } from '../host-view';
import type { Host } from '../host-view';
import { DEFAULT_CNI_BIN_DIR, DEFAULT_CNI_CONF_DIR } from '../paths';
import { setList, settingAt } from '../setting';
import { readUnit } from '../systemd/unit';
import { pathSetting, typed } from './loader';
import type { CniLoader } from './loader';

const UNIT = 'crio.service';
const CONFIG = '/etc/crio/crio.conf';
const OWN_DROP_IN = `${CONFIG}.d/90-kubeadm-patcher.conf`;

export function readCrio(host: Host, isAssumed: boolean): CniLoader | undefined {
  const paths = [CONFIG, ...walk(host.files, `${CONFIG}.d`)].filter((path) => has(host, path));
  if (paths.length === 0 && !isAssumed && !readUnit(host, UNIT)) return undefined;
  const read = (path: string): Field[] => [firstRoot(hostSource(host, path, toml)) ?? []].flat();
  const files = paths.flatMap(read);
  const [fallback] = paths.includes(OWN_DROP_IN) ? [files[paths.indexOf(OWN_DROP_IN)]] : read(OWN_DROP_IN);
  return fallback && crioLoader(files, fallback, UNIT);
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
  const listed = itemsOf(list).flatMap((each) => settingAt(each) ?? []);
  const appended = settingAt(deprecated);
  const binDirs = [...(list.value === undefined ? [undefined] : listed), ...(appended ? [appended] : [])];
  return {
    name: 'CRI-O',
    unit,
    binDirs: binDirs.map((setting) => pathSetting(setting, DEFAULT_CNI_BIN_DIR)),
    confDir: pathSetting(settingAt(confDir), DEFAULT_CNI_CONF_DIR),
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
