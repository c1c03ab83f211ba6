// What goes before a `kubeadm upgrade`, which overwrites whatever is only in this node's files.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect, rehearsalsFor } from '../../change/inspection';
import type { Inspection } from '../../change/inspection';
import { isIgnored, waitPolicyOf } from '../../change/options';
import { emptyPlan } from '../../change/plan';
import { updateRecords } from '../../change/record';
import { attempt, PatcherError } from '../../errors';
import { child, set } from '../../formats/field';
import { rewrite } from '../../formats/rewrite';
import { ownSource } from '../../host/named-file';
import { ADD_ONS, KUBE_PROXY } from '../../kubeadm/add-ons';
import { documentIn, withFlagValue } from '../../kubeadm/command';
import type { KubeadmCommand } from '../../kubeadm/command';
import { COMPONENTS } from '../../kubeadm/components';
import type { Snapshot } from '../../node/snapshot';
import { configDrift } from '../../rules/config-drift';
import { adoptOnce } from '../adopt';
import type { AdoptContext } from '../adopt';
import { ADD_ON_NAMES } from '../adopt/job';
import type { AdoptOptions, AdoptReport } from '../adopt/options';
import { repairOnce } from '../repair/once';
import type { ReportedFinding } from '../report';
import { combine, reported, reportOf, withFindings } from '../reporting';
import { POST_INIT } from './options';
import type { LaunchPlan, PostInitOptions, PostInitReport } from './options';
import { rehearseNextRelease } from './rehearse';
import { forecastFor, lostFindings } from './survival';
import { blindSpotOf, unjudged, verdictOn } from './verdict';
import { isRejection, rejectionsOn, wouldNotRun } from './would-not-run';

// These phases refuse patches, and write none of the files.
const OTHER_PHASES = ['', 'addon', 'bootstrap-token', 'post-upgrade', 'preflight', 'upload-config'];

/** Fixes the node, stores its edits, and has kubeadm take the patches. `scratch` is a private directory. */
export async function beforeUpgrade(
  options: PostInitOptions,
  kubeadm: KubeadmCommand,
  unchanged: LaunchPlan,
  scratch: string,
): Promise<LaunchPlan> {
  const writes = isIgnored(configDrift, options) ? undefined : outputOf(kubeadm);
  const blindSpot = writes && blindSpotOf(kubeadm);
  if (blindSpot)
    return { ...unchanged, isStopped: true, report: reportOf({ findings: [unjudged([blindSpot])] }) };
  const rehearsals = rehearsalsFor(options);
  const context = {
    ...POST_INIT,
    givenConfig: unchanged.config,
    kubeadm: kubeadm.program,
    isUpgrade: true,
    rehearsals,
  };
  const rehearse = async (inspection: Inspection, getsPatches: boolean): Promise<ReportedFinding[]> =>
    outputOf(kubeadm) === 'manifests'
      ? rehearseNextRelease(inspection, kubeadm, getsPatches, options, scratch)
      : [];
  const stopped = (report: PostInitReport, causes: readonly ReportedFinding[]): LaunchPlan => ({
    ...unchanged,
    isStopped: true,
    report: wouldNotRun(report, causes, rehearsals),
  });
  const namesPatches = (kubeadm.patches ?? kubeadm.configuredPatches) !== undefined;

  const repaired = await repairOnce(options, context);
  if (repaired.findings.some(isRejection) || !writes) {
    const inspection = await inspect(options, context);
    // The program may take what a table rejects.
    const refusals = await rehearse(inspection, writes !== undefined || namesPatches);
    const rejections = rejectionsOn(inspection, options);
    if (rejections.length > 0) return stopped(repaired, rejections);
    if (!writes)
      return refusals.length > 0
        ? stopped(repaired, refusals)
        : { ...unchanged, report: repaired, rehearsals };
  }

  const named = ADD_ONS.find(({ name }) => kubeadm.phase === `addon ${name}`);
  const addOns = named ? [named.name] : ADD_ON_NAMES;
  const components = { manifests: [], 'kubelet config': COMPONENTS, 'add-ons': addOns }[writes];
  const adoption = await adoptWhatCanBe(
    { ...options, components },
    { ...context, command: 'adopt', yieldsInConflict: true, restoresAddOns: named !== undefined },
  );
  const adopted = adoption?.adopted ?? [];
  const report = { ...(adoption ? combine(repaired, adoption) : repaired), adopted };
  const inspection = await inspect(options, context);
  const snapshot = inspection.snapshot(emptyPlan);
  // Until it can patch kube-proxy, that phase refuses the flag.
  const takesPatches = named !== KUBE_PROXY || (snapshot.version?.minor ?? 0) >= named.patchedSince;
  const plan = takesPatches ? withPatches(unchanged, kubeadm, snapshot, scratch) : undefined;
  const refusals = await rehearse(inspection, plan !== undefined);
  const stop = writes === 'manifests' && verdictOn(inspection, kubeadm, plan !== undefined, options);
  if (stop) return { ...unchanged, isStopped: true, report: { ...withFindings(report, [stop]), adopted } };
  if (refusals.length > 0) return stopped(report, refusals);
  const { changes, patched } = forecastFor(snapshot, plan !== undefined, components);
  for (const message of changes) waitPolicyOf(options).onProgress({ message });
  const expected = [...adopted.filter(({ storedIn }) => storedIn !== null), ...patched];
  return {
    ...(plan ?? unchanged),
    report: { ...report, notes: changes.map((line) => `${line}.`) },
    rehearsals,
    verify: async () => {
      const afterwards = await inspect(options, context);
      const upgraded = afterwards.snapshot(emptyPlan);
      const unrecorded = await updateRecords(afterwards, upgraded);
      return [...lostFindings(expected, snapshot, upgraded), ...unrecorded.map((each) => reported(each))];
    },
  };
}

