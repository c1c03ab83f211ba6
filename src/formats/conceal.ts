// What a report may show of a file. No list of secret names is complete, so a value is shown only if it is known to be harmless.
import { SIGNATURE } from '../signature';
import { withoutMark } from './byte-order-mark';
import { masked, withBareUrls } from './secrets';
import { lineEnd, lineStart } from './text';

export const HIDDEN = '***';

const HARMLESS_KEYS = new Set([
  ...[
    'apiVersion',
    'kind',
    'name',
    'namespace',
    'component',
    'tier',
    'image',
    'imagePullPolicy',
    'priorityClassName',
    'priority',
    'controllers',
    'op',
  ],
  ...['type', 'pathType', 'scheme', 'protocol', 'port', 'mode', 'cgroupDriver', 'clusterDomain', 'dnsDomain'],
  ...[
    'clusterName',
    'encryptionAlgorithm',
    'kubeadm-patcher/files-changed',
    'imageRepository',
    'imageTag',
    'kubernetesVersion',
    'authorization-mode',
    'enable-admission-plugins',
  ],
]);
const ADDRESS = String.raw`(\d{1,3}(\.\d{1,3}){3}|\[?[\da-f]{0,4}(:[\da-f]{0,4}){2,7}\]?)(/\d{1,3}|:\d{1,5})?`;
// Its names are words, and not base64.
const PATH = String.raw`(unix://)?(/([a-z\d._~-]{1,40}|[A-Z][a-z._-]{1,20}))+/?`;
const WHOLE_PATH = new RegExp(`^${PATH}$`);
const HARMLESS_VALUE = new RegExp(
  `^(${[
    String.raw`|---|true|false|null|\{\}|\[\]|[|>][-+]?|[{[\]}]+`,
    // A count, a quantity, a duration or a version.
    String.raw`-?\d{1,5}(\.\d{1,3})?(%|[kKMGT]i?)?|(\d{1,5}(ms|[hms]))+|v?\d\.\d+\.\d+`,
    // A feature gate or an API, with its switch.
    String.raw`([A-Z][A-Za-z\d]{1,60}|[a-z\d.]{1,60}/[a-z\d/]{1,60})=(true|false)`,
    PATH,
    `(https?://)?${ADDRESS}`,
    'etcd|kube-(apiserver|controller-manager|scheduler)',
  ].join('|')})$`,
);
const VARIABLES = /(^|[\s{,"'])(env|extraEnvs)["']?:/;
// Indentation and dashes, then a flag or a key.
const LINE =
  /^(\s*(?:- +)*)((?:["']?--[a-z][\w-]{0,60}(?:=|$))|(?:["']?\$?[A-Za-z][\w./-]{0,80}["']?(?::(?: +|$)| *= *(?=[^=]))))?(.*?)(\r?)$/s;
// A comma ends a word only before a space or a quote: a flag's own list has neither.
const WORD = /(?:[^\s,[\]{}]|,(?![\s"'\]}]|$)|(?<=\$)\{\w+\}|(?<=[=/])\[[\da-f:]+\])+/g;
const LONGEST_LOOK_BACK = 16 * 1024;

function isHarmless(value: string): boolean {
  return value
    .split(/, ?/)
    .every((item) =>
      HARMLESS_VALUE.test(item.replace(/^[["']+(?=.)|(?<=.)["'\]]+$/g, '').replace(/^["']$/, '')),
    );
}

/** Whether Kubernetes defines a flag or a field of this name. It takes its secrets from files, so these hold none. */
export type IsKnown = (name: string) => boolean;

/** The one judge of a value. `name` is its flag or key. */
export function shownValue(name: string, value: string, isKnown: IsKnown): string {
  // As in --kubelet-client-key, which names the file of a secret.
  if (name.endsWith('-key') && WHOLE_PATH.test(value) && isKnown(name)) return value;
  const bare = withBareUrls(value);
  // The name may be all that marks the value as a secret.
  const shown = masked(`${name}=${bare}`).slice(name.length + 1);
  const isPlain = HARMLESS_KEYS.has(name) && /^["']?[\w./:@,-]+["']?$/.test(value);
  return isKnown(name) || isPlain || isHarmless(value) ? shown : HIDDEN;
}

/** A command line, or a list or a map in one line. `first` is the name that goes with its first word. */
export function shownWords(text: string, first: string, isKnown: IsKnown): string {
  let name = first;
  return text.replace(WORD, (word) => {
    const [, names = '', value = '', quotes = ''] =
      /^(["']?(?:[\w.-]+=["']?)*)(.*?)(["']*:?)$/s.exec(word) ?? [];
    const given = /([a-z][\w.-]*)=["']?$/i.exec(names)?.[1];
    const isFlag = /^--?[a-z][\w-]*$/.test(value) && (given === undefined || value.startsWith('--'));
    if (isFlag || (given === undefined && quotes.endsWith(':') && /^[A-Za-z][\w./-]*$/.test(value))) {
      name = isFlag ? value : value.replace(/^value$/, name);
      return word;
    }
    const owner = given ?? name;
    name = owner === 'name' ? value : '';
    if (/^(\$\{?\w+\}?|\\|-)$/.test(value)) return word;
    return (
      names +
      (isUnknownFlag(owner, isKnown) && !value.startsWith('/')
        ? HIDDEN
        : shownValue(owner.replace(/^-+/, ''), value, isKnown)) +
      quotes
    );
  });
}

/** The word after it may be a secret, however short. */
function isUnknownFlag(word: string, isKnown: IsKnown): boolean {
  return word.startsWith('-') && !isKnown(word.replace(/^-+/, ''));
}

/**
 * The line at `offset`. A variable's value is hidden on every line. One that we do not change may be of any kind, so
 * there a known name counts only for a flag or a field with one word.
 */
export function shownLine(text: string, offset: number, isKnown?: IsKnown, isChanged = true): string {
  const start = lineStart(text, offset);
  const line = withoutMark(text.slice(start, lineEnd(text, start)));
  const above = text
    .slice(Math.max(0, start - LONGEST_LOOK_BACK), start)
    .split(/\r?\n/)
    .slice(0, -1);
  const [, margin = '', label = '', rest = ''] = LINE.exec(line) ?? [];
  const key = label.replace(/^["']?-*|["']?\s*[:=]\s*$/g, '');
  const value = rest.replace(/(^|\s+)#.*|,$/s, '');
  if (isInVariables(line, above) && !(key === 'name' && /^["']?[\w.-]+["']?$/.test(value)) && value !== '')
    return margin + label + HIDDEN;
  const comment = /(^|\s)#/.test(rest) ? `${value && ' '}# ${HIDDEN}` : rest.slice(value.length);
  const isTable = /^\s*\[[\w."' -]+\]\s*$/.test(line) && label === '' && margin.trim() === '';
  if (isTable || line === SIGNATURE) return line;
  // The line above may name what this one holds.
  const previous = above.at(-1) ?? '';
  const flagAbove = /^[\s-]*["']?(--?[a-z][\w-]*)["']?,?\s*$/.exec(previous.replace(/^\s*- /, ''))?.[1] ?? '';
  const name = key === 'value' ? (/\bname["']?: *["']?([\w.-]+)/.exec(previous)?.[1] ?? key) : key;
  const isItem = label === '' && /- +$/.test(margin) && !/^["']?-/.test(value);
  const setting = isItem ? listAbove(margin, above) : name;
  const isSetting = /^["']?--/.test(label) || key === 'value' || /[A-Z]/.test(setting);
  if (isKnown?.(setting) && isSetting && /^[^\s{[@]+$/.test(value) && (isItem || !isChanged))
    return margin + label + shownValue(setting, value, isKnown) + comment;
  if (isKnown && isChanged) {
    const isWords = label === '' || /^[{[]|\s["']?(--?[a-z]|\w+=)|^["']?(\w+=|--[a-z])/.test(value);
    return (
      margin +
      label +
      (isWords
        ? shownWords(value, label === '' ? flagAbove : name, isKnown)
        : shownValue(name, value, isKnown)) +
      comment
    );
  }
  const isSecret =
    masked(`${previous}\n${line}`).replace(/^.*\n/, '') !== line ||
    (label === '' && flagAbove !== '' && !/^["']?\//.test(value));
  const isShown = !isSecret && shownValue(key, value, () => false) === value;
  return margin + label + (isShown ? value + comment : HIDDEN);
}

/** The key of the list of words that has an item with this margin. */
function listAbove(margin: string, above: readonly string[]): string {
  return /^\s*(\w+):$/.exec(above.findLast((each) => !each.startsWith(margin)) ?? '')?.[1] ?? '';
}

/** By the indentation of the lines above. */
function isInVariables(line: string, above: readonly string[]): boolean {
  // A list's dashes may stand as far left as its key.
  const depthOf = (each: string): number =>
    (/^ */.exec(each)?.[0].length ?? 0) + (/^ *- /.test(each) ? 0.5 : 0);
  let depth = depthOf(line);
  if (VARIABLES.test(line)) return true;
  for (const each of above.toReversed()) {
    if (/^\s*(#|$)/.test(each) || depthOf(each) >= depth) continue;
    if (VARIABLES.test(each)) return true;
    depth = depthOf(each);
  }
  return false;
}
