// The requested settings are persisted, and the node is then given what kubeadm generates from the result.
import { isKubeletRunning } from '../../change/carry-out/health-checks';
import type { Inspection } from '../../change/inspection';
import { checkRestartOption } from '../../change/options';
import { emptyPlan, extend } from '../../change/plan';
import type { Plan } from '../../change/plan';
import { PatcherError } from '../../errors';
import type { Finding } from '../../finding';
import { hasSystemd } from '../../host/services';
import { KUBELET } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import type { Component } from '../../node/component';
import { componentIn } from '../../node/config';
import { generate } from '../../node/generate';
import type { Snapshot } from '../../node/snapshot';
import { driftOf, inputsIn, whyUnreadable } from '../../settings/drift';
import type { Drift } from '../../settings/drift';
import { ownerLines } from '../../settings/persist/owners';
import { differencesBetween } from '../../settings/read';
import { write } from '../../settings/write';
import { adoptedSetting } from '../adopt';
import { componentsNamed, confirmation, sharingOf, withPatchesDirectory } from '../adopt/job';
import { planAdoption, requiredConfig } from '../adopt/plan';
import { reconfigure } from '../reconfigure';
import { notesOnPeers } from '../reconfigure/notes';
import type { SetOptions, SetReport } from '../reconfigure/options';
import { planWrites } from '../reconfigure/plan';
import type { Reconfiguration } from '../reconfigure/plan';
import { refuseConfigFields } from './config-fields';
import { desiredKubelet } from './desired-kubelet';
import { desiredPod } from './desired-pod';
import { requestToSet, requestToUnset, usage } from './request';
import { checkPatchesStandAlone, withAssumedConfig } from './without-config';

/** Sets flags with their volumes, or the kubelet's fields: on this node, and then in the stored configuration. */
export function set(options: SetOptions): Promise<SetReport> {
  return carryOutRequest('set', options);
}

/** Returns them to kubeadm's defaults, and drops the volumes that only they needed. */
export function unset(options: SetOptions): Promise<SetReport> {
  return carryOutRequest('unset', options);
}

async function carryOutRequest(command: 'set' | 'unset', options: SetOptions): Promise<SetReport> {
  refuseConfigFields(options.component, options.settings);
  checkRestartOption(options);
  return reconfigure(
    { command, restarts: options.restart ? 'all' : 'none' },
    options,
    (inspection, isRepeat) => planRequest(command, inspection, options, isRepeat),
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

  const drift = changeableDrift(now, name);
  const configured = componentIn(requiredConfig(now), name);
  if (!configured) throw usage(`the configuration has no ${name}`, 'Change it where it is set up.');
  const {
    desired,
    names,
    removals,
    warnings: doubts,
  } = name === KUBELET
    ? desiredKubelet(drift, request)
    : desiredPod(name, drift, configured, request, now.host);
  const warnings = doubts.map((each): Finding => ({ rule: 'input', severity: 'warning', ...each }));
  const gate = {
    consent: { forced: options.force ? [name] : [], isClusterWide: options.clusterWide ?? false },
    wayPast: 'If you have prepared for that, pass --force.',
  };
  if (awaitsCluster) {
    return {
      ...planWrites(inspection, real, [{ drift, source: desired, names }], emptyPlan),
      ...gate,
      awaitsCluster,
      warnings,
      notes: [],
      notChecked: [],
    };
  }
  if (now !== real) checkPatchesStandAlone(now, drift);

  const sharing = {
    ...sharingOf(now, options),
    ...(options.local && { peers: '--local' }),
    requested: names,
  };
  const peers = typeof sharing.peers === 'string' ? undefined : sharing.peers;
  const base = peers ? extend(directory, now.host, write(configured, removals)) : directory;
  const notChecked: string[] = [];
  const { plan, outcomes } = await planAdoption({
    read,
    base,
    drifts: [requestedDrift(changeableDrift(read(base), name), desired, names)],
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
  const generated = generate(name, inputsIn(after, drift.inputs));
  const missed = differencesBetween(generated, desired).find((each) => names.has(each.name));
  if (missed)
    throw new PatcherError(
      'unusable-value',
      `kubeadm would not write ${missed.name} as it is asked for`,
      'Nothing was changed.',
    );
  const isShared = [...stored.changes.keys()].some((key) => key.startsWith('configmap:'));
  if (isShared && !options.dryRun) checkProvable(inspection, name, options);
  const owner = after.cluster?.owner;
  return {
    ...planWrites(inspection, real, [{ drift, source: generated, names }], stored),
    ...gate,
    proofs: name === KUBELET && !options.restart ? [] : [name],
    adopted: outcomes.map((outcome) => adoptedSetting(after, outcome)),
    warnings,
    notes: isShared
      ? [...notesOnPeers([name], peers ?? []), ...(owner ? [ownerLines(owner, outcomes)] : [])]
      : [],
    notChecked,
  };
}

function changeableDrift(snapshot: Snapshot, name: ComponentName): Drift {
  const drift = whyUnreadable(snapshot, name) ?? driftOf(snapshot, requiredConfig(snapshot), name);
  if (typeof drift === 'object') return drift;
  if (drift === undefined)
    throw usage(`kubeadm has set up no ${name} on this node`, 'Run the command on a node that has it.');
  throw new PatcherError(
    'unsupported',
    `${name} cannot be changed: ${drift}`,
    '`kubeadm-patcher preflight` says what to do about it.',
  );
}

/** The requested settings are its only edits, whatever else the node has of its own. */
function requestedDrift(drift: Drift, desired: Component, names: ReadonlySet<string>): Drift {
  const edits = differencesBetween(generate(drift.name, drift.inputs), desired).filter(({ name }) =>
    names.has(name),
  );
  return {
    ...drift,
    actual: desired,
    settings: edits.map((each) => ({ ...each, drift: 'edit', after: each.generated })),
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
