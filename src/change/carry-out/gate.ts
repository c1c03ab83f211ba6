// What every plan has to pass: nothing is lost, and what starts now still starts.
import { PatcherError } from '../../errors';
import type { Finding } from '../../finding';
import { filesInUseBy, filesReadAnew } from '../../node/files/in-use';
import type { Snapshot } from '../../node/snapshot';
import { check, identityOf, failuresOf } from '../../rules/check';
import { errorOf, isAllowed } from '../gate';
import { judgeLive } from '../gate/live';
import type { Refusal } from '../gate/refusal';
import { selectedRules } from '../options';
import type { RuleOptions } from '../options';
import type { Rehearsals } from '../rehearsal';
import { plannedPods } from '../rehearsal/candidates';
import type { Proposal } from './planned';

/** Throws the first refusal. Gives those that the operator has overruled. */
export async function passGate(
  proposal: Proposal,
  options: RuleOptions,
  rehearsals: Rehearsals,
): Promise<Refusal[]> {
  const { before, after, isRecovery } = proposal;
  const overruled = await refuseLosses(proposal);
  const errors =
    isRecovery || before === after ? [] : errorsAfter(before, after, options).filter(({ isNew }) => isNew);
  // What only a table says waits for the program's own answer.
  refuseErrors(errors.filter(({ claim }) => !claim));
  if (!isRecovery) refuseFaultyFiles(proposal, options);
  await refuseByRehearsal(proposal, rehearsals, errors);
  return overruled;
}

/** A fault in a changed file is no news on disk, but it is to the program that has yet to read it. */
export function refuseFaultyFiles({ before, after }: Proposal, options: RuleOptions): void {
  const paths = filesReadAnew(before, after).flatMap(({ reader }) =>
    filesInUseBy(before, reader).map(({ source }) => source),
  );
  if (paths.length > 0)
    refuseErrors(errorsIn(after, options).filter(({ location }) => paths.includes(location?.file ?? '')));
}

/** Throws the first loss. Gives those that the operator has overruled. */
export async function refuseLosses({ before, after, consent = {}, wayPast }: Proposal): Promise<Refusal[]> {
  const refusals = await judgeLive(before, after);
  for (const refusal of refusals) if (!isAllowed(refusal, consent)) throw errorOf(refusal, wayPast);
  return refusals;
}

/** `claimed` are errors that stand unless a program starts in spite of them. */
export async function refuseByRehearsal(
  { before, after }: Pick<Proposal, 'before' | 'after'>,
  rehearsals: Rehearsals,
  claimed: readonly Finding[] = [],
): Promise<void> {
  const pods = before === after || rehearsals.isOff ? [] : plannedPods(before, after);
  const [refusal] = await rehearsals.refusals(pods, before);
  refuseErrors(claimed.filter((finding) => !rehearsals.disproves(finding)));
  if (!refusal) return;
  const { message, detail = '', location } = refusal;
  throw new PatcherError(
    'unusable-value',
    `with this change, ${message}`,
    `${detail}\nCorrect what it names. Nothing was changed.`,
    // A line of the planned manifest is in no file yet.
    location?.line === undefined ? location : undefined,
  );
}

function refuseErrors([error]: readonly Finding[]): void {
  if (!error) return;
  const { message, detail, remedy } = error;
  const sentences = [detail, typeof remedy === 'string' && remedy, 'Nothing was changed.'].filter(Boolean);
  throw new PatcherError('unusable-value', `with this change, ${message}`, sentences.join(' '));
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
  const found = errorsIn(after, options);
  const known = found.length > 0 ? errorsIn(before, options).map(identityOf) : [];
  return found
    .map((finding) => ({ ...finding, isNew: !known.includes(identityOf(finding)) }))
    .filter(({ isNew, blocksPod }) => isNew || blocksPod);
}

function errorsIn(snapshot: Snapshot, options: RuleOptions): Finding[] {
  return [
    ...selectedRules(options)
      .filter(({ judgesLosses }) => !judgesLosses)
      .flatMap((rule) => check(rule, snapshot))
      .filter(({ severity }) => severity === 'error'),
    ...failuresOf(snapshot),
  ];
}
