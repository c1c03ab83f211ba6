// From a node's edits to the changes that store them, proved by generating from the result.
import { refusalAbout } from '../../change/gate';
import type { Refusal } from '../../change/gate/refusal';
import { emptyPlan, extend } from '../../change/plan';
import type { Plan } from '../../change/plan';
import { attempt, PatcherError } from '../../errors';
import type { Action } from '../../finding';
import { INSTANCE_CONFIG } from '../../kubeadm/paths';
import { KUBELET } from '../../node/component';
import type { ComponentName } from '../../node/component';
import type { Snapshot } from '../../node/snapshot';
import { referenceOf } from '../../settings/drift';
import type { DriftedSetting, Reference } from '../../settings/drift/drift';
import { replacedBy, rivalOf } from '../../settings/exclusions';
import type { Adoptable } from '../../settings/persist/adoptable';
import { whyNeverStored } from '../../settings/persist/never-stored';
import { writePatches } from '../../settings/persist/own-patches';
import { place } from '../../settings/persist/placement';
import type { Placement, Sharing } from '../../settings/persist/placement';
import { whyRejected } from '../../settings/persist/rejected';
import { isSame } from '../../settings/setting';
import type { Difference, Settings } from '../../settings/setting';

export interface Outcome {
  component: ComponentName;
  difference: Difference;
  to: 'config' | 'patch' | 'nowhere';
  reason: string;
}

export interface Adoption {
  plan: Plan;
  outcomes: Outcome[];
}

export interface Job {
  read(plan: Plan): Snapshot;
  /** What the plan starts from. */
  base: Plan;
  adoptables: Adoptable[];
  sharing: Sharing;
  /** Where the node and the configuration each set a value: why the configuration's stays, if it does. */
  whyYield?: ((conflict: DriftedSetting) => string | undefined) | undefined;
  /** What the installed kubeadm writes from a snapshot's configuration; nothing if it cannot be asked. */
  confirm(after: Snapshot): Promise<Map<ComponentName, Settings> | PatcherError | undefined>;
}

/** An edit that fails its proof, or that the gate has refused, is left out. The others are planned without it. */
export async function planAdoption(job: Job, refusals: readonly Refusal[] = []): Promise<Adoption> {
  const refused = new Map<Difference, string>();
  const editsOf = ({ drifted }: Adoptable): Difference[] =>
    drifted.filter((edit) => edit.drift !== 'pending' && !refused.has(edit));
  const before = job.read(job.base);
  for (const adoptable of job.adoptables) {
    for (const edit of adoptable.drifted) {
      const reason =
        (edit.drift === 'conflict' ? job.whyYield?.(edit) : undefined) ??
        whyNeverStored(adoptable.name, edit) ??
        whyRejected(adoptable, edit, before.host) ??
        refusalAbout(refusals, adoptable.name, edit.name)?.message;
      if (edit.drift !== 'pending' && reason !== undefined) refused.set(edit, reason);
    }
  }
  for (;;) {
    const { plan, outcomes } = store(job, before, editsOf);
    const failures = plan === job.base ? [] : await disproved(job, before, job.read(plan), editsOf);
    for (const [edit, reason] of failures) refused.set(edit, reason);
    if (failures.length > 0) continue;
    const left = job.adoptables.flatMap(({ name: component, drifted }) =>
      drifted.flatMap((difference): Outcome[] => {
        const reason = refused.get(difference);
        return reason === undefined ? [] : [{ component, difference, to: 'nowhere', reason }];
      }),
    );
    return { plan: plan === job.base ? emptyPlan : plan, outcomes: [...outcomes, ...left] };
  }
}

export function referenceIn(snapshot: Snapshot): Reference {
  const reference = referenceOf(snapshot);
  if (typeof reference === 'string')
    throw new PatcherError('internal', `there is ${reference}`, 'Report this.');
  return reference;
}

/** First what can be shared. The patches then make up whatever the new configuration still lacks. */
function store(job: Job, before: Snapshot, editsOf: (adoptable: Adoptable) => Difference[]): Adoption {
  const reference = referenceIn(before);
  const placed = job.adoptables.map((adoptable) => {
    const { differences } = adoptable.remainder(editsOf(adoptable), reference);
    return { adoptable, placements: place(adoptable, differences, reference, job.sharing, before.host) };
  });
  const shared = extend(
    job.base,
    before.host,
    placed.flatMap(({ placements }) => placements.flatMap(({ edits = [] }) => edits)),
  );
  const between = shared === job.base ? before : job.read(shared);
  const actions: Action[] = [];
  const outcomes = placed.flatMap(({ adoptable, placements }) => {
    const { differences, patches } = adoptable.remainder(editsOf(adoptable), referenceIn(between));
    actions.push(...writePatches(between, adoptable.name, patches));
    return placements.flatMap((placement) =>
      outcomeOf(placement, adoptable.name, differences, editsOf(adoptable)),
    );
  });
  return { plan: extend(shared, between.host, actions), outcomes };
}

