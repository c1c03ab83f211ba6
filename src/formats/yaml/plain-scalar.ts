// What an unquoted scalar means to Kubernetes: YAML 1.1, but for dates and base 60, which stay strings.
const meaning = (value: boolean | null, words: string): [string, boolean | null][] =>
  words.split('|').map((word) => [word, value]);
const WORDS = new Map([
  ...meaning(null, '|~|null|Null|NULL'),
  ...meaning(true, 'y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON'),
  ...meaning(false, 'n|N|no|No|NO|false|False|FALSE|off|Off|OFF'),
]);
const NUMBER_LIKE = /^(?:[-+][\d._]|\.?\d)/;
const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[oO]?[0-7]+|0[bB][01]+)$/;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;

export function resolvePlain(source: string): string | number | boolean | null {
  const word = WORDS.get(source);
  return word === undefined ? (numberOf(source) ?? source) : word;
}

function numberOf(source: string): number | undefined {
  if (!NUMBER_LIKE.test(source)) return undefined;
  const digits = source.replaceAll('_', '');
  const [, sign, magnitude] = INTEGER.exec(digits) ?? [];
  if (magnitude) return (sign === '-' ? -1 : 1) * Number(magnitude.replace(/^0(?=\d)/, '0o'));
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : undefined;
}

/** Whether every YAML reader takes this text, unquoted, for the same string. */
export function canBePlain(text: string, isInFlow: boolean): boolean {
  // A flag cannot be mistaken for another type, so only a comment or a key could cut it short.
  if (!isInFlow && /^--[a-z][ -~]*$/.test(text)) return !/ #|: |[: ]$/.test(text);
  // A quantity or a duration.
  if (/^\d+([hkms]|[KMGTP]i?B?)$/.test(text)) return true;
  if (!/^(?:-{0,2}[A-Za-z_/]|\d+\.\d+\.\d)[\w/.=~+@,:* -]*$/.test(text) || / ( |$)/.test(text)) return false;
  return !(isInFlow ? /[,:]/ : /:( |$)/).test(text) && resolvePlain(text) === text;
}
