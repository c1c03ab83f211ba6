// The manifests that kubeadm is about to write, as a plan, and the gate's verdict on it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { errorsAfter } from '../../change/carry-out/gate';
import { judge } from '../../change/gate';
import { inspect } from '../../change/inspection';
import type { Inspection } from '../../change/inspection';
import { isIgnored } from '../../change/options';
import type { RuleOptions } from '../../change/options';
import { emptyPlan, extend } from '../../change/plan';
import { attempt, PatcherError } from '../../errors';
import { actionsOf, refusalOf } from '../../finding';
import type { Action } from '../../finding';
import { parseDocuments } from '../../formats/source';
import { ownSource } from '../../host/named-file';
import { documentIn } from '../../kubeadm/command';
import type { KubeadmCommand } from '../../kubeadm/command';
import { API_SERVER, ETCD } from '../../kubeadm/components';
import type { ControlPlaneName } from '../../kubeadm/components';
import { MANIFESTS_DIR } from '../../kubeadm/paths';
import { documentOf } from '../../node/component';
import { isRejected, podOf } from '../../node/pods/pod';
import type { Snapshot } from '../../node/snapshot';
import { configDrift } from '../../rules/config-drift';
import { whyUnreadable } from '../../settings/drift';
import { controlPlanesOf } from '../../settings/effects/control-planes';
import { defaultConfigFor } from '../patch/emit-patches';
import type { ReportedFinding } from '../report';
import type { PostInitOptions } from './options';

const FIRST_WITH_UPGRADE_CONFIGURATION = 30;

const regardless = (rule: string): string => `To run it regardless, pass \`--ignore ${rule}\`.`;

function notStarted(
  cause: string,
  lines: readonly string[],
  remedy: string,
  rule = configDrift.name,
): ReportedFinding {
  return {
    rule,
    severity: 'at-risk',
    message: `kubeadm was not started, because ${cause}`,
    detail: [...new Set(lines)].join('\n'),
    remedy: `${remedy} ${regardless(rule)}`,
    location: null,
  };
}

export function unjudged(causes: readonly string[]): ReportedFinding {
  return notStarted('what it would destroy is not known', causes, 'Correct that first.');
}

/** What the command would do that we cannot see. */
export function blindSpotOf({
  verb,
  rootfs,
  configPath,
  config,
  hasClusterFlags,
}: KubeadmCommand): string | undefined {
  if (rootfs !== undefined) return `With --rootfs, kubeadm works on ${rootfs} and not on this node.`;
  if (verb === 'init' && hasClusterFlags)
    return "Some of kubeadm's flags take the place of a config. Use --config.";
  const documents = config && attempt(() => parseDocuments(config));
  return configPath === undefined || Array.isArray(documents)
    ? undefined
    : `${configPath} cannot be read as a file of YAML${documents ? `: ${documents.message}` : ''}.`;
}

/** Why kubeadm must not be started. Nothing if it may. */
export function verdictOn(
  inspection: Inspection,
  kubeadm: KubeadmCommand,
  getsPatches: boolean,
  options: RuleOptions,
): ReportedFinding | undefined {
  if (kubeadm.verb === 'upgrade' && inspection.whyNoVersion !== undefined) {
    const remedy = 'Name the release with --kubernetes-version.';
    return notStarted('the release that it installs is not known', [inspection.whyNoVersion], remedy);
  }
  const before = inspection.snapshot(emptyPlan);
  const { running, next, shared } = controlPlanesOf(asKubeadmReads(before, kubeadm));
  const { pods } = getsPatches ? next : shared;
  const names = kubeadm.pods.filter((name) => running.pods.get(name));
  // Only these two hold what cannot be had back.
  const causes = names
    .filter((name) => name === API_SERVER || name === ETCD)
    .flatMap((name) => {
      const generated = pods.get(name);
      const cause = whyUnknown(before, name) ?? (typeof generated === 'string' ? generated : undefined);
      return cause === undefined ? [] : [`${name}: ${cause}`];
    });
  if (causes.length > 0) return unjudged([...causes, ...inspection.findings.map(({ message }) => message)]);

  const writes = names.flatMap((name): Action[] => {
    const container = pods.get(name);
    const path = `${MANIFESTS_DIR}/${name}.yaml`;
    return typeof container === 'object'
      ? [{ kind: 'create', path, text: JSON.stringify(documentOf(container).value) }]
      : [];
  });
  const after = attempt(() => inspection.snapshot(extend(emptyPlan, before.host, writes)));
  if (after instanceof PatcherError) return unjudged([after.message]);
  const refusals = judge(before, asKubeadmReads(after, kubeadm));
  if (refusals.length > 0)
    return notStarted(
      'it would destroy something',
      refusals.map(
        ({ component, settings: [name], consequence }) =>
          `${component}: ${name ?? 'its pod'}. ${consequence}`,
      ),
      kubeadm.verb === 'upgrade'
        ? "`kubeadm-patcher adopt` stores the node's value, and `apply COMPONENT --force` writes the stored one."
        : "Give kubeadm a config or patches with the node's value. To change one setting, use `kubeadm-patcher set`.",
    );
  if (kubeadm.verb !== 'upgrade') return undefined;

  // What has a fix gets it while kubeadm waits for the pod.
  const [first, ...others] = errorsAfter(before, after, options).filter(
    (finding) =>
      (actionsOf(finding).length === 0 || refusalOf(finding)) && !inspection.rehearsals.disproves(finding),
  );
  if (!first) return undefined;
  const remedy = typeof first.remedy === 'string' ? first.remedy : 'Correct that first.';
  const lines = [first, ...others].flatMap(({ message, detail }) => [message, ...(detail ? [detail] : [])]);
  return notStarted(
    'a pod could not start after the upgrade',
    lines,
    remedy,
    first.rule === 'input' ? undefined : first.rule,
  );
}

/**
 * Our own `--config` means nothing to kubeadm. It reads the stored configuration, except that an init goes by the one
 * that it is given, and so does an upgrade before 1.30.
 */
export function asKubeadmReads(snapshot: Snapshot, { verb, config: given }: KubeadmCommand): Snapshot {
  const { cluster, node, version } = snapshot;
  const isOld = verb === 'upgrade' && (version?.minor ?? 0) < FIRST_WITH_UPGRADE_CONFIGURATION;
  if (verb !== 'init' && !(isOld && documentIn(given, 'ClusterConfiguration')))
    return { ...snapshot, configs: [] };
  const config = node?.givenConfig;
  return { ...snapshot, cluster: cluster && { ...cluster, config }, configs: config ? [config] : [] };
}

function whyUnknown(snapshot: Snapshot, name: ControlPlaneName): string | undefined {
  const pod = podOf(snapshot.pods, name);
  return whyUnreadable(snapshot, name) ?? (pod && isRejected(pod) ? 'its manifest is invalid' : undefined);
}

/** On a node that has a control plane, an init or a join writes its manifests afresh too. `scratch` is a private directory. */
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
