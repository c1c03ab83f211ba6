// Whether a release takes a name and a value, in words for an operator.
import { isIP } from 'node:net';
import { nearest } from '../../words';
import { ETCD, KUBELET } from '../components';
import type { ComponentName } from '../components';
import { canonicalQuantity } from '../pod-api/quantity';
import { entryOf, knowledgeOf, namesOf, verdictOf } from '.';
import type { Kind, ValueType } from '.';

export const NOUNS: Record<Kind, string> = {
  flag: 'flag',
  gate: 'feature gate',
  admissionPlugin: 'admission plugin',
  apiVersion: 'API version',
  kubeletField: 'field',
};

export interface NameFinding {
  message: string;
  remedy: string;
  /** The release was run, so the program is known to exit. */
  isCertain: boolean;
}

export function versionOf(component: ComponentName, release: number): string {
  return `${component === ETCD ? 3 : 1}.${release}`;
}

/** "kube-apiserver 1.34" or "etcd 3.6". */
export function programOf(component: ComponentName, release: number): string {
  return `${component === KUBELET ? 'the kubelet' : component} ${versionOf(component, release)}`;
}

export function findingOnName(
  kind: Kind,
  component: ComponentName,
  name: string,
  release: number,
  gateValue?: boolean,
): NameFinding | undefined {
  const entry = entryOf(kind, component, name);
  const verdict = verdictOf(entry, release, gateValue);
  if (verdict === 'accepted') return undefined;
  const program = programOf(component, release);
  const isCertain = knowledgeOf(component, release) === 'run';
  if (verdict === 'locked')
    return {
      message: `${program} has the feature gate ${name} locked to ${String(!gateValue)}`,
      remedy: 'Leave it out.',
      isCertain,
    };
  const remedy = {
    removed: `It was removed in ${versionOf(component, entry?.removed ?? release)}.`,
    'too-new': `It arrives in ${versionOf(component, entry?.added ?? release + 1)}.`,
    unknown: suggestion(name, namesOf(kind, component, release)),
  }[verdict];
  return {
    message: `${program} ${isCertain ? 'has no' : 'is not known to have the'} ${NOUNS[kind]} ${name}`,
    remedy,
    isCertain,
  };
}

export function suggestion(name: string, known: readonly string[]): string {
  const meant = nearest(name, known, Math.max(2, name.length / 2));
  return meant === undefined ? 'Check its spelling.' : `Did you mean ${meant}?`;
}

/** The name and the state of a gate or a plugin. A gate may be given with its component, as in `kube:WatchList=true`. */
export function itemParts(item: string): string[] {
  return item
    .replace(/^\s*kube:/, '')
    .split('=')
    .map((part) => part.trim());
}

/** As Go reads it. Nothing for any other word. */
export function booleanIn(text: string): boolean | undefined {
  if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
  return /^(0|f|F|false|False|FALSE)$/.test(text) ? false : undefined;
}

const FORMS: Partial<Record<ValueType, [description: string, isValid: (text: string) => boolean]>> = {
  bool: ['true or false', (text) => booleanIn(text) !== undefined],
  // Go reads a leading zero as octal.
  int: [
    'a whole number without a leading zero',
    (text) => /^[-+]?(0|[1-9]\d{0,17}|0x[\da-f]{1,15})$/i.test(text),
  ],
  uint: [
    'a whole number without a sign or a leading zero',
    (text) => /^(0|[1-9]\d{0,17}|0x[\da-f]{1,15})$/i.test(text),
  ],
  float: ['a number', (text) => /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text)],
  duration: [
    'a duration such as 90s or 1h30m',
    (text) => /^[-+]?(0|((\d+\.?\d*|\.\d+)(ns|[uµμ]s|ms|s|m|h))+)$/.test(text),
  ],
  quantity: ['a quantity such as 500Mi', (text) => canonicalQuantity(text) !== undefined],
  ip: ['an IP address', (text) => isIP(text) !== 0],
  boolMap: [
    'a list such as A=true,B=false',
    (text) =>
      text
        .split(',')
        .every(
          (item) => item === '' || booleanIn(/^[^=]+=(.*)$/.exec(item)?.[1]?.trim() ?? '') !== undefined,
        ),
  ],
};

/** The form that the value should have had. Nothing if it has it. */
export function expectedForm(type: ValueType | undefined, text: string): string | undefined {
  const [description, isValid] = (type && FORMS[type]) ?? [];
  return isValid?.(text) === false ? description : undefined;
}
