// Results go to standard output, and failures to standard error.
import type { PatchOptions, PatchReport } from '../commands/patch';
import type { Report } from '../commands/report';
import { colorsFor } from './colors';
import type { OutputOptions } from './options';
import { clearProgress } from './progress';
import {
  notCheckedIn,
  renderChanges,
  renderDiff,
  renderFailure,
  renderFinding,
  renderFixed,
  renderReport,
} from './render';
import type { RenderOptions } from './render';
import { renderMetrics } from './render-metrics';
import type { MetricsSource } from './render-metrics';
import { printable } from './text';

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

/** A failure is a status too, or the last good file would stay in use. */
export function printMetrics(report: Report, source: MetricsSource): void {
  printReport(report, { output: 'text', isQuiet: true });
  process.stdout.write(renderMetrics(report, source));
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
    ...notCheckedIn(report).map((line) => `${line}\n`),
    ...report.notes.map((note) => `${printable(note)}\n`),
  ];
  stream.write(lines.join(''));
}
