// What `adopt` reads: the node or its backup, and the other nodes of its cluster.
import { statSync } from 'node:fs';
import { posix } from 'node:path';
import type { Inspection } from '../../change/inspection';
import { emptyPlan, extend } from '../../change/plan';
import type { Plan } from '../../change/plan';
import { PatcherError } from '../../errors';
import type { Finding } from '../../finding';
import { realPathOf } from '../../host/open';
import { has } from '../../host/view';
import { ADD_ONS } from '../../kubeadm/add-ons';
import { COMPONENTS } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import { flagOf } from '../../node/component';
import type { ControlPlaneConfig } from '../../node/config';
import { whyInvalidNodeIp } from '../../node/desired';
import { peersOf } from '../../node/peers';
import { nodeNameOf } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { comparedConfig, driftOf, whyUnreadable } from '../../settings/drift';
import { lossesBetween } from '../../settings/effects';
import { controlPlanesOf } from '../../settings/effects/control-planes';
import type { Sharing } from '../../settings/persist/placement';
import { isOwnPatch } from '../../settings/write/own-patches';
import { asInBackup, findBackup } from './backup';
import type { Backup } from './backup';
import { dryRun, FIRST_WITH_PRIVATE_DRY_RUN } from './dry-run';
import type { AdoptOptions } from './options';
import type { Job } from './plan';

export interface Policy {
  /** Where the node and the configuration each set a value, the configuration's stays. */
  yieldsInConflict?: boolean;
  /** Why everything has to go into patches. */
  whyLocal?: string;
  /** kubeadm is asked for an add-on by name, so one that was deleted is meant to come back. */
  restoresAddOns?: boolean;
}

export interface Preparation {
  job: Job;
  /** With the files whose edits are adopted: the node's own, or those of a backup. */
  asEdited: (snapshot: Snapshot) => Snapshot;
  /** The components that cannot be adopted. */
  findings: Finding[];
  /** Grows if kubeadm turns out to be of no use for a dry run. */
  notChecked: string[];
  notes: string[];
}

export const ADD_ON_NAMES = ADD_ONS.map(({ name }) => name);

/** `others` may be named too, and are left out. */
export function componentsNamed(
  { components = [] }: AdoptOptions,
  others: readonly string[] = [],
): readonly ComponentName[] {
  const known = [...COMPONENTS, ...others];
  const unknown = components.find((name) => !known.includes(name));
  if (unknown === undefined)
    return COMPONENTS.filter((name) => components.length === 0 || components.includes(name));
  throw new PatcherError(
    'usage',
    `there is no component "${unknown}"`,
    `The components are ${known.join(', ')}.`,
  );
}

export function prepare(
  inspection: Inspection,
  options: AdoptOptions,
  { yieldsInConflict, whyLocal }: Policy,
): Preparation {
  const { host } = inspection;
  const base = withPatchesDirectory(inspection, options);
  const now = inspection.snapshot(base);
  const backup =
    options.fromBackup &&
    findBackup(host, options.fromBackup, (path) => statSync(realPathOf(host, path)).mtimeMs);
  const asEdited = (snapshot: Snapshot): Snapshot => (backup ? asInBackup(snapshot, backup) : snapshot);
  // A backup is asked for to get back what is no longer stored.
  const node = backup
    ? asEdited({ ...now, cluster: now.cluster && { ...now.cluster, record: undefined } })
    : now;
  const config = comparedConfig(now);
  if (typeof config === 'string' && !inspection.cluster)
    throw new PatcherError(
      'usage',
      `there is nothing to store the edits in: ${config}`,
      "Run this on a node of a cluster, or name the cluster's kubeadm config with --config.",
    );

  const results = componentsNamed(options, ADD_ON_NAMES).map((name) => ({
    name,
    result:
      typeof config === 'string'
        ? (inspection.cluster?.failures[0]?.message ?? 'the stored configuration cannot be read')
        : (whyUnreadable(node, name) ?? adoptedDrift(node, config, name)),
  }));
  const drifts = results.flatMap(({ result }) => (typeof result === 'object' ? [result] : []));
  const notChecked: string[] = [];
  const names = drifts.filter(({ settings }) => settings.length > 0).map(({ name }) => name);
  const confirm = confirmation(inspection, now, names, notChecked);
  const sharing = { ...sharingOf(now, options), ...(whyLocal && { peers: whyLocal }) };
  const { running, next } = controlPlanesOf(node);
  const destructive = backup ? lossesBetween(next, running).flatMap(({ settings }) => settings) : [];
  const whyYield: Job['whyYield'] = ({ name }) => {
    if (yieldsInConflict) return 'the stored value wins';
    return destructive.includes(name)
      ? 'a newer value is stored, and `set --force` alone replaces that'
      : undefined;
  };
  const isConfigUnused = options.config !== undefined && now.cluster?.config?.inputs !== undefined;
  return {
    job: { read: (plan) => inspection.snapshot(plan), base, drifts, sharing, whyYield, confirm },
    asEdited,
    findings: results.flatMap(({ name, result }): Finding[] =>
      typeof result === 'string'
        ? [
            {
              rule: 'config-drift',
              severity: 'unknown',
              message: `${name} was not adopted: ${result}`,
              remedy: 'Remove the cause, and run `kubeadm-patcher adopt` again.',
            },
          ]
        : [],
    ),
    notChecked,
    notes: [
      ...(backup ? notesOn(backup) : []),
      ...(isConfigUnused
        ? [
            `${options.config ?? ''} is unchanged, since there is a cluster. With --offline, the edits go there.`,
          ]
        : []),
    ],
  };
}

