// What one node says of itself. Whoever reads it must assume that the node may say anything.
import * as v from 'valibot';
import { parseJson, valueAt } from '../../data';
import { severities } from '../../finding';
import type { Measurements, ReportedFinding } from '../report';

const VERSION = 1;
const MOST_BYTES = 16 * 1024;
const MOST_CERTIFICATES = 32;
const LONGEST_TEXT = 1_000;

export interface NodeResult extends Measurements {
  findings: ReportedFinding[];
  /** Values in which nodes may differ, by a name for people. */
  settings: Record<string, string>;
  notChecked: string[];
  notRelevant?: string[];
}

const Integer = v.pipe(v.number(), v.safeInteger());
const Count = v.exactOptional(Integer);
const Time = v.pipe(
  v.string(),
  v.check((text) => !Number.isNaN(Date.parse(text))),
);
const Encoded = v.object({
  version: v.literal(VERSION),
  findings: v.array(
    v.object({
      rule: v.pipe(v.string(), v.regex(/^[a-z][a-z\d-]*$/)),
      severity: v.picklist(severities),
      message: v.string(),
      detail: v.exactOptional(v.string()),
      remedy: v.string(),
      location: v.nullable(
        v.object({ file: v.string(), line: Count, column: Count, excerpt: v.exactOptional(v.string()) }),
      ),
    }),
  ),
  settings: v.record(v.string(), v.string()),
  notChecked: v.array(v.string()),
  notRelevant: v.exactOptional(v.array(v.string())),
  drift: v.exactOptional(v.array(v.object({ component: v.string(), pending: Integer, edited: Integer }))),
  certificates: v.exactOptional(v.array(v.object({ file: v.string(), owner: v.string(), expires: Time }))),
});

/** What does not fit is left out, the mildest first, so the node's status is always right. */
export function encodeResult(result: NodeResult): string {
  // A finding's settings would only repeat its detail.
  const worstFirst = result.findings
    .map(({ rule, severity, message, detail, remedy, location }) => ({
      rule,
      severity,
      message,
      ...(detail !== undefined && { detail }),
      remedy,
      location,
    }))
    .sort(bySeverity);
  const certificates = result.certificates
    ?.toSorted((a, b) => a.expires.localeCompare(b.expires))
    .slice(0, MOST_CERTIFICATES);
  const encode = (findings: ReportedFinding[]): string =>
    JSON.stringify({ version: VERSION, ...result, findings, certificates }, (_, value: unknown) =>
      typeof value === 'string' ? shortened(value) : value,
    );
  let text = encode(worstFirst);
  for (let kept = worstFirst.length - 1; kept >= 0 && Buffer.byteLength(text) > MOST_BYTES; kept--)
    text = encode([...worstFirst.slice(0, kept), omission(worstFirst[kept]?.severity ?? 'unknown')]);
  return text;
}

/** Gives the cause if it cannot be understood. */
export function decodeResult(text: string): NodeResult | 'newer' | 'unparsable' {
  const data = Buffer.byteLength(text) > MOST_BYTES ? undefined : parseJson(text);
  const parsed = v.safeParse(Encoded, data);
  if (parsed.success) return parsed.output;
  const version = valueAt(data, ['version']);
  return typeof version === 'number' && version > VERSION ? 'newer' : 'unparsable';
}

export function bySeverity(a: ReportedFinding, b: ReportedFinding): number {
  return severities.indexOf(a.severity) - severities.indexOf(b.severity);
}

export function shortened(text: string): string {
  return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}...` : text;
}

function omission(severity: ReportedFinding['severity']): ReportedFinding {
  const remedy = 'Run `kubeadm-patcher preflight` on the node to see them all.';
  return {
    rule: 'fleet',
    severity,
    message: 'there are more findings than a result holds',
    remedy,
    location: null,
  };
}
