// Progress, on standard error.
import type { Progress } from '../change/progress';
import { printable } from './text';

const SECONDS_BETWEEN_LOG_LINES = 15;

let shown = '';
let isLineOpen = false;

/** On a terminal, a wait is one line that counts up. In a log, it is a line now and then. */
export function showProgress({ message, seconds, limit, cause }: Progress): void {
  const { isTTY, columns } = process.stderr;
  const round = Math.floor((seconds ?? 0) / (isTTY ? 1 : SECONDS_BETWEEN_LOG_LINES));
  if (shown === `${round} ${message}`) return;
  shown = `${round} ${message}`;
  clearProgress();
  isLineOpen = isTTY && seconds !== undefined;
  const count = seconds === undefined ? '' : ` (${seconds}${limit === undefined ? '' : ` of ${limit}`} s)`;
  const line = printable(`[kubeadm-patcher] ${message}${count}${cause === undefined ? '' : `: ${cause}`}`);
  // A line that wraps could not be erased.
  process.stderr.write(isLineOpen ? line.replace(/\s/g, ' ').slice(0, (columns || 80) - 1) : `${line}\n`);
}

export function clearProgress(): void {
  if (isLineOpen) process.stderr.write('\r\u001b[K');
  isLineOpen = false;
}
