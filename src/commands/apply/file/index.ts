// What `apply -f` stores, and what this node has to prove first.
import { isKubeletRunning } from '../../../change/carry-out/health-checks';
import type { Inspection } from '../../../change/inspection';
import { emptyPlan, extend } from '../../../change/plan';
import type { Plan } from '../../../change/plan';
import { PatcherError } from '../../../errors';
import type { Action, Finding, Warning } from '../../../finding';
import { locationOf } from '../../../formats/source';
import { hasSystemd } from '../../../host/services';
import { API_SERVER, COMPONENTS, ETCD, KUBELET } from '../../../kubeadm/components';
import type { ComponentName } from '../../../kubeadm/components';
import { hasLocalEtcd } from '../../../kubeadm/generate';
import { unpatched } from '../../../kubeadm/inputs';
import type { KubeadmInputs } from '../../../kubeadm/inputs';
import type { ControlPlaneConfig } from '../../../node/config';
import { caveatsOf } from '../../../node/config/owners';
import { generate } from '../../../node/generate';
import { hasControlPlane } from '../../../node/snapshot';
import type { Snapshot } from '../../../node/snapshot';
import { driftOf, inputsIn, whyUnreadable } from '../../../settings/drift';
import type { Drift } from '../../../settings/drift';
import { overriderOf } from '../../../settings/kubelet-options';
import { remainderOf, withoutOwnPatches } from '../../../settings/persist/remainder';
import { differencesBetween, settingsOf } from '../../../settings/read';
import { isSame, textsIn } from '../../../settings/setting';
import type { Difference } from '../../../settings/setting';
import { copiedFrom, edited } from '../../../settings/write';
import { isOwnPatch, writePatches } from '../../../settings/write/own-patches';
import { inWords } from '../../../words';
import { confirmation } from '../../adopt/job';
import { checkFlag } from '../../set/check-flags';
import { AWAITS_APPROVAL } from '../../set/desired-kubelet';
import { probeWarnings } from '../../set/probe-warnings';
import { usage } from '../../set/request';
import { at, checkCluster, checkKubelet, fieldQuotedIn, flagsIn, refuseRepeat } from './check';
import { editsFor } from './configuration';
import { refuseNodeValues } from './node-values';
import type { ConfigFile } from './read';

export interface FileJob {
  file: ConfigFile;
  inspection: Inspection;
  now: Snapshot;
  config: ControlPlaneConfig;
  forced: readonly ComponentName[];
  /** kubeadm has judged the file already. */
  isRepeat: boolean;
}

export interface FilePlan {
  stored: Plan;
  /** The components whose stored settings change. */
  changed: ComponentName[];
  warnings: Finding[];
  notes: string[];
  notChecked: string[];
}

/** `generated` is what was stored, and `actual` what the file says. */
interface Change {
  drift: Drift;
  differences: Difference[];
}

export async function planFile(job: FileJob): Promise<FilePlan> {
  const { file, inspection, now, config } = job;
  if (!hasControlPlane(now))
    throw usage('a file is stored only once a control plane has run with it', 'Run this on a control plane.');
  const release = now.pods.find(({ version }) => version)?.version?.minor ?? config.releases.last;
  const notes = [
    ...(file.skipped.length > 0
      ? [`Skipped in ${file.name}: ${inWords(file.skipped)}. The cluster stores no such kind.`]
      : []),
    ...(file.cluster ? checkCluster(file.cluster, config.inputs.cluster, release) : []),
  ];
  const doubts = file.kubelet ? checkKubelet(file.kubelet, release) : [];
  refuseNodeValues(file, config.inputs, now, job.forced);
  const shared = extend(emptyPlan, now.host, editsFor(file, now, config));
  const findingsOf = (warnings: readonly Warning[]): Finding[] =>
    warnings.map(({ message, remedy }) => ({ rule: 'input', severity: 'warning', message, remedy }));
  if (shared === emptyPlan)
    return { stored: shared, changed: [], warnings: findingsOf(doubts), notes, notChecked: [] };

  const between = inspection.snapshot(shared);
  const changes = COMPONENTS.flatMap((name) => changeOf(name, job, between));
  const warnings = changes.flatMap((change) => checkChange(change, job));
  const stored = extend(
    shared,
    now.host,
    changes.flatMap((change) => ownPatchesAfter(change, between)),
  );
  const after = stored === shared ? between : inspection.snapshot(stored);
  for (const change of changes) if (!job.forced.includes(change.drift.name)) checkProvable(change, after);
  const changed = changes.map(({ drift }) => drift.name);
  const notChecked: string[] = [];
  if (!job.isRepeat) await askKubeadm(job, after, changed, notChecked);
  const caveats = caveatsOf(now.cluster?.owner).filter((action) => action.kind === 'caveat');
  return { stored, changed, warnings: findingsOf([...doubts, ...warnings, ...caveats]), notes, notChecked };
}

