// From a node's edits to the changes that store them, proved by generating from the result.
import { refusalAbout } from '../../change/gate';
import type { Refusal } from '../../change/gate/refusal';
import { emptyPlan, extend } from '../../change/plan';
import type { Plan } from '../../change/plan';
import { attempt, PatcherError } from '../../errors';
import type { Action } from '../../finding';
import { KUBELET } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import { KNOWN_RELEASES } from '../../kubeadm/defaults';
import { byRelease } from '../../kubeadm/inputs';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import { INSTANCE_CONFIG } from '../../kubeadm/paths';
import type { ControlPlaneConfig } from '../../node/config';
import { generate } from '../../node/generate';
import type { Snapshot } from '../../node/snapshot';
import { comparedConfig, inputsIn } from '../../settings/drift';
import type { Drift } from '../../settings/drift';
import type { DriftedSetting } from '../../settings/drift/compare';
import { exclusionsIn, replacedBy, rivalOf } from '../../settings/exclusions';
import { place } from '../../settings/persist/placement';
import type { Placement, Sharing } from '../../settings/persist/placement';
import { whyNeverStored, whyRejected } from '../../settings/persist/rejected';
import { remainderOf } from '../../settings/persist/remainder';
import { settingsOf } from '../../settings/read';
import { isSame, namesAmong } from '../../settings/setting';
import type { Difference, Settings } from '../../settings/setting';
import { writePatches } from '../../settings/write/own-patches';

export interface Outcome {
  component: ComponentName;
  difference: Difference;
  to: 'config' | 'patch' | 'nowhere';
  reason: string;
  needs?: string[] | undefined;
}

export interface Adoption {
  plan: Plan;
  outcomes: Outcome[];
}

export interface Job {
  read(plan: Plan): Snapshot;
  /** What the plan starts from. */
  base: Plan;
  drifts: Drift[];
  sharing: Sharing;
  /** Where the node and the configuration each set a value: why the configuration's stays, if it does. */
  whyYield?: ((conflict: DriftedSetting) => string | undefined) | undefined;
  /** What the installed kubeadm writes from a snapshot's configuration; nothing if it cannot be asked. */
  confirm(after: Snapshot): Promise<Map<ComponentName, Settings> | PatcherError | undefined>;
}

/** An edit that fails its proof, or that the gate has refused, is left out. The others are planned without it. */
export async function planAdoption(job: Job, refusals: readonly Refusal[] = []): Promise<Adoption> {
  const refused = new Map<Difference, string>();
  const editsOf = ({ settings }: Drift): Difference[] =>
    settings.filter((edit) => edit.drift !== 'pending' && !refused.has(edit));
  const before = job.read(job.base);
  for (const drift of job.drifts) {
    for (const edit of drift.settings) {
      const reason =
        (edit.drift === 'conflict' ? job.whyYield?.(edit) : undefined) ??
        whyNeverStored(drift.name, edit) ??
        whyRejected(drift, edit, before.host) ??
        refusalAbout(refusals, drift.name, edit.name)?.message;
      if (edit.drift !== 'pending' && reason !== undefined) refused.set(edit, reason);
    }
  }
  for (;;) {
    const { plan, outcomes } = store(job, before, editsOf);
    const failures = plan === job.base ? [] : await disproved(job, before, job.read(plan), editsOf);
    for (const [edit, reason] of failures) refused.set(edit, reason);
    if (failures.length > 0) continue;
    const left = job.drifts.flatMap(({ name: component, settings }) =>
      settings.flatMap((difference): Outcome[] => {
        const reason = refused.get(difference);
        return reason === undefined ? [] : [{ component, difference, to: 'nowhere', reason }];
      }),
    );
    return { plan: plan === job.base ? emptyPlan : plan, outcomes: [...outcomes, ...left] };
  }
}

export function requiredConfig(snapshot: Snapshot): ControlPlaneConfig {
  const config = comparedConfig(snapshot);
  if (typeof config === 'string') throw new PatcherError('internal', `there is ${config}`, 'Report this.');
  return config;
}