function notesOn({ manifests, kubeletConfig, older }: Backup): string[] {
  const read = `The backup is ${[manifests, kubeletConfig].filter(Boolean).join(' and ')}.`;
  return older.length > 0
    ? [read, `To read an older one, name it after --from-backup: ${older.join(', ')}.`]
    : [read];
}

/** Asks the installed kubeadm. If it is of no use, `notChecked` is told why. */
export function confirmation(
  { kubeadm, installed }: Inspection,
  now: Snapshot,
  components: readonly ComponentName[],
  notChecked: string[],
): Job['confirm'] {
  const ask = async (snapshot: Snapshot): ReturnType<Job['confirm']> => {
    const config = comparedConfig(snapshot);
    return typeof config === 'string'
      ? undefined
      : dryRun(kubeadm, { ...snapshot, version: installed }, config, components);
  };
  return async (after) => {
    const canAsk = (installed?.minor ?? 0) >= FIRST_WITH_PRIVATE_DRY_RUN;
    const result = canAsk ? await ask(after) : undefined;
    // If it fails on the present configuration too, the change is not to blame.
    if (result && (!(result instanceof PatcherError) || !((await ask(now)) instanceof PatcherError)))
      return result;
    const cause =
      result?.message ?? `it takes a running host with kubeadm 1.${FIRST_WITH_PRIVATE_DRY_RUN} or later`;
    notChecked.splice(0, 1, `a dry run of kubeadm (${cause})`);
    return undefined;
  };
}

/** A file in git has no peers that we could see. */
export function sharingOf(
  snapshot: Snapshot,
  { clusterWide = false }: Pick<AdoptOptions, 'clusterWide'>,
): Sharing {
  return { peers: peersOf(snapshot) ?? [], isClusterWide: clusterWide, identity: identityOf(snapshot) };
}

/** A directory that the operator names for the patches need not exist yet. */
export function withPatchesDirectory({ host }: Inspection, { patches }: AdoptOptions): Plan {
  const path = patches && posix.resolve(host.kind === 'live' ? '.' : '/', patches);
  return path && !has(host, path) ? extend(emptyPlan, host, [{ kind: 'mkdir', path }]) : emptyPlan;
}

function identityOf(snapshot: Snapshot): string[] {
  const { node, cluster, configs } = snapshot;
  const addresses = [
    ...(node?.addresses() ?? []),
    ...[cluster?.config, ...configs].flatMap((config) => config?.inputs?.facts.address ?? []),
    ...((node?.kubelet && flagOf(node.kubelet, 'node-ip')?.value.split(',')) ?? []),
  ];
  const name = nodeNameOf(snapshot);
  return [
    ...addresses.filter((address) => !whyInvalidNodeIp(address) && !/^(0\.0\.0\.0|::)$/.test(address)),
    ...(name ? [name] : []),
  ];
}

/** Patches of ours that no longer apply are made afresh from the node. */
function adoptedDrift(
  snapshot: Snapshot,
  config: ControlPlaneConfig,
  name: ComponentName,
): ReturnType<typeof driftOf> {
  const { node } = snapshot;
  const drift = driftOf(snapshot, config, name);
  if (typeof drift !== 'string' || !node?.patches) return drift;
  const patches = { ...node.patches, all: node.patches.all.filter((patch) => !isOwnPatch(patch)) };
  return driftOf({ ...snapshot, node: { ...node, patches } }, config, name);
}