/** A phase that we do not know may write anything. */
function outputOf({ phase }: KubeadmCommand): 'manifests' | 'kubelet config' | 'add-ons' | undefined {
  if (phase === 'kubelet-config') return 'kubelet config';
  if (phase?.startsWith('addon ')) return 'add-ons';
  return phase !== undefined && OTHER_PHASES.includes(phase) ? undefined : 'manifests';
}

/** A failure stops nothing here. Whether the upgrade may go on depends on what it would then destroy. */
async function adoptWhatCanBe(
  options: PostInitOptions & AdoptOptions,
  context: AdoptContext,
): Promise<AdoptReport | undefined> {
  const { onProgress } = waitPolicyOf(options);
  try {
    const report = await adoptOnce(options, context);
    for (const { component, name, storedIn } of report.adopted)
      if (storedIn !== null) onProgress({ message: `${component}: ${name} is stored in ${storedIn}` });
    for (const { rule, severity, message } of report.findings)
      if (rule === configDrift.name && severity === 'unknown') onProgress({ message });
    return report;
  } catch (error) {
    if (!(error instanceof PatcherError)) throw error;
    if (error.code === 'cluster' && context.whyLocal === undefined)
      return adoptWhatCanBe(options, {
        ...context,
        whyLocal: `the ConfigMap cannot be written: ${error.message}`,
      });
    onProgress({ message: `this node's edits are not kept: ${error.message}` });
    return undefined;
  }
}

/** Nothing if kubeadm cannot be told. It refuses `--patches` beside a config, so it gets a copy that names them. */
function withPatches(
  plan: LaunchPlan,
  kubeadm: KubeadmCommand,
  { node }: Snapshot,
  scratch: string,
): LaunchPlan | undefined {
  const { command, config } = plan;
  if (!node?.patches || node.patches.all.length === 0) return plan;
  const { directory } = node.patches;
  if (kubeadm.configPath === undefined)
    return { ...plan, command: withFlagValue(command, 'patches', directory) };
  const rewritten = attempt(() => {
    const root = documentIn(config, 'UpgradeConfiguration');
    return (
      root &&
      (rewrite([set(child(root, kubeadm.step ?? 'apply', 'patches', 'directory'), directory)])[0]?.text ??
        config?.text)
    );
  });
  if (typeof rewritten !== 'string') return undefined;
  const copy = join(scratch, 'upgrade.yaml');
  writeFileSync(copy, rewritten);
  return { ...plan, command: withFlagValue(command, 'config', copy), config: ownSource(copy) };
}