function changeOf(name: ComponentName, { now, config }: FileJob, between: Snapshot): Change[] {
  const drift = whyUnreadable(now, name) ?? driftOf(now, config, name);
  const old = typeof drift === 'object' ? drift.inputs : config.inputs;
  const fresh = inputsIn(between, old);
  if (name === ETCD && ![old, fresh].every(({ cluster }) => hasLocalEtcd(cluster))) return [];
  const differences = differencesBetween(generate(name, unpatched(old)), generate(name, unpatched(fresh)));
  if (differences.length === 0) return [];
  if (typeof drift === 'object') return [{ drift, differences }];
  throw new PatcherError(
    'unsupported',
    `this node cannot prove the change to ${name}: ${drift ?? 'it has none'}`,
    'Run the command on another control plane. `kubeadm-patcher preflight` may say more about this one.',
  );
}

/** As `set` checks a request. A flag that is stored already is left in peace. */
function checkChange({ drift, differences }: Change, { file }: FileJob): Warning[] {
  const { name, inputs, releases, actual } = drift;
  if (name === KUBELET)
    return differences.some((each) => each.name === 'serverTLSBootstrap' && each.actual?.value)
      ? [AWAITS_APPROVAL]
      : [];
  if (!file.cluster) return [];
  const variables = [...settingsOf(actual).keys(), ...differences.map((each) => each.name)];
  return flagsIn(file.cluster, name).flatMap((flag, index, all) => {
    const difference = differences.find((each) => each.name === `--${flag.name}`);
    if (!difference) return [];
    refuseRepeat(name, flag, all.slice(0, index));
    return at(flag.entry, () => {
      const values = new Map([[flag.name, textsIn(difference.actual?.meaning)]]);
      return [
        ...checkFlag(name, flag, releases[0], (variable) => variables.includes(`env ${variable}`)),
        ...probeWarnings(name, inputs.facts, values),
      ];
    });
  });
}

/** Our patches are made afresh, without what is now stored. They keep a value of this node's own. */
function ownPatchesAfter({ drift, differences }: Change, between: Snapshot): Action[] {
  const { name, inputs } = drift;
  if (!inputs.patches.some(isOwnPatch)) return [];
  const withOthers = (each: KubeadmInputs): KubeadmInputs =>
    withoutOwnPatches({ ...each, patches: inputs.patches });
  const [old, fresh] = [generate(name, inputs), generate(name, withOthers(inputsIn(between, inputs)))];
  const own = differencesBetween(generate(name, withOthers(inputs)), old).map((each) => each.name);
  const desired = edited(
    old,
    copiedFrom(
      fresh,
      old,
      differences.filter((each) => !own.includes(each.name)),
    ),
  );
  const { patches } = remainderOf({ ...drift, actual: desired }, differencesBetween(old, desired), between);
  return writePatches(between, name, patches);
}

function checkProvable({ drift, differences }: Change, after: Snapshot): void {
  const { name, inputs, actual: node } = drift;
  const message = 'a setting is stored only once it has worked on this node';
  if (after.host.kind === 'live' && hasSystemd() && !isKubeletRunning())
    throw usage(`${message}, and the kubelet is not running`, 'Start it.');
  const planned = settingsOf(generate(name, inputsIn(after, inputs)));
  for (const difference of differences.filter(({ actual }) => actual)) {
    const patch = isSame(planned.get(difference.name), difference.actual) ? undefined : 'a patch';
    const overrider = (name === KUBELET ? overriderOf(difference, node) : undefined) ?? patch;
    if (overrider !== undefined)
      throw usage(
        `${message}, and ${overrider} overrides ${difference.name} of ${name} here`,
        `Remove that, or run the command on another control plane. \`kubeadm-patcher apply ${name} --force -f FILE\` stores it unproved.`,
      );
  }
}

async function askKubeadm(
  { inspection, now, file }: FileJob,
  after: Snapshot,
  changed: readonly ComponentName[],
  notChecked: string[],
): Promise<void> {
  const answer = await confirmation(inspection, now, [API_SERVER, ...changed], notChecked)(after);
  if (!(answer instanceof PatcherError)) return;
  const roots = [file.cluster?.field, file.kubelet].filter((root) => root !== undefined);
  const [field] = [...roots.flatMap((root) => fieldQuotedIn(answer.message, root) ?? []), ...roots];
  throw new PatcherError('syntax', answer.message, answer.remedy, field && locationOf(field));
}
