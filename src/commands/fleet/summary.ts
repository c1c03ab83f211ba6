// From what the nodes and the cluster say to one answer.
import { groups } from 'd3-array';
import { AGENT, NAMESPACE } from '../../cluster/fleet';
import type { Rollout } from '../../cluster/fleet';
import { CLEAR_COMMAND } from '../../cluster/repair-lease';
import type { RepairLease } from '../../cluster/repair-lease';
import type { Publication } from '../../cluster/results';
import type { Measurements, Report, ReportedFinding, Status } from '../report';
import { gapsAmong, reportOf } from '../reporting';
import { bySeverity, decodeResult, shortened } from './result';
import type { NodeResult } from './result';
import { sharedFileFinding } from './shared-files';
import { skewCheck } from './skew';
import type { Versions } from './skew';

const KUBECTL = `kubectl --namespace ${NAMESPACE}`;
const MOST_PARTS = 500;
const LONGEST_SILENCE_OF_A_HOLDER = 2 * 60_000;

export interface Observations {
  /** The selected nodes. */
  names: string[];
  publications: Map<string, Publication>;
  rollout: Rollout | undefined;
  lease: RepairLease | undefined;
  versions?: Versions;
  now: number;
}

export interface FleetFinding extends ReportedFinding {
  /** None for a finding about the fleet as a whole. */
  nodes: string[];
}

export interface Disagreement {
  setting: string;
  /** The most common first. */
  values: { value: string; nodes: string[] }[];
}

export interface FleetReport extends Report {
  findings: FleetFinding[];
  /** With the time of each one's result, if it has any. */
  nodes: ({ name: string; status: Status; time: string | null } & Measurements)[];
  disagreements: Disagreement[];
}

const UNKNOWN = {
  silent: ['no result has been published', `See what keeps the pods: \`${KUBECTL} get pods -o wide\`.`],
  stale: [
    'the result is stale',
    'Check that the node is up, that its pod runs, and that its clock is right.',
  ],
  unparsable: [
    'the result cannot be understood',
    "Delete the node's pod, and the next one publishes afresh.",
  ],
  newer: ['the result was written by a newer release', 'Use the release that is in the image.'],
} as const;

export function summarize(observations: Observations): FleetReport {
  const { names, publications, lease, now } = observations;
  const cause = rolloutFinding(observations);
  const holdUp = leaseFinding(observations);
  const published = names.map((node) => ({ node, ...resultOf(publications.get(node), now, cause) }));
  const skewOf = skewCheck(
    observations.versions,
    published.map(({ settings }) => settings.kubeadm),
  );
  const results = published.map((result) => ({
    ...result,
    findings: [...result.findings, ...skewOf(result.node)],
  }));
  const shared = grouped(results, ({ findings }) => findings, sameness).map(({ item, nodes }) => ({
    ...item,
    nodes,
  }));
  const disagreements = disagreementsIn(results);
  const findings = [
    ...[cause, holdUp].flatMap((each) => each ?? []),
    ...disagreements.flatMap(({ setting, values }) => {
      const about = sharedFileFinding(setting);
      return about ? [{ ...about, nodes: values.flatMap(({ nodes }) => nodes) }] : [];
    }),
    ...shared.sort((a, b) => bySeverity(a, b) || b.nodes.length - a.nodes.length),
  ];
  const gaps = grouped(results, (result) => result.notChecked, String);
  const gapInWords = ({ item, nodes }: (typeof gaps)[number]): string =>
    `${item} on ${nodes.length} of ${names.length} nodes`;
  const minor = new Set(gapsAmong(results).notRelevant);
  const notRelevant = gaps.filter(({ item }) => minor.has(item)).map(gapInWords);
  const notes = lease && !holdUp ? [`${lease.node} is being fixed.`] : [];
  return {
    ...reportOf({ findings, notChecked: gaps.map(gapInWords), notRelevant, notes }),
    findings,
    nodes: results.map(({ node, findings: own, drift, certificates }) => ({
      name: node,
      status: reportOf({ findings: own }).status,
      time: new Date(publications.get(node)?.time ?? NaN).toJSON(),
      ...(drift && { drift }),
      ...(certificates && { certificates }),
    })),
    disagreements,
  };
}

