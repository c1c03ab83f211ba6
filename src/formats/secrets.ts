// Finds credentials in configuration, so that they reach neither a report nor the journal.
import { applySplices } from './text';
import type { Range } from './text';

const NAME = String.raw`(?:token|secret|passw(?:or)?d|credentials?|discovery[-_]user|(?:certificate|private|access|api|client)[-_]?key)(?:[-_]?(?:data|id|key))?`;
// Up to its closing quote; or, if it has none, to the end of the line or of the item.
const VALUE = String.raw`((?<=")[^"\r\n].*?(?:(?<!\\)(?=")|$)|(?<=')[^'\r\n]+|(?!(?:true|false)\b)[^\s"'{[].*?(?=["']|, |$))`;

const patterns = [
  // token: x, "password": "x", --client-secret=x
  new RegExp(String.raw`${NAME}["']?[ \t]{0,20}[:=][ \t]{0,20}["']?${VALUE}`, 'dgim'),
  // A container's environment: the name, then its value on the next line.
  new RegExp(String.raw`${NAME}["']?,?\s{1,80}["']?value["']?:[ \t]{0,20}["']?${VALUE}`, 'dgim'),
  // A bootstrap token, wherever it stands.
  /\b([a-z0-9]{6}\.[a-z0-9]{16})\b/dg,
  /:\/\/([^\s/@:]{1,200}:[^\s/@]{1,200})@/dg,
  // A base64 password may hold a slash.
  /:\/\/([^\s/@:]{1,200}:[^\s@,"']{1,200})@/dg,
  // containerd's registry credentials.
  /\bauth[ \t]{0,20}=[ \t]{0,20}["']([^"'\r\n]{1,4096})/dg,
  // A line of a PEM block.
  /^[ \t]{0,80}([A-Za-z0-9+/]{64})\r?$/dgm,
];

/** In order, and without overlaps. Errs on the side of finding too much. */
export function secretsIn(text: string): Range[] {
  const found = patterns
    .flatMap((pattern) => Array.from(text.matchAll(pattern), rangeOfGroup))
    .filter(({ start, end }) => !/^(true|false)\s*$/.test(text.slice(start, end)))
    .sort((a, b) => a.start - b.start);
  const merged: Range[] = [];
  for (const range of found) {
    const last = merged.at(-1);
    if (last && range.start <= last.end) last.end = Math.max(last.end, range.end);
    else merged.push(range);
  }
  return merged;
}

export function masked(text: string): string {
  return applySplices(
    text,
    secretsIn(text).map((range) => ({ ...range, text: '***' })),
  );
}

function rangeOfGroup({ indices }: RegExpExecArray): Range {
  const [start = 0, end = 0] = indices?.[1] ?? [];
  return { start, end };
}

/** In an environment file any value may be a secret, so every line counts. */
export function linesIn(text: string): Range[] {
  return Array.from(text.matchAll(/[^\r\n]+/g), ({ 0: line, index }) => ({
    start: index,
    end: index + line.length,
  }));
}

/** What a URL holds besides its host, port and path: a user, a query or a fragment. */
const PRIVATE_PART =
  /(?<=:\/\/)[^\s/":]{1,200}:[^\s",]{1,2000}(?=@)|(?<=:\/\/)[^\s/"]+(?=@)|(?<=:\/\/[^\s?#,"]{0,2000}[?#])[^\s,"']+/g;

export function hasPrivateUrl(text: string): boolean {
  return text.search(PRIVATE_PART) >= 0;
}

export function withBareUrls(text: string): string {
  return text.replace(PRIVATE_PART, '***');
}
