// An init or a join on a node that has a control plane writes its manifests afresh, as an upgrade does.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from '../../change/inspection';
import { isIgnored } from '../../change/options';
import { emptyPlan } from '../../change/plan';
import { ownSource } from '../../host/named-file';
import { documentIn } from '../../kubeadm/command';
import type { KubeadmCommand } from '../../kubeadm/command';
import { configDrift } from '../../rules/config-drift';
import { controlPlanesOf } from '../../settings/effects/control-planes';
import { defaultConfigFor } from '../patch/emit-patches';
import type { ReportedFinding } from '../report';
import type { PostInitOptions } from './options';
import { blindSpotOf, unjudged, verdictOn } from './verdict';

/** Why kubeadm must not be started. `scratch` is a private directory. */
export async function verdictOnRewrite(
  options: PostInitOptions,
  kubeadm: KubeadmCommand,
  scratch: string,
): Promise<ReportedFinding | undefined> {
  if (isIgnored(configDrift, options)) return undefined;
  const { running } = controlPlanesOf((await inspect(options, { isLocalOnly: true })).snapshot(emptyPlan));
  if (!kubeadm.pods.some((name) => typeof running.pods.get(name) === 'object')) return undefined;
  const blindSpot = blindSpotOf(kubeadm);
  if (blindSpot) return unjudged([blindSpot]);

  const defaults = join(scratch, 'defaults.yaml');
  writeFileSync(defaults, defaultConfigFor(undefined));
  const givenConfig = documentIn(kubeadm.config, 'ClusterConfiguration')
    ? kubeadm.config
    : ownSource(defaults);
  const patches = kubeadm.patches ?? kubeadm.configuredPatches;
  const inspection = await inspect({ ...options, patches }, { givenConfig, kubeadm: kubeadm.program });
  return verdictOn(inspection, kubeadm, patches !== undefined, options);
}
