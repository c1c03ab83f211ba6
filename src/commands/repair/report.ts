// How a repair left things.
import { readJournal } from '../../change/journal';
import { keyOf } from '../../change/plan';
import type { Change } from '../../change/plan';
import type { Transaction } from '../../change/transaction';
import { unlessFailed } from '../../errors';
import { actionsOf, findingFrom } from '../../finding';
import type { Finding } from '../../finding';
import type { Host } from '../../host/host';
import { invocationOf } from '../../host/services';
import type { Result } from '../../change/carry-out';
import type { Planned } from '../../change/carry-out/planned';
import { coverageOf } from '../../rules/check';
import { leftOver } from '../fix';
import type { FixResult } from '../fix';
import { awaitingRestart } from '../preflight';
import type { Report } from '../report';
import { diffOf, reported, reportedChanges, reportOf, restartsOf, versionPart } from '../reporting';

type Done = Pick<Transaction, 'id' | 'made' | 'restarted' | 'stillUnhealthy' | 'unstored'>;

const NOTHING_DONE: Done = {
  id: undefined,
  made: [],
  restarted: [],
  stillUnhealthy: [],
  unstored: new Map(),
};

export function repairReport({ rounds, last, transaction }: Result<Planned & FixResult>): Report {
  const { inspection, needed, obstacles } = last;
  const { id, made, restarted, stillUnhealthy, unstored } = transaction ?? NOTHING_DONE;
  const awaited = needed.filter(({ unit, invocation }) => invocationOf(unit) === invocation);
  const stopped = new Set(needed.map(({ unit }) => unit).filter((unit) => invocationOf(unit) === undefined));
  const findings: Finding[] = [
    ...stillUnhealthy.map(unhealthyFinding),
    ...leftOver(last, true).filter((finding) => !inspection.rehearsals.disproves(finding)),
    ...awaited.map((each) => awaitingRestart(each, obstacles.get(each.unit))),
    ...inspection.findings,
    ...[...unstored].map(([{ name }, error]) => ({
      ...findingFrom('cluster', error),
      detail: 'It is not fixed yet.',
      location: { file: name },
    })),
    ...damagedEntries(inspection.host),
  ];
  const earlier = rounds
    .slice(0, -1)
    .flatMap((round) => round.fixed.filter((each) => isFixedBy(each, round.made)));
  const fixed = [...earlier, ...last.fixed].filter((finding) => !isFixedBy(finding, unstored.keys()));
  return reportOf({
    findings: findings.map((finding) => reported(finding)),
    mended: fixed.map((finding) => reported(finding, 'This run')),
    changes: [...reportedChanges(made), ...restartsOf(restarted)],
    diff: diffOf(made),
    ...coverageOf(last.after, last.rules, inspection.notChecked, inspection.rehearsals.coverage()),
    notes: [...stopped].map((unit) => `${unit} is not running. The change takes effect when it starts.`),
    ...versionPart(last.after.version),
    ...(id !== undefined && made.length > 0 && { transaction: id }),
  });
}

/** Whether one of the changes writes a text that the finding's fix edits. */
export function isFixedBy(finding: Finding, changes: Iterable<Change>): boolean {
  const keys = [...changes].flatMap((change) => (change.kind === 'write' ? [keyOf(change.home)] : []));
  return actionsOf(finding).some((action) => {
    const home = action.kind === 'edit' ? action.field.document.source.home : undefined;
    return home !== undefined && home.kind !== 'embedded' && keys.includes(keyOf(home));
  });
}

export function unhealthyFinding({ subject, reason }: Done['stillUnhealthy'][number]): Finding {
  return {
    rule: 'health',
    severity: 'error',
    message: `${subject} is still not healthy`,
    detail: `${reason}.`,
    remedy: 'It was not healthy before either, so the change stays. Read `journalctl -u kubelet`.',
  };
}

function damagedEntries(host: Host): Finding[] {
  return (unlessFailed(() => readJournal(host)) ?? [])
    .filter((entry) => entry.state === 'damaged')
    .map(({ error }) => findingFrom('journal', error, 'warning'));
}
