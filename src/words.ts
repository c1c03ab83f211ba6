import { closest, distance } from 'fastest-levenshtein';

/** The name that a slip of the fingers could have turned into `word`. Letter case and dashes do not count. */
export function nearest(word: string, names: readonly string[], mostEdits = 2): string | undefined {
  const plain = (text: string): string => text.toLowerCase().replaceAll('-', '');
  const best = closest(plain(word), ['', ...names.map(plain)]);
  return distance(plain(word), best) <= mostEdits ? names.find((name) => plain(name) === best) : undefined;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** "a", "a and b", or "a, b and c". */
export function inWords(items: readonly string[]): string {
  return [items.slice(0, -1).join(', '), ...items.slice(-1)].filter(Boolean).join(' and ');
}
