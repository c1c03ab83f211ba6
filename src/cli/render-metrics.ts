// A report in Prometheus's text format, for node_exporter's textfile collector.
import type { FleetReport } from '../commands/fleet/summary';
import type { Measurements, Report, ReportedFinding } from '../commands/report';
import { relevantGaps } from '../commands/reporting';
import { VERDICTS } from './render';

/** node_exporter joins its files, so a name has one help text and a sample says which command it is from. */
const METRICS = {
  status: 'Is 1 for the status of the report, and 0 for the others.',
  node_status: 'Is 1 for the status of a node of the fleet.',
  findings: 'The number of findings.',
  pending_settings: 'Stored settings that the node does not have yet.',
  edited_settings: 'Hand edits that a plain upgrade would erase.',
  certificate_expiry_timestamp_seconds: 'When a certificate that the node uses expires.',
  unchecked: 'The number of things that were not checked, and matter.',
  report_timestamp_seconds: 'When the report was made.',
};

type Labels = Record<string, string>;
type Sample = [metric: keyof typeof METRICS, labels: Labels, value: number];

export type MetricsSource = 'preflight' | 'fleet';

export function renderMetrics(report: Report | FleetReport, source: MetricsSource): string {
  const { status } = report;
  const samples: Sample[] = [
    ...Object.keys(VERDICTS).map((each): Sample => ['status', { status: each }, Number(each === status)]),
    ...('nodes' in report ? fleetSamples(report) : nodeSamples(report)),
    ['unchecked', {}, relevantGaps(report).length],
    ['report_timestamp_seconds', {}, Math.floor(Date.now() / 1000)],
  ];
  return Object.entries(METRICS)
    .map(([metric, help]) => {
      const series = new Map<string, number>();
      for (const [, labels, value] of samples.filter(([each]) => each === metric)) {
        const key = labelsIn({ source, ...labels });
        const earlier = series.get(key);
        // One repeated series would have node_exporter fail. Counts add up, and of two times the first matters.
        const isTime = metric.endsWith('_seconds');
        series.set(key, isTime ? Math.min(earlier ?? Infinity, value) : (earlier ?? 0) + value);
      }
      const name = `kubeadm_patcher_${metric}`;
      const lines = [...series].map(([labels, value]) => `${name}{${labels}} ${value}\n`);
      return lines.length > 0 ? `# HELP ${name} ${help}\n# TYPE ${name} gauge\n${lines.join('')}` : '';
    })
    .join('');
}

function nodeSamples(report: Report): Sample[] {
  return [...report.findings.map((finding) => findingSample(finding, {})), ...measured(report, {})];
}

function fleetSamples({ nodes, findings }: FleetReport): Sample[] {
  return [
    ...findings.flatMap((finding) =>
      finding.nodes.length > 0
        ? finding.nodes.map((node) => findingSample(finding, { node }))
        : [findingSample(finding, {})],
    ),
    ...nodes.flatMap(({ name: node, status, ...measurements }): Sample[] => [
      ['node_status', { node, status }, 1],
      ...measured(measurements, { node }),
    ]),
  ];
}

function findingSample({ rule, severity }: ReportedFinding, labels: Labels): Sample {
  return ['findings', { ...labels, rule, severity }, 1];
}

function measured({ drift = [], certificates = [] }: Measurements, labels: Labels): Sample[] {
  return [
    ...drift.flatMap(({ component, pending, edited }): Sample[] => [
      ['pending_settings', { ...labels, component }, pending],
      ['edited_settings', { ...labels, component }, edited],
    ]),
    ...certificates.map(({ file, owner, expires }): Sample => [
      'certificate_expiry_timestamp_seconds',
      { ...labels, file, owner },
      Date.parse(expires) / 1000,
    ]),
  ];
}

function labelsIn(labels: Labels): string {
  // The format has no escape for the other control codes.
  const escaped = (value: string): string =>
    value.replace(/["\\]/g, '\\$&').replace(/[\p{Cc}\p{Cs}]/gu, '\ufffd');
  return Object.entries(labels)
    .map(([name, value]) => `${name}="${escaped(value)}"`)
    .join(',');
}
