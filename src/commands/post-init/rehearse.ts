// The next release's own answer to the pods that the wrapped upgrade will write.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Inspection } from '../../change/inspection';
import { waitPolicyOf } from '../../change/options';
import { emptyPlan } from '../../change/plan';
import { counting } from '../../change/progress';
import { rehearseUpgrade } from '../../change/rehearsal/upgrade';
import { isObject } from '../../data';
import { masked } from '../../formats/secrets';
import { runAsync } from '../../host/programs';
import type { KubeadmCommand } from '../../kubeadm/command';
import { runtimeEndpointOf } from '../../node/kubelet';
import { configIn } from '../../node/snapshot';
import type { ReportedFinding } from '../report';
import { reported } from '../reporting';
import type { PostInitOptions } from './options';
import { asKubeadmReads } from './verdict';

const PULL_TIMEOUT = 15 * 60_000;

/** `scratch` is a private directory. */
export async function rehearseNextRelease(
  inspection: Inspection,
  kubeadm: KubeadmCommand,
  getsPatches: boolean,
  options: PostInitOptions,
  scratch: string,
): Promise<ReportedFinding[]> {
  const { onProgress } = waitPolicyOf(options);
  const now = inspection.snapshot(emptyPlan);
  const config = configIn(asKubeadmReads(now, kubeadm));
  if (!config) return [];
  const { inputs: stored, statedVersion } = config;
  // `upgrade node` installs what `upgrade apply` has stored.
  const target = kubeadm.step === 'node' ? statedVersion?.text : kubeadm.targetVersion;
  const version = target !== undefined && /\d\.\d+\.\d/.test(target) ? target : stored.kubeadm.version;
  const patches = getsPatches ? (now.node?.patches?.all ?? []) : [];
  const inputs = { ...stored, kubeadm: { ...stored.kubeadm, version }, patches };

  // kubeadm's own pull goes through the runtime's mirrors and credentials, which ctr's would not.
  const pull = async (): Promise<void> => {
    const { value } = stored.cluster.field;
    const file = join(scratch, 'images.yaml');
    writeFileSync(file, JSON.stringify({ ...(isObject(value) && value), kubernetesVersion: version }));
    const endpoint = now.node?.kubelet && runtimeEndpointOf(now.node.kubelet);
    const message = `pulling the images of ${version ?? 'the next release'}`;
    onProgress({ message });
    const args = [
      'config',
      'images',
      'pull',
      `--config=${file}`,
      ...(endpoint ? [`--cri-socket=${endpoint}`] : []),
    ];
    const run = runAsync(inspection.kubeadm, args, {}, PULL_TIMEOUT);
    const outcome = await counting({ message, limit: PULL_TIMEOUT / 1000 }, options, run);
    if (!outcome.isOk)
      onProgress({ message: `the pull has failed: ${masked(outcome.complaint.replace(/\n.*/s, ''))}` });
  };
  const refusals = await rehearseUpgrade(inspection.rehearsals, now, {
    inputs,
    pods: kubeadm.pods,
    pull: kubeadm.pullsImages ? pull : undefined,
  });
  // The report comes only after the upgrade.
  for (const line of inspection.rehearsals.coverage().notChecked)
    onProgress({ message: `not checked: ${line}` });
  return refusals.map((finding) => reported(finding));
}
