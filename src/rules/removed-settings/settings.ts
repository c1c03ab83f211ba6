// The flags, feature gates, admission plugins and API versions that a release rejects.
import type { Fix, RuleFinding } from '../../finding';
import { flagName } from '../../formats/command-line';
import { whereIs } from '../../formats/located';
import { holdsPlaceholder } from '../../formats/template';
import { entryOf, knowledgeOf, namesOf, verdictOf } from '../../kubeadm/accepted';
import type { Entry, Kind, Verdict } from '../../kubeadm/accepted';
import { NOUNS, programOf, suggestion, versionOf } from '../../kubeadm/accepted/judge';
import { nameIn } from '../../kubeadm/accepted/values';
import { KUBELET } from '../../kubeadm/components';
import type { Flag } from '../../kubeadm/components';
import { factsOf } from '../../kubeadm/flags';
import { gatesOf } from '../../node/gates';
import { isLeftToKubeadm } from '../../node/kubelet';
import type { Snapshot } from '../../node/snapshot';
import { flag, noFlag, without } from '../../settings/desired';
import type { DesiredSetting } from '../../settings/setting';
import { write } from '../../settings/write';
import { upgradeTo } from './releases';
import type { Reading } from './releases';
import { remedyAfterRemoval, hasNoEffect, successorOf } from './successors';

const FIRST_WITHOUT_CLOUDS = 31;

interface Use {
  kind: Kind;
  name: string;
  field: Flag['field'];
  /** Of a gate; or whether a plugin is enabled. */
  state?: boolean | undefined;
}

interface Rejection extends Use {
  entry: Entry | undefined;
  verdict: Verdict;
  release: number;
}

type Describe = (rejection: Rejection, fix: Fix | undefined) => RuleFinding;

export function findingsIn(snapshot: Snapshot, reading: Reading): RuleFinding[] {
  const flags = new Map(reading.args.map((flag) => [flagName(flag.name), flag]));
  const describe: Describe = (rejection, fix) => findingOf(snapshot, reading, rejection, fix);
  const gates = gatesOf(reading.name, { ...reading.component, args: [] }).flatMap((gate) => {
    const rejection = rejectionOf(reading, { kind: 'gate', ...gate });
    if (!rejection) return [];
    const removal = without({ kind: 'field', key: ['featureGates', gate.name] });
    return [describe(rejection, isNoOp(reading, rejection) ? dropping(reading, removal) : undefined)];
  });
  return [
    ...[...flags].flatMap(([name, flag]) => {
      const rejection = holdsPlaceholder(name)
        ? undefined
        : rejectionOf(reading, { kind: 'flag', name, field: flag.field });
      return rejection
        ? [describe(rejection, flagFix(reading, rejection, flag))]
        : itemFindings(reading, name, describe);
    }),
    ...gates,
    ...cloudFindings(reading),
  ];
}

/** The controller manager and the kubelet keep the flag, but only for `external`. */
function cloudFindings({ name: component, qualifier, args, running, coming }: Reading): RuleFinding[] {
  const flag = args.findLast(({ name }) => name === 'cloud-provider');
  const release = [running ?? 0, ...coming].find((each) => each >= FIRST_WITHOUT_CLOUDS);
  const isRemoved = [running ?? 0, ...coming].some(
    (each) => verdictOf(entryOf('flag', component, 'cloud-provider'), each) !== 'accepted',
  );
  if (!flag || !/^(aws|azure|gce|openstack|vsphere)$/.test(flag.value) || release === undefined || isRemoved)
    return [];
  return [
    {
      severity: release === running ? 'error' : 'at-risk',
      message: `${programOf(component, release)}${qualifier} has no built-in cloud provider ${flag.value}`,
      location: whereIs(flag),
      remedy: "Run the provider's own cloud controller manager, and set the flag to external.",
      due: release === running ? undefined : { release, setting: `${component} flag cloud-provider` },
    },
  ];
}

/** By the first release that has anything against it. */
function rejectionOf(
  { name: component, running, coming, isExact, args }: Reading,
  use: Use,
): Rejection | undefined {
  const entry = entryOf(use.kind, component, use.name);
  // Locks follow the emulated release.
  const isEmulated = args.some(({ name }) => name === 'emulated-version');
  for (const release of running === undefined ? coming : [running, ...coming]) {
    const verdict = verdictOf(entry, release, use.kind === 'gate' && !isEmulated ? use.state : undefined);
    if (verdict === 'accepted') continue;
    return isExact || verdict === 'removed' || verdict === 'locked'
      ? { ...use, entry, verdict, release }
      : undefined;
  }
  return undefined;
}

function itemFindings(reading: Reading, name: string, describe: Describe): RuleFinding[] {
  const uses = factsOf(reading.name, name).items
    ? reading.args.filter((each) => flagName(each.name) === name)
    : [];
  if (uses.some(({ value }) => holdsPlaceholder(value) || value.includes('$'))) return [];
  const items = uses.flatMap(({ value, field }) =>
    value.split(',').flatMap((text) => {
      const use = nameIn(reading.name, name, text);
      return text.trim() === '' ? [] : [{ text, rejection: use && rejectionOf(reading, { ...use, field }) }];
    }),
  );
  const kept = items.filter(({ rejection }) => !rejection || !isNoOp(reading, rejection));
  const rest = kept.map(({ text }) => text).join(',');
  const desired = rest === '' ? noFlag(name) : flag(name, rest);
  return items.flatMap((item) =>
    item.rejection
      ? [describe(item.rejection, kept.includes(item) ? undefined : dropping(reading, desired))]
      : [],
  );
}

