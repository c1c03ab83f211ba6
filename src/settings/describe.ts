// A setting's value for a report. Whoever reads the report may not be meant to see a credential.
import { textAt, valueAt } from '../data';
import { HIDDEN, shownValue } from '../formats/conceal';
import { entryOf } from '../kubeadm/accepted';
import { CONTROL_PLANE, KUBELET } from '../kubeadm/components';
import type { Setting } from './setting';

const LONGEST = 200;
// A token may be anywhere in these.
const PRIVATE_FLAGS = /header$|^(discovery(-proxy)?|manifest-url)$/;
const PLACES =
  /^(path|(host|mount|sub)Path|dataDir|(bin|conf)_(dirs?|template)|plugin_dirs|network_dir|What|Where)$/;
const POD_FIELDS =
  /^(image|imagePullPolicy|ports|(resources|securityContext|metadata\.labels)\..*|metadata\.name(space)?|\w+Probe\.httpGet\.(host|port|scheme)|spec\.(priority\w*|dnsPolicy|tolerations|securityContext\..*))$/;

/** Nothing if it is not set. */
export function describe(setting: Setting | undefined): string | undefined {
  if (!setting || setting.value === null) return undefined;
  const shown = isConfidential(setting)
    ? HIDDEN
    : shownValue(setting.name, textOf(setting), () => isKnown(setting));
  if (shown === HIDDEN) return '(hidden)';
  return shown.length > LONGEST ? `${shown.slice(0, LONGEST)}...` : shown;
}

/** For a line or a patch, which gives no more than the name. */
export function isKnownName(name: string): boolean {
  const isKubelets = entryOf('kubeletField', KUBELET, name) !== undefined && !/URL|header/i.test(name);
  const isFlag = ([...CONTROL_PLANE, KUBELET] as const).some((component) => entryOf('flag', component, name));
  return isKubelets || (isFlag && !PRIVATE_FLAGS.test(name)) || PLACES.test(name);
}

function isKnown({ kind, name, key }: Setting): boolean {
  if (kind === 'flag')
    return (
      !PRIVATE_FLAGS.test(String(key[0])) &&
      CONTROL_PLANE.some((component) => entryOf('flag', component, String(key[0])))
    );
  if (kind !== 'field') return kind !== 'command';
  const isKubelets = [name, String(key[0])].some((field) => entryOf('kubeletField', KUBELET, field));
  return isKubelets ? !name.endsWith('URL') : POD_FIELDS.test(name);
}

/** A variable or an HTTP header may hold a credential under any name. */
export function isConfidential({ kind, name }: Setting): boolean {
  return kind === 'env' || (kind === 'field' && /header/i.test(name));
}

function textOf({ kind, value }: Setting): string {
  if (kind === 'container') return textAt(value, 'image') ?? 'a container';
  if (kind === 'mount') {
    const source = Object.keys(valueAt(value, ['volume']) ?? {}).find((key) => key !== 'name') ?? 'no volume';
    const notes = [
      valueAt(value, ['mount', 'readOnly']) === true ? 'read-only' : 'writable',
      textAt(value, 'volume', 'hostPath', 'type'),
      textAt(value, 'mount', 'subPath'),
      textAt(value, 'mount', 'mountPropagation'),
    ];
    return `${textAt(value, 'volume', 'hostPath', 'path') ?? source} (${notes.filter(Boolean).join(', ')})`;
  }
  const words = Array.isArray(value) && kind !== 'field' ? value : [value];
  return words
    .map((word) => (typeof word === 'string' && word !== '' ? word : JSON.stringify(word)))
    .join(' ');
}