/** Nothing for a setting that was in a patch already, and stays there. */
function outcomeOf(
  { difference, edits, reason }: Placement,
  component: ComponentName,
  patched: readonly Difference[],
  fresh: readonly Difference[],
): Outcome[] {
  const isAmong = (list: readonly Difference[]): boolean => list.some(({ name }) => name === difference.name);
  if (!isAmong(patched))
    return [
      { component, difference, to: 'config', reason: edits ? reason : 'it follows from another setting' },
    ];
  return isAmong(fresh)
    ? [
        {
          component,
          difference,
          to: 'patch',
          reason: edits ? 'the configuration alone does not produce it' : reason,
        },
      ]
    : [];
}

async function disproved(
  job: Job,
  before: Snapshot,
  after: Snapshot,
  editsOf: (adoptable: Adoptable) => Difference[],
): Promise<[Difference, string][]> {
  const own = job.adoptables.flatMap((adoptable) => {
    const edits = editsOf(adoptable);
    const [old, results] = [before, after].map((each) =>
      attempt(() => adoptable.generate(referenceIn(each), each.node?.patches?.all ?? [])),
    );
    if (results instanceof PatcherError)
      return culpritsAmong(edits).map((edit): [Difference, string] => [
        edit,
        `kubeadm would fail: ${results.message}`,
      ]);
    const [now, next] = old instanceof PatcherError ? [] : (old ?? []);
    const hint = adoptable.name === KUBELET ? `; look at ${INSTANCE_CONFIG}, which it puts first` : '';
    // A patch replaces a list whole.
    const hidesDefault = ({ name, kind, actual }: Difference): boolean =>
      kind === 'field' &&
      Array.isArray(actual?.value) &&
      next !== undefined &&
      !isSame(now?.get(name), next.get(name));
    return [
      ...lostIn(results?.[0], edits, `kubeadm would not write it as it is now${hint}`),
      ...lostIn(results?.[1], edits, 'the next release of kubeadm would not keep it'),
      ...(results ?? []).flatMap((settings) => excludedIn(adoptable, settings, edits)),
      ...edits
        .filter(hidesDefault)
        .map((edit): [Difference, string] => [edit, "it would hide the next release's own value"]),
    ];
  });
  if (own.length > 0) return own;
  const real = await job.confirm(after);
  if (!(real instanceof PatcherError))
    return job.adoptables.flatMap((each) =>
      lostIn(real?.get(each.name), editsOf(each), 'the installed kubeadm does not write it in a dry run'),
    );
  return job.adoptables.flatMap(editsOf).map((edit) => [edit, real.message]);
}

function lostIn(
  settings: Settings | undefined,
  edits: readonly Difference[],
  reason: string,
): [Difference, string][] {
  return settings
    ? edits.filter(({ name, actual }) => !isSame(settings.get(name), actual)).map((edit) => [edit, reason])
    : [];
}

/** Of two flags that exclude each other, kubeadm has to write one: not both, and not neither. */
function excludedIn(
  { name: component, actual }: Adoptable,
  settings: Settings,
  edits: readonly Difference[],
): [Difference, string][] {
  const unstored = [...actual.values()].filter(({ kind, name }) => kind === 'flag' && !settings.has(name));
  return edits.flatMap((edit): [Difference, string][] => {
    const rival = rivalOf(component, settings, edit.name);
    if (rival) return [[edit, `kubeadm would write ${rival} beside it, and ${component} would not start`]];
    const successor = unstored.find(({ key }) =>
      replacedBy(component, String(key[0])).includes(String(edit.key[0])),
    );
    return successor && !edit.actual ? [[edit, `${successor.name}, which replaces it, is not stored`]] : [];
  });
}

/** An old kubeadm has a flag removed by its position, which may shift. Nothing else is likely to fail. */
function culpritsAmong(edits: readonly Difference[]): readonly Difference[] {
  const replaced = edits.filter(({ kind, generated }) => kind === 'flag' && generated);
  return replaced.length > 0 ? replaced : edits;
}
