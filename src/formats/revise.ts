const MOST_TRIES = 20;
// A backward search costs the product of the two lengths.
const LONGEST_NEEDLE = 200;

/**
 * Changes part of a string without touching the rest of its source, so that its line breaks, quotes and
 * escapes stay. `raw` is how `before` is written; `read` says what a candidate source means.
 */
export function revise(
  raw: string,
  before: string,
  after: string,
  read: (raw: string) => string | undefined,
): string | undefined {
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  while (head < shortest && before[head] === after[head]) head++;
  let tail = 0;
  while (tail < shortest - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  // The word that leads up to the change is what finds it in the source.
  while (head > 0 && /[\s"']/.test(before.charAt(head - 1))) head--;
  while (head > 0 && !/[\s"']/.test(before.charAt(head - 1))) head--;

  const old = before.slice(head, before.length - tail);
  const replacement = after.slice(head, after.length - tail);
  const needle = old.slice(0, LONGEST_NEEDLE);
  let at = old === '' ? -1 : raw.lastIndexOf(needle);
  for (let tries = 0; at >= 0 && tries < MOST_TRIES; tries++) {
    const candidate = raw.slice(0, at) + replacement + raw.slice(at + old.length);
    if (raw.startsWith(old, at) && read(candidate) === after) return candidate;
    at = at === 0 ? -1 : raw.lastIndexOf(needle, at - 1);
  }
  return undefined;
}