/** First what can be shared. The patches then make up whatever the new configuration still lacks. */
function store(job: Job, before: Snapshot, editsOf: (drift: Drift) => Difference[]): Adoption {
  const config = requiredConfig(before);
  const placed = job.drifts.map((drift) => {
    const { differences } = remainderOf(drift, editsOf(drift), before);
    return { drift, placements: place(drift, differences, config, job.sharing, before.host) };
  });
  const shared = extend(
    job.base,
    before.host,
    placed.flatMap(({ placements }) => placements.flatMap(({ edits = [] }) => edits)),
  );
  const between = shared === job.base ? before : job.read(shared);
  const actions: Action[] = [];
  const outcomes = placed.flatMap(({ drift, placements }) => {
    const { differences, patches } = remainderOf(drift, editsOf(drift), between);
    actions.push(...writePatches(between, drift.name, patches));
    const [patched, fresh] = [namesAmong(differences), namesAmong(editsOf(drift))];
    return placements.flatMap((placement) => outcomeOf(placement, drift.name, patched, fresh));
  });
  return { plan: extend(shared, between.host, actions), outcomes };
}

/** Nothing for a setting that was in a patch already, and stays there. */
function outcomeOf(
  { difference, edits, reason, needs }: Placement,
  component: ComponentName,
  patched: ReadonlySet<string>,
  fresh: ReadonlySet<string>,
): Outcome[] {
  if (!patched.has(difference.name))
    return [
      {
        component,
        difference,
        to: 'config',
        reason: edits ? reason : 'it follows from another setting',
        needs,
      },
    ];
  return fresh.has(difference.name)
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
  editsOf: (drift: Drift) => Difference[],
): Promise<[Difference, string][]> {
  const own = job.drifts.flatMap((drift) => {
    const edits = editsOf(drift);
    const [old, results] = [before, after].map((each) =>
      attempt(() =>
        writersOf(drift).map((inputs) => settingsOf(generate(drift.name, inputsIn(each, inputs)))),
      ),
    );
    if (results instanceof PatcherError)
      return culpritsAmong(edits).map((edit): [Difference, string] => [
        edit,
        `kubeadm would fail: ${results.message}`,
      ]);
    const [now, next] = old instanceof PatcherError ? [] : (old ?? []);
    const hint = drift.name === KUBELET ? `; look at ${INSTANCE_CONFIG}, which it puts first` : '';
    // A patch replaces a list whole.
    const hidesDefault = ({ name, kind, actual }: Difference): boolean =>
      kind === 'field' &&
      Array.isArray(actual?.value) &&
      next !== undefined &&
      !isSame(now?.get(name), next.get(name));
    return [
      ...lostIn(results?.[0], edits, `kubeadm would not write it as it is now${hint}`),
      ...lostIn(results?.[1], edits, 'the next release of kubeadm would not keep it'),
      ...(results ?? []).flatMap((settings) => excludedIn(drift, settings, edits)),
      ...edits
        .filter(hidesDefault)
        .map((edit): [Difference, string] => [edit, "it would hide the next release's own value"]),
    ];
  });
  if (own.length > 0) return own;
  const real = await job.confirm(after);
  if (!(real instanceof PatcherError))
    return job.drifts.flatMap((each) =>
      lostIn(real?.get(each.name), editsOf(each), 'the installed kubeadm does not write it in a dry run'),
    );
  return job.drifts.flatMap(editsOf).map((edit) => [edit, real.message]);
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
  { name: component, actual }: Drift,
  settings: Settings,
  edits: readonly Difference[],
): [Difference, string][] {
  const unstored = [...settingsOf(actual).values()].filter(
    ({ kind, name }) => kind === 'flag' && !settings.has(name),
  );
  const exclusions = exclusionsIn(component, settings);
  return edits.flatMap((edit): [Difference, string][] => {
    const rival = rivalOf(exclusions, edit.name);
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

/** The release that wrote a pod; and the one that is about to be installed, or else the one after it. */
function writersOf({ name, inputs, next }: Drift): KubeadmInputs[] {
  if (name === KUBELET || !next) return [inputs];
  const minor = inputs.kubeadm.releases.last + 1;
  if (next !== inputs) return [inputs, next];
  return minor > KNOWN_RELEASES.last ? [inputs] : [inputs, byRelease(inputs, minor)];
}
