// A setting's value for a report. Whoever reads the report may not be meant to see a credential.
import { textAt, valueAt } from '../../data';
import { HIDDEN, isHarmless } from '../../formats/conceal';
import { masked } from '../../formats/secrets';
import { entryOf } from '../accepted';
import { CONTROL_PLANE, KUBELET } from '../component';
import type { NamedSetting } from './settings';

const LONGEST = 200;
const POD_FIELDS =
  /^(image|imagePullPolicy|ports|(resources|securityContext|metadata\.labels)\..*|metadata\.name(space)?|\w+Probe\.httpGet\.(host|port|scheme)|spec\.(priority\w*|dnsPolicy|tolerations|securityContext\..*))$/;

/** Nothing if it is not set. */
export function describe(setting: NamedSetting | undefined): string | undefined {
  if (!setting || setting.value === null) return undefined;
  const text = textOf(setting).replace(/(?<=:\/\/)[^\s/@]+(?=@)|(?<=:\/\/[^\s?]*\?)[^\s,]+/g, HIDDEN);
  // The name may be all that marks the value as a secret.
  const shown = masked(`${setting.name}=${text}`).slice(setting.name.length + 1);
  if (isConfidential(setting) || !(isKnown(setting) || isHarmless(text))) return '(hidden)';
  return shown.length > LONGEST ? `${shown.slice(0, LONGEST)}...` : shown;
}

/** Kubernetes takes its secrets from files, so the settings that it defines hold none. */
function isKnown({ kind, name, key }: NamedSetting): boolean {
  if (kind === 'flag') return CONTROL_PLANE.some((component) => entryOf('flag', component, String(key[0])));
  if (kind !== 'field') return kind !== 'command';
  const isKubelets = [name, String(key[0])].some((field) => entryOf('kubeletField', KUBELET, field));
  return isKubelets ? !name.endsWith('URL') : POD_FIELDS.test(name);
}

/** A variable or an HTTP header may hold a credential under any name. */
export function isConfidential({ kind, name }: NamedSetting): boolean {
  return kind === 'env' || (kind === 'field' && /header/i.test(name));
}

function textOf({ kind, value }: NamedSetting): string {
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
