// What every plan has to pass: nothing is lost, and what starts now still starts.
import { PatcherError } from '../../errors';
import type { Finding } from '../../finding';
import type { Snapshot } from '../../node/snapshot';
import { check, identityOf, failuresOf } from '../../rules/check';
import { errorOf, isAllowed, judge } from '../gate';
import type { Refusal } from '../gate/refusal';
import { selectedRules } from '../options';
import type { RuleOptions } from '../options';
import type { Proposal } from './planned';

/** Throws the first refusal. Gives those that the operator has overruled. */
export function passGate(proposal: Proposal, options: RuleOptions): Refusal[] {
  const { before, after, consent = {}, wayPast, isRecovery } = proposal;
  const refusals = judge(before, after);
  for (const refusal of refusals) if (!isAllowed(refusal, consent)) throw errorOf(refusal, wayPast);
  if (!isRecovery && before !== after) refuseNewErrors(before, after, options);
  return refusals;
}

export function forcedNotes(overruled: readonly Refusal[]): string[] {
  return overruled.flatMap(({ kind, component, settings: [name], consequence }) =>
    kind === 'loss' ? [`${component}: ${name ?? 'it'} is changed by --force. ${consequence}`] : [],
  );
}

/** The errors that a plan brings, and those that it leaves in the way of a pod. */
export function errorsAfter(
  before: Snapshot,
  after: Snapshot,
  options: RuleOptions,
): (Finding & { isNew: boolean })[] {
  const errorsIn = (snapshot: Snapshot): Finding[] => [
    ...selectedRules(options)
      .filter(({ judgesLosses }) => !judgesLosses)
      .flatMap((rule) => check(rule, snapshot))
      .filter(({ severity }) => severity === 'error'),
    ...failuresOf(snapshot),
  ];
  const found = errorsIn(after);
  const known = found.length > 0 ? errorsIn(before).map(identityOf) : [];
  return found
    .map((finding) => ({ ...finding, isNew: !known.includes(identityOf(finding)) }))
    .filter(({ isNew, blocksPod }) => isNew || blocksPod);
}

function refuseNewErrors(before: Snapshot, after: Snapshot, options: RuleOptions): void {
  const error = errorsAfter(before, after, options).find(({ isNew }) => isNew);
  if (!error) return;
  const { message, detail, remedy } = error;
  const sentences = [detail, typeof remedy === 'string' && remedy, 'Nothing was changed.'].filter(Boolean);
  throw new PatcherError('unusable-value', `with this change, ${message}`, sentences.join(' '));
}
