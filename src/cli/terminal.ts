// Results go to standard output, and progress and failures to standard error.
import type { WaitOptions } from '../change/options';
import type { PatchOptions, PatchReport } from '../commands/patch';
import type { Report } from '../commands/report';
import { colorsFor } from './colors';
import type { OutputOptions } from './options';
import {
  listed,
  printable,
  renderChanges,
  renderDiff,
  renderFailure,
  renderFinding,
  renderFixed,
  renderReport,
} from './render';
import type { RenderOptions } from './render';

const SECONDS_BETWEEN_LOG_LINES = 30;

let shown = '';
let isLineOpen = false;

/** On a terminal, a wait is one line that counts up. In a log, it is a line now and then. */
export const showProgress: NonNullable<WaitOptions['onProgress']> = ({ message, seconds }) => {
  const step = process.stderr.isTTY ? 1 : SECONDS_BETWEEN_LOG_LINES;
  const count = seconds === undefined || seconds < step ? '' : ` (${seconds - (seconds % step)} s)`;
  const line = `[kubeadm-patcher] ${printable(message)}${count}`;
  if (line === shown) return;
  clearProgress();
  shown = line;
  isLineOpen = process.stderr.isTTY && seconds !== undefined;
  process.stderr.write(isLineOpen ? line : `${line}\n`);
};

function clearProgress(): void {
  if (isLineOpen) process.stderr.write('\r\u001b[K');
  isLineOpen = false;
}

export function printJson(value: object): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

export function printReport(
  report: Report,
  options: OutputOptions & RenderOptions & { isQuiet?: boolean },
): void {
  clearProgress();
  process.exitCode = report.exitCode;
  if (options.output === 'json') printJson(report);
  else if (report.error) {
    const colors = colorsFor(process.stderr);
    const others = report.findings.map(
      ({ message, remedy, location }) => ({ code: 'syntax', message, remedy, location }) as const,
    );
    process.stderr.write([report.error, ...others].map((failure) => renderFailure(failure, colors)).join(''));
  } else if (!options.isQuiet) process.stdout.write(renderReport(report, options, colorsFor(process.stdout)));
}

/** The text or the diff has standard output to itself. */
export function printPatchReport(report: PatchReport, options: OutputOptions & PatchOptions): void {
  if (options.output === 'json' || report.error) {
    printReport(report, options);
    return;
  }
  process.exitCode = report.exitCode;
  process.stdout.write(
    report.output ??
      (process.stdout.isTTY ? renderDiff(printable(report.diff), colorsFor(process.stdout)) : report.diff),
  );
  const stream = report.output !== undefined || options.diff ? process.stderr : process.stdout;
  const colors = colorsFor(stream);
  const lines = [
    ...report.mended.map((finding) =>
      renderFixed(finding, colors, options.diff && !options.inPlace ? 'WOULD FIX' : 'FIXED'),
    ),
    options.emitPatches === undefined ? '' : renderChanges(report.changes),
    ...report.findings.map((finding) => renderFinding(finding, colors)),
    ...listed('Not checked', report.notChecked).map((line) => `${line}\n`),
    ...report.notes.map((note) => `${printable(note)}\n`),
  ];
  stream.write(lines.join(''));
}
