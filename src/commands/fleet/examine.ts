// The agent's `preflight`.
import { pick } from 'es-toolkit';
import { passGate } from '../../change/carry-out/gate';
import { inspect } from '../../change/inspection';
import type { Inspection } from '../../change/inspection';
import type { PreflightOptions } from '../../change/options';
import { emptyPlan } from '../../change/plan';
import { PatcherError, unlessFailed } from '../../errors';
import { findingFrom } from '../../finding';
import type { Host } from '../../host/host';
import { openHost } from '../../host/open';
import { distributionOf } from '../../host/view';
import type { Snapshot } from '../../node/snapshot';
import { rules } from '../../rules';
import { planApply } from '../apply/plan';
import { diagnose } from '../preflight';
import { planRepair } from '../repair/once';
import { reported } from '../reporting';
import { hostKubeconfigs } from './credentials';
import { fixOptions } from './fix-host';
import type { FleetOptions } from './manifest';
import { hostAt, kubeadmVersionOn } from './mounted-host';
import type { NodeResult } from './result';

export interface Examination {
  result: NodeResult;
  /** The findings that an unattended repair would fix, by their messages. */
  fixable: string[];
  /** Differs after any write to kubeadm's ConfigMaps. There is none if they were not read. */
  storedVersion?: string | undefined;
}

/** Whatever keeps the host from being read is itself the result. */
export async function examine(root: string, scratch: string, fleet: FleetOptions): Promise<Examination> {
  try {
    const host = openHost(hostAt(root));
    const installed = kubeadmVersionOn(host);
    const options = {
      ...hostAt(root),
      ignore: fleet.ignore,
      kubernetesVersion: fleet.kubernetesVersion,
    };
    const inspection = await inspect(options, {
      fromPod: { kubeconfigs: hostKubeconfigs(host, scratch), kubeadm: installed },
    });
    const report = await diagnose(inspection, options, emptyPlan, { isThorough: true });
    const settings = settingsOf(host, inspection.snapshot(emptyPlan), installed);
    return {
      result: {
        ...pick(report, ['findings', 'notChecked', 'notRelevant', 'drift', 'certificates']),
        settings,
      },
      fixable: [
        ...(fleet.repair ? fixableIn(inspection, options) : []),
        ...(fleet.apply ? await unappliedIn(inspection, options) : []),
      ],
      storedVersion: storedVersionOf(inspection),
    };
  } catch (error) {
    if (!(error instanceof PatcherError)) throw error;
    const findings = [reported(findingFrom('input', error))];
    return { result: { findings, settings: {}, notChecked: [] }, fixable: [] };
  }
}

function storedVersionOf({ cluster }: Inspection): string | undefined {
  return cluster?.kubeadm && [cluster.kubeadm.resourceVersion, cluster.kubelet?.resourceVersion].join();
}

function fixableIn(inspection: Inspection, options: PreflightOptions): string[] {
  const fixResult = unlessFailed(() => planRepair(inspection, fixOptions(options), 'unattended'));
  return fixResult?.fixed.map(({ message }) => message) ?? [];
}

/** A node that cannot take the configuration counts too: its turn stops the fleet, and says what it lacks. */
async function unappliedIn(inspection: Inspection, options: PreflightOptions): Promise<string[]> {
  try {
    const planned = await planApply(inspection, options);
    await passGate(planned, options, inspection.rehearsals);
    return planned.fixed.map(({ message }) => message);
  } catch (error) {
    if (!(error instanceof PatcherError)) throw error;
    return error.code === 'unusable-value' || error.code === 'unsafe-edit' ? [error.message] : [];
  }
}

function settingsOf(host: Host, snapshot: Snapshot, kubeadm: string | undefined): NodeResult['settings'] {
  const values = [
    { distribution: distributionOf(host), kubeadm },
    ...rules.map((rule) => unlessFailed(() => rule.settings?.(snapshot)) ?? {}),
  ];
  return Object.fromEntries(
    values
      .flatMap((each) => Object.entries<string | undefined>(each))
      .flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
  );
}
