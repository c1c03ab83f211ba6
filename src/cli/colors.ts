import { createColors } from 'picocolors';
import type { Stream } from './streams';

// Loading picocolors opens Node's standard output, which is slow, so plain text does without it.
const PLAIN = {
  bold: String,
  dim: String,
  red: String,
  green: String,
  yellow: String,
  magenta: String,
  cyan: String,
};

export type Colors = Record<keyof typeof PLAIN, (text: string) => string>;

export function colorsFor(stream: Stream): Colors {
  return stream.isTerminal() && !process.env.NO_COLOR && process.env.TERM !== 'dumb'
    ? createColors(true)
    : PLAIN;
}
