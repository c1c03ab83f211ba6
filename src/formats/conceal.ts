// What a report may show of a file. No list of secret names is complete, so a value is shown only if it is known to be harmless.
import { masked } from './secrets';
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
  ],
  ...['type', 'pathType', 'scheme', 'protocol', 'port', 'mode', 'cgroupDriver', 'clusterDomain', 'dnsDomain'],
  ...[
    'clusterName',
    'imageRepository',
    'kubernetesVersion',
    'authorization-mode',
    'enable-admission-plugins',
  ],
]);
const ADDRESS = String.raw`(\d{1,3}(\.\d{1,3}){3}|\[?[\da-f]{0,4}(:[\da-f]{0,4}){2,7}\]?)(/\d{1,3}|:\d{1,5})?`;
const HARMLESS_VALUE = new RegExp(
  `^(${[
    String.raw`|---|true|false|null|\{\}|\[\]|[|>][-+]?|[{[\]}]+`,
    // A count, a quantity, a duration or a version.
    String.raw`-?\d{1,5}(\.\d{1,3})?(%|[kKMGT]i?)?|(\d{1,5}(ms|[hms]))+|v?\d\.\d+\.\d+`,
    // A path whose names are words, and not base64.
    String.raw`(unix://)?(/([a-z\d._~-]{1,40}|[A-Z][a-z._-]{1,20}))+/?`,
    `(https?://)?${ADDRESS}`,
    'etcd|kube-(apiserver|controller-manager|scheduler)',
  ].join('|')})$`,
);
const VARIABLES = /(^|[\s{,"'])(env|extraEnvs)["']?:/;
// Indentation and dashes, then a flag or a key.
const LINE =
  /^(\s*(?:- +)*)((?:["']?--[a-z][\w-]{0,60}(?:=|$))|(?:["']?[A-Za-z][\w./-]{0,80}["']?(?::(?: +|$)| *= *(?=[^=]))))?(.*?)(\r?)$/s;
const LONGEST_LOOK_BACK = 16 * 1024;

export function isHarmless(value: string): boolean {
  return value
    .split(/, ?/)
    .every((item) =>
      HARMLESS_VALUE.test(item.replace(/^[["']+(?=.)|(?<=.)["'\]]+$/g, '').replace(/^["']$/, '')),
    );
}

/**
 * The line at `offset`. Of one that is `ours`, only what looks like a credential is hidden. A variable's value is
 * hidden on every line.
 */
export function shownLine(text: string, offset: number, isOurs = false): string {
  const start = lineStart(text, offset);
  const line = text.slice(start, lineEnd(text, start)).replace('\ufeff', '');
  const above = text
    .slice(Math.max(0, start - LONGEST_LOOK_BACK), start)
    .split(/\r?\n/)
    .slice(0, -1);
  const [, margin = '', label = '', rest = ''] = LINE.exec(line) ?? [];
  const key = label.replace(/^["']?-*|["']?\s*[:=]\s*$/g, '');
  const value = rest.replace(/(^|\s+)#.*|,$/s, '');
  if (isInVariables(line, above) && !(key === 'name' && /^["']?[\w.-]+["']?$/.test(value)) && value !== '')
    return margin + label + HIDDEN;
  // The line above may name the secret whose value this one holds.
  const withoutCredentials = masked(`${above.at(-1) ?? ''}\n${line}`).replace(/^.*\n/, '');
  if (isOurs) return withoutOthersWords(withoutCredentials);
  const isTable = /^\s*\[[\w."' -]+\]\s*$/.test(line) && label === '' && margin.trim() === '';
  const isShown =
    withoutCredentials === line &&
    (isTable || isHarmless(value) || (HARMLESS_KEYS.has(key) && /^["']?[\w./:@,-]+["']?$/.test(value)));
  const comment = /(^|\s)#/.test(rest) ? `${value && ' '}# ${HIDDEN}` : rest.slice(value.length);
  return margin + label + (isShown ? value + comment : HIDDEN);
}

/** A line that we change may be a command line with other people's words, or have their comment. */
function withoutOthersWords(line: string): string {
  const [, code = line, comment] = /^(.*?\S)(\s+#.*)$/.exec(line) ?? [];
  const [, margin = '', label = '', rest = ''] = LINE.exec(code) ?? [];
  const shown = (word: string): string => {
    const [, names = '', value = '', quotes = ''] =
      /^(["']?(?:[\w.-]+=["']?)*)(.*?)(["']*)$/.exec(word) ?? [];
    const isShown = isHarmless(value) || /^(--?[a-z][\w-]*|\$\{?\w+\}?|\\|-)$/.test(value);
    return isShown ? word : names + HIDDEN + quotes;
  };
  const isCommandLine = /\s["']?(--?[a-z]|\w+=)/.test(rest) && !/^[{[]/.test(rest);
  return (
    margin + label + (isCommandLine ? rest.replace(/\S+/g, shown) : rest) + (comment ? ` # ${HIDDEN}` : '')
  );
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
