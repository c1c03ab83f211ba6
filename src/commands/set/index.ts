// A request is carried out on a copy of the node's file, that copy is adopted, and the file is written from the result.
import { emptyPlan, extend } from '../../change/plan';
import type { Plan } from '../../change/plan';
import { PatcherError } from '../../errors';
import type { Finding } from '../../finding';
import { hasSystemd } from '../../host/services';
import type { Adoptable } from '../../settings/persist/adoptable';
import { KUBELET } from '../../node/component';
import type { ComponentName } from '../../node/component';
import { compare, isSame } from '../../settings/setting';
import { ownerLines } from '../../node/config/owners';
import type { Peer } from '../../node/peers';
import type { DesiredFile } from './desired';
import { desiredKubelet } from './desired-kubelet';
import { desiredPod } from './desired-pod';
import { nodeFileOf } from './node-file';
import type { NodeFile } from './node-file';
import { requestToSet, requestToUnset, usage } from './request';
import type { Request } from './request';
import type { Snapshot } from '../../node/snapshot';
import { adoptedSetting } from '../adopt';
import { componentsNamed, confirmation, sharingOf, withPatchesDirectory } from '../adopt/job';
import { planAdoption, referenceIn } from '../adopt/plan';
import type { Inspection } from '../../change/inspection';
import { isKubeletRunning } from '../../change/carry-out/health-checks';
import { reconfigure } from '../reconfigure';
import type { SetOptions, SetReport } from '../reconfigure/options';
import { planFiles } from '../reconfigure/plan';
import type { Reconfiguration } from '../reconfigure/plan';
import { checkPatchesStandAlone, withAssumedConfig } from './without-config';

/** Sets flags with their volumes, or the kubelet's fields: on this node, and then in the stored configuration. */
export function set(options: SetOptions): Promise<SetReport> {
  return reconfigure('set', options, (inspection, isRepeat) =>
    planRequest('set', inspection, options, isRepeat),
  );
}

/** Returns them to kubeadm's defaults, and drops the volumes that only they needed. */
export function unset(options: SetOptions): Promise<SetReport> {
  return reconfigure('unset', options, (inspection, isRepeat) =>
    planRequest('unset', inspection, options, isRepeat),
  );
}

async function planRequest(
  verb: 'set' | 'unset',
  inspection: Inspection,
  options: SetOptions,
  isRepeat: boolean,
): Promise<Reconfiguration> {
  const [name = KUBELET] = componentsNamed({ components: [options.component] });
  if (options.local && options.clusterWide)
    throw usage('--local contradicts --cluster-wide', 'Give one of them.');
  const request =
    verb === 'set' ? requestToSet(name, options, inspection.host) : requestToUnset(name, options);
  const directory = withPatchesDirectory(inspection, options);
  const real = inspection.snapshot(directory);
  const now = withAssumedConfig(real);
  const read = (plan: Plan): Snapshot => withAssumedConfig(inspection.snapshot(plan));
  const awaitsCluster = now !== real && inspection.cluster !== undefined;
  if (now !== real && !awaitsCluster && !options.local)
    throw usage(
      'there is no stored configuration to put the change in',
      "Name the cluster's kubeadm config with --config, or keep the change in this node's patches with --local.",
    );

  const file = fileOf(now, name);
  const desired = desiredOf(now, file, request);
  const warnings = desired.warnings.map((each): Finding => ({ rule: 'input', severity: 'warning', ...each }));
  const gate = {
    consent: { forced: options.force ? [name] : [], isClusterWide: options.clusterWide ?? false },
    wayPast: 'If you have prepared for that, pass --force.',
  };
  if (awaitsCluster) {
    const files = [{ file, data: desired.data }];
    return {
      ...planFiles(inspection, real, files, emptyPlan),
      ...gate,
      awaitsCluster,
      warnings,
      notes: [],
      notChecked: [],
    };
  }
  if (now !== real) checkPatchesStandAlone(now, file);

  const sharing = {
    ...sharingOf(now, options),
    ...(options.local && { peers: '--local' }),
    requested: desired.names,
  };
  const peers = typeof sharing.peers === 'string' ? undefined : sharing.peers;
  const base = peers ? extend(directory, now.host, desired.removals) : directory;
  const notChecked: string[] = [];
  const { plan, outcomes } = await planAdoption({
    read,
    base,
    adoptables: [adoptableOf(read(base), file, desired)],
    sharing,
    confirm: isRepeat ? () => Promise.resolve(undefined) : confirmation(inspection, now, [name], notChecked),
  });
  for (const { difference, reason } of outcomes.filter(({ to }) => to === 'nowhere'))
    throw new PatcherError(
      'unusable-value',
      `${difference.name} cannot be stored: ${reason}`,
      'Nothing was changed.',
    );

  const stored = plan === emptyPlan && base !== directory ? base : plan;
  const after = stored === emptyPlan ? now : read(stored);
  const generated = file.generate(referenceIn(after), after.node?.patches?.all ?? []);
  const [actual, requested] = [file.settingsIn(generated), file.settingsIn(desired.data)];
  const missed = [...desired.names].find((each) => !isSame(actual.get(each), requested.get(each)));
  if (missed !== undefined)
    throw new PatcherError(
      'unusable-value',
      `kubeadm would not write ${missed} as it is asked for`,
      'Nothing was changed.',
    );
  const isShared = [...stored.changes.keys()].some((key) => key.startsWith('configmap:'));
  if (isShared && !options.dryRun) checkProvable(inspection, name, options);
  const owner = after.cluster?.owner;
  return {
    ...planFiles(inspection, real, [{ file, data: file.merged(generated, desired.names) }], stored),
    ...gate,
    proofs: [name],
    adopted: outcomes.map((outcome) => adoptedSetting(after, outcome)),
    warnings,
    notes: isShared
      ? [...notesOnPeers(name, peers ?? [], verb), ...(owner ? [ownerLines(owner, outcomes)] : [])]
      : [],
    notChecked,
  };
}