/** `cause` is why no pod runs at all, if none does. */
function resultOf(
  publication: Publication | undefined,
  now: number,
  cause: FleetFinding | undefined,
): NodeResult {
  // A clock that is ahead must not keep a dead node's result fresh.
  const isFresh = publication && Math.abs(now - publication.time) <= publication.lifetime;
  const result = isFresh ? decodeResult(publication.text) : publication ? 'stale' : 'silent';
  if (typeof result !== 'string') return result;
  const [message, remedy] = UNKNOWN[result];
  const next = cause && result === 'silent' ? 'See the first finding.' : remedy;
  return { findings: [finding('unknown', message, next)], settings: {}, notChecked: [] };
}

/** One finding may be on another line in each node's file. The line that is shown is the first node's. */
function sameness({ rule, severity, message, detail, remedy, location }: ReportedFinding): string {
  return JSON.stringify([rule, severity, message, detail, remedy, location?.file, location?.excerpt]);
}

/** Each distinct item, with the nodes that have it. */
function grouped<T>(
  results: readonly (NodeResult & { node: string })[],
  itemsOf: (result: NodeResult) => T[],
  keyOf: (item: T) => string,
): { item: T; nodes: string[] }[] {
  const all = results.flatMap((result) => itemsOf(result).map((item) => ({ item, node: result.node })));
  return groups(all, ({ item }) => keyOf(item)).flatMap(([, same]) =>
    same.slice(0, 1).map(({ item }) => ({ item, nodes: [...new Set(same.map(({ node }) => node))] })),
  );
}

function disagreementsIn(results: readonly (NodeResult & { node: string })[]): Disagreement[] {
  const parts = [...new Set(results.flatMap(({ settings }) => Object.keys(settings)))].filter((name) =>
    name.includes(': '),
  );
  // A node that does not name the setting `etcd: --quota-backend-bytes` has for it the value that it gives for `etcd`.
  const entriesOf = ({ settings }: NodeResult): [string, string][] => [
    ...Object.entries(settings),
    ...parts.slice(0, MOST_PARTS).flatMap((name): [string, string][] => {
      const whole = name.slice(0, name.indexOf(': '));
      const value =
        Object.hasOwn(settings, whole) && !Object.hasOwn(settings, name) ? settings[whole] : undefined;
      return value === undefined ? [] : [[name, value]];
    }),
  ];
  return groups(grouped(results, entriesOf, JSON.stringify), ({ item: [setting] }) => setting)
    .filter(([, values]) => values.length > 1)
    .map(([setting, values]) => ({
      setting,
      values: values
        .map(({ item: [, value], nodes }) => ({ value, nodes }))
        .sort((a, b) => b.nodes.length - a.nodes.length),
    }));
}

function rolloutFinding({ names, rollout }: Observations): FleetFinding | undefined {
  if (names.length === 0)
    return finding('unknown', 'no node was found', 'Check the selector and the context.');
  if (!rollout) {
    const remedy = 'Install it: `kubeadm-patcher fleet manifest --image REF | kubectl apply -f -`.';
    return finding('unknown', 'the fleet is not installed in this cluster', remedy);
  }
  if (!rollout.isObserved) {
    const effect =
      rollout.scheduledPods === 0 ? 'no pod was ever created' : 'the pods are those of an earlier manifest';
    const remedy =
      'Unless the manifest was applied a moment ago, the controller manager is down. Run `kubeadm-patcher repair` on a control plane.';
    return finding('unknown', `${effect}: no controller manager has acted on the DaemonSet`, remedy);
  }
  if (rollout.scheduledPods > 0) return undefined;
  const remedy = `See why: \`${KUBECTL} describe daemonset ${AGENT}\`. If a control plane is broken, run \`kubeadm-patcher repair\` there.`;
  return finding('unknown', 'no pod has been created on any node', remedy);
}

function leaseFinding({ lease, now }: Observations): FleetFinding | undefined {
  if (lease?.failure) {
    const remedy = `Fix that node or the cause, then let the fleet go on: \`${CLEAR_COMMAND}\`.`;
    return {
      ...finding('error', 'a repair failed, so no other node will be fixed', remedy),
      detail: shortened(lease.failure.reason),
      nodes: [lease.failure.node],
    };
  }
  if (!lease || now - lease.renewed <= LONGEST_SILENCE_OF_A_HOLDER) return undefined;
  const remedy = `Its next pod will finish the repair. If the node is gone for good, and the repair is not to blame, let the fleet go on: \`${CLEAR_COMMAND}\`.`;
  return {
    ...finding('unknown', 'a node fell silent while it was being fixed, and the others wait for it', remedy),
    nodes: [lease.node],
  };
}

function finding(severity: FleetFinding['severity'], message: string, remedy: string): FleetFinding {
  return { rule: 'fleet', severity, message, remedy, location: null, nodes: [] };
}
