// Words of a command line, and the long flags among them as Go's pflag reads them.
import { PatcherError } from '../errors';
import { limits } from './limits';
import { applySplices } from './text';
import type { Range } from './text';

export interface Word extends Range {
  value: string;
}

export interface FlagUse<W> {
  value: string;
  /** The word that names the flag, and the one that holds its value: the same word for `--x=v`. */
  first: W;
  last: W;
}

/** `unit` is a directive's value, where C escapes work. `variable` is an expanded `$NAME`, or a shell command. */
export type Dialect = 'unit' | 'variable';

const WORD = /(?:\\[^]?|"(?:\\[^]|[^"\\])*"?|'(?:\\[^]|[^'\\])*'?|[^ \t\r\n"'\\])+/g;
// Bytes are taken in runs, since several may spell one character. None may be zero.
const C_ESCAPE_OR_QUOTE =
  /(?:\\x(?!00)[\da-fA-F]{2}|\\(?!000)[0-3][0-7]{2})+|\\(?:u(?!0000)|U(?!0{8})00(?:0[\da-fA-F]|10))[\da-fA-F]{4}|\\[^]?|["']/g;
const ESCAPES: Record<string, string | undefined> = {
  a: '\u0007',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  s: ' ',
  t: '\t',
  v: '\v',
};

export function splitWords(line: string, dialect: Dialect): Word[] {
  if (line.length > limits.settingsLength) {
    const message = `a command line is longer than ${limits.settingsLength} characters`;
    throw new PatcherError('limit', message, 'Shorten it: Linux runs no argument of half that length.');
  }
  return Array.from(line.matchAll(WORD), ({ 0: raw, index }) => ({
    value: unquote(raw, dialect),
    start: index,
    end: index + raw.length,
  }));
}

function unquote(raw: string, dialect: Dialect): string {
  let quote = '';
  return raw.replace(dialect === 'unit' ? C_ESCAPE_OR_QUOTE : /\\[^]?|["']/g, (match) => {
    if (match.startsWith('\\')) return dialect === 'unit' ? unescapeC(match) : match.slice(1);
    if (quote && match !== quote) return match;
    quote = quote ? '' : match;
    return '';
  });
}

function unescapeC(escape: string): string {
  const letter = escape.charAt(1);
  if (escape.length <= 2) return ESCAPES[letter] ?? (/["'\\]/.test(letter) ? letter : escape);
  const codes = escape
    .split('\\')
    .slice(1)
    .map((digits) => (/^\d/.test(digits) ? parseInt(digits, 8) : parseInt(digits.slice(1), 16)));
  return /u/i.test(letter) ? String.fromCodePoint(...codes) : Buffer.from(codes).toString();
}

/** The programs take underscores for dashes. */
export function flagName(spelt: string): string {
  return spelt.replaceAll('_', '-');
}

/** Every use of `--name`, in order. The last one wins. */
export function usesOf<W extends { value: string }>(words: readonly W[], name: string): FlagUse<W>[] {
  const uses: FlagUse<W>[] = [];
  let pending: W | undefined;
  for (const word of words) {
    const text = word.value;
    const end = 2 + name.length;
    if (pending) {
      uses.push({ value: text, first: pending, last: word });
      pending = undefined;
    } else if ((text.length === end || text[end] === '=') && text.startsWith('--')) {
      if (flagName(text.slice(2, end)) !== name) continue;
      if (text.length === end) pending = word;
      else uses.push({ value: text.slice(end + 1), first: word, last: word });
    }
  }
  return uses;
}

/** The value of every use of `--name` among a program's arguments. */
export function flagValues(args: readonly string[], name: string): string[] {
  const words = args.map((value) => ({ value }));
  return usesOf(words, name).map(({ value }) => value);
}

/** The word that should replace `use.last`. */
export function wordWithValue(use: FlagUse<{ value: string }>, value: string): string {
  return use.last.value.slice(0, use.last.value.length - use.value.length) + value;
}

/** Sets every use of a flag, or else appends it. The value must need no quoting. */
export function withFlag(line: string, dialect: Dialect, name: string, value: string): string {
  const words = splitWords(line, dialect);
  const uses = usesOf(words, name);
  if (uses.length === 0) {
    // Before a shell's redirections, if there are any.
    const last = words.findLast((word) => word.value.startsWith('--'));
    const isRedirected = words.some((word) => /^\d?[<>]/.test(word.value));
    const end = (isRedirected && last?.value.includes('=') ? last : words.at(-1))?.end ?? 0;
    return `${line.slice(0, end)}${end ? ' ' : ''}--${name}=${value}${line.slice(end)}`;
  }
  const splices = uses.map((use) => {
    const { start, end } = use.last;
    const raw = line.slice(start, end);
    const at = use.value === '' ? -1 : raw.lastIndexOf(use.value);
    // Quotes around the old value stay around the new one.
    const text =
      at < 0 ? wordWithValue(use, value) : raw.slice(0, at) + value + raw.slice(at + use.value.length);
    return { start, end, text };
  });
  return applySplices(line, splices);
}

export function withoutFlag(line: string, dialect: Dialect, name: string): string {
  const words = splitWords(line, dialect);
  const previousEnds = new Map(words.map((word, index) => [word, words[index - 1]?.end]));
  const splices = usesOf(words, name).map(({ first, last }) => ({
    start: previousEnds.get(first) ?? first.start,
    end: last.end,
    text: '',
  }));
  return applySplices(line, splices).trimStart();
}
