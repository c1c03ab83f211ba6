// A fleet's report as text. Nearly every word of it comes from some node.
import { severities } from '../finding';
import type { Disagreement, FleetFinding, FleetReport } from '../commands/fleet/summary';
import { relevantGaps } from '../commands/reporting';
import type { Colors } from './colors';
import { renderFinding, VERDICTS } from './render';
import { printable, table, wrap } from './text';

const MOST_NAMES = 10;
const STATUSES = [...severities, 'healthy'] as const;

export function renderFleet(report: FleetReport, colors: Colors): string {
  const { findings, nodes, disagreements, notes } = report;
  const closing = [...notes, ...relevantGaps(report).map((each) => `Not checked: ${each}.`)].map(oneLine);
  return [
    ...findings.map((finding) => renderGroup(finding, nodes.length, colors)),
    ...disagreements.map(renderDisagreement),
    [...closing, verdictOf(report, colors), ''].join('\n'),
  ].join('\n');
}

/** A line break would let a node write a line that passes for ours. */
function oneLine(text: string): string {
  return printable(text).replaceAll('\n', '\\n');
}

function renderGroup(finding: FleetFinding, total: number, colors: Colors): string {
  const { message, location, severity, nodes } = finding;
  const place = location && {
    ...location,
    file: oneLine(location.file),
    excerpt: oneLine(location.excerpt ?? ''),
  };
  const text = renderFinding({ ...finding, message: oneLine(message), location: place }, colors);
  if (nodes.length === 0) return text;
  // Nothing else tells the operator which nodes the answer leaves out.
  const names = listed(nodes, severity === 'unknown' ? Infinity : MOST_NAMES);
  return `${text}${wrap(`On ${nodes.length} of ${counted(total)}: ${names}`, '  ')}\n`;
}

function renderDisagreement({ setting, values }: Disagreement): string {
  const rows = values.map(({ value, nodes }) => [
    `  ${oneLine(value)}`,
    counted(nodes.length),
    listed(nodes, 3),
  ]);
  return `The nodes differ in ${oneLine(setting)}:\n${table(rows)}`;
}

function listed(names: readonly string[], most: number): string {
  const shown = oneLine(names.slice(0, most).join(', '));
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

function counted(nodes: number): string {
  return `${nodes} ${nodes === 1 ? 'node' : 'nodes'}`;
}

function verdictOf({ status, nodes }: FleetReport, colors: Colors): string {
  const counts = STATUSES.flatMap((each) => {
    const count = nodes.filter((node) => node.status === each).length;
    return count === 0 ? [] : [`${count} ${each}`];
  });
  const verdict = VERDICTS[status];
  const line =
    nodes.length === 0 ? `${verdict}.` : `${verdict}. ${counted(nodes.length)}: ${counts.join(', ')}.`;
  return status === 'healthy' ? colors.green(line) : colors.bold(line);
}
