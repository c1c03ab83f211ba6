// containerd's CNI settings.
import { PatcherError } from '../../errors';
import { refuse } from '../../finding';
import type { Action } from '../../finding';
import type { Field } from '../../formats/document';
import { child, itemsOf, set, textOf } from '../../formats/field';
import { locatedAt } from '../../formats/located';
import { locationOf } from '../../formats/source';
import { cleanPath } from '../../host/files';
import { DEFAULT_CNI_BIN_DIR, DEFAULT_CNI_CONF_DIR } from '../../kubeadm/paths';
import { configVersionOf, CRI_PLUGINS, criSettingOf, isEmptyConfig } from '../../node/runtimes/containerd';
import type { Containerd } from '../../node/runtimes/containerd';
import { pathInEffect, setList, typed } from './loader';
import type { CniLoader } from './loader';

export function containerdLoader(containerd: Containerd | undefined, unit?: string): CniLoader | undefined {
  const main = containerd?.files[0];
  if (!main || containerd.disabledAt) return undefined;
  const fieldOf = (key: string, type: 'string' | 'list' = 'string'): Field =>
    typed('containerd', criSettingOf(containerd, main, 'cni', key), type);
  const write = (edits: Action[]): Action[] => {
    // Without a version, containerd 1 would silently ignore the table.
    if (isEmptyConfig(main)) return [set(child(main, 'version'), 2), ...edits];
    const longNamed = child(main, 'plugins', CRI_PLUGINS.get(2) ?? '');
    return configVersionOf(main) === 1 && longNamed.value !== undefined
      ? refuse(lacksVersion(longNamed))
      : edits;
  };

  const [single, several, confDir, template] = [
    fieldOf('bin_dir'),
    fieldOf('bin_dirs', 'list'),
    fieldOf('conf_dir'),
    fieldOf('conf_template'),
  ];
  const listed = itemsOf(several).flatMap((each) => locatedAt(each) ?? []);
  const usesList = listed.length > 0 && !locatedAt(single);
  return {
    name: 'containerd',
    unit,
    binDirs: usesList
      ? listed.map(({ value, field }) => ({ value: cleanPath(value), field }))
      : [pathInEffect(locatedAt(single), DEFAULT_CNI_BIN_DIR)],
    rival: listed.some(({ value }) => cleanPath(value) !== DEFAULT_CNI_BIN_DIR)
      ? locatedAt(single)
      : undefined,
    confDir: pathInEffect(locatedAt(confDir), DEFAULT_CNI_CONF_DIR),
    setBinDirs: (directories) =>
      write(usesList ? setList(several, directories) : [set(single, directories[0] ?? '')]),
    setConfDir: (directory) => write([set(confDir, directory)]),
    template: { value: textOf(template) ?? '', field: template, set: (path) => write([set(template, path)]) },
  };
}

/** A second CRI table, under the short name, would compete with this one wherever it is read. */
function lacksVersion(table: Field): PatcherError {
  const message = 'this table belongs to config version 2, which the file does not declare';
  const remedy = 'containerd 1 ignores it. Check its settings, and put `version = 2` at the top.';
  return new PatcherError('unsafe-edit', message, remedy, locationOf(table));
}