function fileOf(snapshot: Snapshot, name: ComponentName): NodeFile {
  const file = nodeFileOf(snapshot, referenceIn(snapshot), name);
  if (typeof file === 'object') return file;
  if (file === undefined)
    throw usage(`kubeadm has set up no ${name} on this node`, 'Run the command on a node that has it.');
  throw new PatcherError(
    'unsupported',
    `${name} cannot be changed: ${file}`,
    '`kubeadm-patcher preflight` says what to do about it.',
  );
}

function desiredOf(snapshot: Snapshot, file: NodeFile, request: Request): DesiredFile {
  const { host } = snapshot;
  const reference = referenceIn(snapshot);
  return 'kubelet' in file.owned
    ? desiredKubelet(file, file.owned, request, reference)
    : desiredPod(file, file.owned, request, { reference, host });
}

/** The requested settings are its only edits, whatever else the node has of its own. */
function adoptableOf(snapshot: Snapshot, { name }: NodeFile, { data, names }: DesiredFile): Adoptable {
  const file = fileOf(snapshot, name);
  const stored = file.settingsIn(file.generate(referenceIn(snapshot), snapshot.node?.patches?.all ?? []));
  const edits = compare(stored, file.settingsIn(data)).filter((each) => names.has(each.name));
  return {
    ...file.adoptable(data),
    drifted: edits.map((each) => ({ ...each, drift: 'edit', after: each.generated })),
  };
}

/** On a host where nothing could run, as in an image, there is nothing to wait for. */
function checkProvable({ host }: Inspection, name: ComponentName, { restart }: SetOptions): void {
  if (host.kind !== 'live' || !hasSystemd()) return;
  const message = 'a setting is shared only once it has worked on this node';
  if (name === KUBELET && !restart)
    throw usage(`${message}, and the kubelet reads it at its start`, 'Pass --restart, or --local.');
  if (name !== KUBELET && !isKubeletRunning())
    throw usage(`${message}, and the kubelet is not running`, 'Start it, or pass --local.');
}

function notesOnPeers(name: ComponentName, peers: readonly Peer[], verb: string): string[] {
  const others = peers.filter(({ isControlPlane }) => isControlPlane || name === KUBELET);
  const named = [
    ...others.slice(0, 5).map((peer) => peer.name),
    ...(others.length > 5 ? ['the other nodes'] : []),
  ];
  const command =
    verb === 'unset'
      ? 'the same command'
      : `\`kubeadm-patcher apply ${name}${name === KUBELET ? ' --restart' : ''}\``;
  const pace = others.length > 1 ? ', one at a time' : '';
  return others.length > 0 ? [`Run ${command} on ${named.join(', ')}${pace}.`] : [];
}
