// Words of a command line, and the long flags among them as Go's pflag reads them.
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
  return [...line.matchAll(WORD)].map(({ 0: raw, index }) => ({
    value: unquote(raw, dialect),
    start: index,
    end: index + raw.length,
  }));
}

function unquote(raw: string, dialect: Dialect): string {
  let quote = '';
  return raw.replace(/\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|[0-7]{3}|[^]?)|["']/g, (match, escaped?: string) => {
    if (escaped !== undefined) return dialect === 'unit' ? unescapeC(escaped) : escaped;
    if (quote && match !== quote) return match;
    quote = quote ? '' : match;
    return '';
  });
}

function unescapeC(escaped: string): string {
  if (escaped.length <= 1) return ESCAPES[escaped] ?? (/["'\\]/.test(escaped) ? escaped : `\\${escaped}`);
  return String.fromCharCode(/^[xu]/.test(escaped) ? parseInt(escaped.slice(1), 16) : parseInt(escaped, 8));
}

/** Every use of `--name`, in order. The last one wins. Underscores may stand for dashes. */
export function usesOf<W extends { value: string }>(words: readonly W[], name: string): FlagUse<W>[] {
  return words.flatMap((word, index) => {
    const [, flag, value] = /^--([\w-]+)(?:=(.*))?$/s.exec(word.value) ?? [];
    if (flag?.replaceAll('_', '-') !== name) return [];
    if (value !== undefined) return [{ value, first: word, last: word }];
    const next = words[index + 1];
    return next ? [{ value: next.value, first: word, last: next }] : [];
  });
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
  const splices = usesOf(words, name).map(({ first, last }) => {
    const previous = words[words.indexOf(first) - 1];
    return { start: previous?.end ?? first.start, end: last.end, text: '' };
  });
  return applySplices(line, splices).trimStart();
}
