// A setting's value for a report. Whoever reads the report may not be meant to see a credential.
import { textAt, valueAt } from '../../data';
import { secretsIn } from '../../formats/secrets';
import { applySplices } from '../../formats/text';
import type { NamedSetting } from './settings';

const LONGEST = 200;

/** Nothing if it is not set. */
export function describe(setting: NamedSetting | undefined): string | undefined {
  if (!setting || setting.value === null) return undefined;
  if (isConfidential(setting)) return '(hidden)';
  const text = textOf(setting);
  // The name may be all that marks the value as a secret.
  const line = `${setting.name}=${text}`;
  const masks = secretsIn(line).map((range) => ({ ...range, text: '***' }));
  const masked = applySplices(line, masks).slice(setting.name.length + 1);
  return masked.length > LONGEST ? `${masked.slice(0, LONGEST)}...` : masked;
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