/** The tables hold a gate's last default, which is the present one only if it is locked by now, or about to go. */
function isNoOp(
  { name: component, present = -Infinity }: Reading,
  { kind, state, entry, verdict }: Rejection,
): boolean {
  if (verdict !== 'removed' || !entry) return false;
  if (kind !== 'gate') return state === false;
  const last = (entry.removed ?? Infinity) - 1;
  const isDefaultKnown = entry.locked !== undefined || knowledgeOf(component, last) !== 'none';
  return isDefaultKnown && state === entry.default && present >= Math.min(entry.locked ?? Infinity, last);
}

function dropping({ component, running }: Reading, desired: DesiredSetting): Fix {
  const actions = write(component, [desired]).filter(
    (action) => action.kind !== 'edit' || !isLeftToKubeadm(String(desired.key[0]), action.field, running),
  );
  return { does: 'removes it, since it has no effect', actions };
}

function flagFix(reading: Reading, { name, verdict, release }: Rejection, { value }: Flag): Fix | undefined {
  const { name: component, args, present } = reading;
  if (verdict !== 'removed' || present === undefined || holdsPlaceholder(value)) return undefined;
  const other = (flag: string): string | undefined => args.findLast((each) => each.name === flag)?.value;
  if (hasNoEffect(factsOf(component, name), value, present, other)) return dropping(reading, noFlag(name));
  const successor = successorOf(component, name);
  const entry = successor === undefined ? undefined : entryOf('flag', component, successor);
  const isExact = reading.component.uses(name).length === 1;
  if (
    successor === undefined ||
    !isExact ||
    [present, release].some((each) => verdictOf(entry, each) !== 'accepted')
  )
    return undefined;
  if (other(successor) !== undefined)
    return other(successor) === value ? dropping(reading, noFlag(name)) : undefined;
  return {
    does: `renames it to --${successor}`,
    actions: write(reading.component, [noFlag(name), flag(successor, value)]),
  };
}

function findingOf(
  snapshot: Snapshot,
  reading: Reading,
  rejection: Rejection,
  fix: Fix | undefined,
): RuleFinding {
  const { name: component, qualifier, running, owner } = reading;
  const { kind, name, state, verdict, release, entry } = rejection;
  const setting =
    kind === 'flag'
      ? `--${name}`
      : `the ${NOUNS[kind]} ${name}${kind === 'gate' && state !== undefined ? `=${String(state)}` : ''}`;
  const subject = `${qualifier && component !== KUBELET ? 'the ' : ''}${programOf(component, release)}${qualifier}`;
  const flag = reading.args.find(({ field }) => field === rejection.field);
  const step = release === running ? undefined : upgradeTo(snapshot, reading, release);
  const due = step === undefined ? undefined : { release: step, setting: `${component} ${kind} ${name}` };
  const about = { component, location: whereIs(rejection), claim: flag && { release, flag }, due };
  const remedy = remedyFor(reading, rejection);
  if ((verdict === 'unknown' || verdict === 'too-new') && knowledgeOf(component, release) !== 'run')
    return { ...about, severity: 'warning', message: `${subject} is not known to accept ${setting}`, remedy };
  const cause = {
    removed: `which was removed in ${versionOf(component, Math.min(entry?.removed ?? release, release))}`,
    locked: `which is locked to ${String(!state)} from ${versionOf(component, entry?.locked ?? release)}`,
    'too-new': `which arrives in ${versionOf(component, entry?.added ?? release)}`,
    unknown: 'which it does not know',
    accepted: '',
  }[verdict];
  const isNow = release === running;
  return {
    ...about,
    severity: isNow ? 'error' : 'at-risk',
    message: `${subject} ${isNow ? 'does' : 'will'} not start with ${setting}, ${cause}`,
    remedy:
      fix && owner
        ? `It has no effect, or has a successor. Change it by hand: this is ${owner}.`
        : (fix ?? remedy),
    blocksPod: isNow && component !== KUBELET,
  };
}

function remedyFor(
  { name: component, present }: Reading,
  { kind, name, state, verdict, release, entry }: Rejection,
): string {
  if (kind === 'flag' && name.startsWith('-')) return 'Write the name without its dashes: kubeadm adds them.';
  if (kind === 'flag' && name.includes(' ')) return 'Join the flag and its value with =, as in --name=value.';
  if (verdict === 'unknown' || verdict === 'too-new')
    return suggestion(name, namesOf(kind, component, release));
  if (kind === 'apiVersion')
    return 'Move its clients and objects to a later version, and then take it out of --runtime-config.';
  if (kind !== 'gate') {
    const successor = kind === 'flag' ? successorOf(component, name) : undefined;
    const entryOfSuccessor = entryOf('flag', component, successor ?? '');
    return verdictOf(entryOfSuccessor, release) === 'accepted'
      ? `Replace it by --${successor ?? ''}, once the release that runs has that.`
      : remedyAfterRemoval(component, name);
  }
  if (state === entry?.default)
    return `Remove it once ${programOf(component, Math.max(present ?? 0, entry?.locked ?? release - 1))} runs, where it is the default.`;
  return entry?.default === true
    ? 'The feature can no longer be turned off. Prepare for it, and then remove the gate.'
    : 'What the gate turned on is gone. Stop using it, and then remove the gate.';
}
