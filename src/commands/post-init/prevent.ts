// Gives `kubeadm init` or `join` what it needs to write a node that works, so that nothing has to be fixed under it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from '../../change/inspection';
import { waitPolicyOf } from '../../change/options';
import { plannedText } from '../../change/plan';
import { attempt, PatcherError } from '../../errors';
import type { Finding } from '../../finding';
import type { Source } from '../../formats/document';
import { ownSource } from '../../host/named-file';
import { withFlagValue } from '../../kubeadm/command';
import type { KubeadmCommand } from '../../kubeadm/command';
import { defaultConfigFor } from '../patch/emit-patches';
import { isReachedByPatches, patchesBetween } from '../patch/emitted-patches';
import { planRepair } from '../repair/once';
import { isFixedBy } from '../repair/report';
import { reported, reportOf } from '../reporting';
import type { LaunchPlan, PostInitOptions } from './options';

const FIRST_WITH_PATCHES_FLAG = 22;

/** Whatever cannot be prevented is fixed while kubeadm runs, so nothing here fails. `scratch` is a private directory. */
export async function prevent(
  options: PostInitOptions,
  kubeadm: KubeadmCommand,
  unchanged: LaunchPlan,
  scratch: string,
): Promise<LaunchPlan> {
  const { command, config } = unchanged;
  // A join's pods come from the cluster, which cannot be read yet.
  const takesPatches =
    kubeadm.verb === 'init' && kubeadm.configPath === undefined && kubeadm.patches === undefined;
  if (kubeadm.phase !== undefined || (!config && !takesPatches)) return unchanged;
  const copy = join(scratch, 'kubeadm.yaml');
  const { installed } = await inspect({ ...options, kubeconfig: undefined, offline: true });
  writeFileSync(copy, config?.text ?? defaultConfigFor(installed));
  const own = { ...options, config: copy, kubernetesVersion: options.kubernetesVersion ?? installed?.text };
  const inspection = await inspect(own, { isLocalOnly: true });
  const result = attempt(() => planRepair(inspection, own, 'unattended'));
  const text =
    result instanceof PatcherError ? undefined : plannedText(result.plan, { kind: 'file', path: copy });
  if (result instanceof PatcherError || text === undefined) return unchanged;

  const { before, after, plan } = result;
  const edits = [...plan.changes.values()].filter(
    (change) => change.kind === 'write' && change.name === copy,
  );
  const fixed = result.fixed.filter((finding) => isFixedBy(finding, edits));
  if (config) {
    writeFileSync(copy, text);
    const report = reportOn(options, fixed, config, 'a corrected private copy of its config');
    return { command: withFlagValue(command, 'config', copy), config: ownSource(copy), report };
  }
  if ((installed?.minor ?? 0) < FIRST_WITH_PATCHES_FLAG) return unchanged;
  const patches = patchesBetween({ ...before, pods: [] }, { ...after, pods: [] });
  for (const [name, patch] of patches) writeFileSync(join(scratch, name), patch);
  const reached = fixed.filter((finding) => isReachedByPatches(finding, before));
  return patches.length === 0
    ? unchanged
    : {
        command: withFlagValue(command, 'patches', scratch),
        config,
        report: reportOn(options, reached, undefined, 'patches'),
      };
}

function reportOn(
  options: PostInitOptions,
  fixed: readonly Finding[],
  config: Source | undefined,
  means: string,
): LaunchPlan['report'] {
  waitPolicyOf(options).onProgress({ message: `kubeadm is given ${means}` });
  const findings = fixed.map((finding) =>
    reported({ ...finding, location: config && { file: config.name } }, 'This run'),
  );
  return reportOf({
    mended: findings,
    notes: config
      ? [`${config.name} is unchanged. \`kubeadm-patcher patch --in-place\` corrects it for good.`]
      : [],
  });
}
