// A text as the journal keeps it: whole, but for its credentials. Those are not ours to change, so at a
// rollback they are still in the file, and are found there again by their digests.
import { createHash, randomBytes } from 'node:crypto';
import * as v from 'valibot';
import { linesIn, secretsIn } from '../formats/secrets';
import type { Range } from '../formats/text';

export const KeptText = v.object({
  digest: v.string(),
  salt: v.string(),
  pieces: v.array(v.union([v.string(), v.object({ withheld: v.string() })])),
});
export type KeptText = v.InferOutput<typeof KeptText>;

export function digestOf(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

/** Each credential, then each of its words: where one has no clear end, it runs on into what we change. */
function credentialsIn(text: string): Range[] {
  return secretsIn(text).flatMap((secret) => [
    secret,
    ...Array.from(text.slice(secret.start, secret.end).matchAll(/[^\s"',\]}]+/g), ({ 0: word, index }) => ({
      start: secret.start + index,
      end: secret.start + index + word.length,
    })),
  ]);
}

function secretsOf(text: string): string[] {
  return [...credentialsIn(text), ...linesIn(text)].map(({ start, end }) => text.slice(start, end));
}

/** In a confidential file, every line that `replacement` leaves alone counts as a credential. */
export function keep(text: string, replacement: string, isConfidential: boolean): KeptText {
  const salt = randomBytes(8).toString('hex');
  const surviving = new Set(secretsOf(replacement));
  const lines = isConfidential ? linesIn(text) : [];
  const candidates = [...lines, ...credentialsIn(text)]
    .filter(({ start, end }) => surviving.has(text.slice(start, end)))
    .sort((a, b) => a.start - b.start);

  const pieces: KeptText['pieces'] = [];
  let copied = 0;
  for (const { start, end } of candidates) {
    if (start < copied) continue;
    pieces.push(text.slice(copied, start), { withheld: digestOf(salt + text.slice(start, end)) });
    copied = end;
  }
  return { digest: digestOf(text), salt, pieces: [...pieces, text.slice(copied)] };
}

/** Nothing if a withheld part is no longer in `current`, or the pieces are damaged. */
export function restore({ digest, salt, pieces }: KeptText, current: string): string | undefined {
  const known = new Map(secretsOf(current).map((secret) => [digestOf(salt + secret), secret]));
  const text = pieces
    .map((piece) => (typeof piece === 'string' ? piece : (known.get(piece.withheld) ?? '')))
    .join('');
  return digestOf(text) === digest ? text : undefined;
}
