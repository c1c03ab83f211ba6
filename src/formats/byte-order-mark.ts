// A text keeps its mark, so that an edited file does too. `documentRanges` starts after it, and so no parser meets one.
const MARK = '\ufeff';

export function hasMark(text: string): boolean {
  return text.startsWith(MARK);
}

export function withoutMark(text: string): string {
  return hasMark(text) ? text.slice(MARK.length) : text;
}
