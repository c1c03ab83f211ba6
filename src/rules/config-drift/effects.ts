// What this node cannot read now, and what the next upgrade would take from it.
import { textAt } from '../../data';
import { unlessFailed } from '../../errors';
import type { RuleFinding } from '../../finding';
import { cleanPath } from '../../host/files';
import { probe } from '../../host/view';
import { ETCD } from '../../kubeadm/components';
import type { ControlPlaneName } from '../../kubeadm/components';
import { DEFAULT_DATA_DIR } from '../../kubeadm/values';
import { hostPathIn } from '../../node/component';
import { configIn } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import type { Drift } from '../../settings/drift';
import { lossesBetween, newLosses, unreadableBy } from '../../settings/effects';
import type { Loss } from '../../settings/effects';
import { controlPlanesOf, settingIn } from '../../settings/effects/control-planes';
import type { ControlPlane, ControlPlanes } from '../../settings/effects/control-planes';
import { isSame } from '../../settings/setting';
import { inWords } from '../../words';
import { sharedFileFindings } from './shared-files';

/** `drifts` are reported elsewhere, with their consequences. */
export function effectFindings(snapshot: Snapshot, drifts: readonly Drift[]): RuleFinding[] {
  const controlPlanes = controlPlanesOf(snapshot);
  const { running, next, shared } = controlPlanes;
  const isCompared = ({ component }: Loss): boolean => drifts.some((each) => each.name === component);
  const dropped = lossesBetween(next, running).filter((loss) => isOnlyInPatches(loss, controlPlanes));
  const coming = lossesBetween(running, next);
  const { findings: peers, told } = peerFindings(controlPlanes);
  // The other control planes are the better witnesses, and a loss the other way is reported as drift.
  const known = [...dropped, ...coming].flatMap(({ settings }) => settings);
  const isNews = ({ settings }: Loss): boolean => !settings.some((name) => known.includes(name));
  const stored = peers.length > 0 ? [] : unreadableBy(running, shared).filter(isNews);
  return [
    ...dropped.map((loss): RuleFinding => ({
      ...about(loss, running),
      severity: 'error',
      message: `${symptomOf(loss)}: it runs without its patch for ${inWords(loss.settings)}`,
      remedy: `A plain upgrade drops patches. \`kubeadm-patcher apply ${loss.component}\` brings them back.`,
    })),
    ...peers,
    ...sharedFileFindings(snapshot, told),
    ...restartFindings(controlPlanes),
    ...stored
      .filter((loss) => !isOverridden(loss, controlPlanes))
      .map((loss): RuleFinding => ({
        ...about(loss, running),
        severity: 'at-risk',
        message: `${symptomOf(loss)}: it lacks ${inWords(loss.settings)} of the stored configuration`,
        remedy: `\`kubeadm-patcher apply ${loss.component}\` brings it to this node.`,
      })),
    ...[...coming, ...lossesBetween(running, shared)]
      .filter(
        (loss, index, all) =>
          !isCompared(loss) && all.findIndex(({ effect }) => effect === loss.effect) === index,
      )
      .map((loss): RuleFinding => ({
        ...about(loss, running),
        severity: 'at-risk',
        message: `the next upgrade will change ${inWords(loss.settings)} of ${loss.component}`,
        detail: loss.effect.consequence,
        remedy: "Put the node's values into the stored configuration before you upgrade.",
      })),
  ];
}

function symptomOf({ component, effect }: Loss): string {
  return `${component} ${effect.symptom}`;
}

function about({ component, doubt }: Loss, { pods }: ControlPlane): Pick<RuleFinding, 'location' | 'detail'> {
  const container = pods.get(component);
  return {
    location: typeof container === 'object' ? { file: container.field.document.source.name } : undefined,
    detail: doubt && `${doubt}.`,
  };
}

function agree(a: ControlPlane, b: ControlPlane, component: ControlPlaneName, name: string): boolean {
  return isSame(settingIn(a, component, name), settingIn(b, component, name));
}

function isOnlyInPatches({ component, settings }: Loss, { running, shared }: ControlPlanes): boolean {
  return settings.every((name) => agree(running, shared, component, name));
}

/** This node's patches give it a value of its own. */
function isOverridden({ component, settings }: Loss, { running, next }: ControlPlanes): boolean {
  return settings.every((name) => agree(running, next, component, name));
}

/** A file has changed under the API server, and a reboot would have it read that. */
function restartFindings({ running, restarted, peers }: ControlPlanes): RuleFinding[] {
  if (Object.keys(running.files ?? {}).length === 0) return [];
  const finding = (loss: Loss, message: string): RuleFinding => ({
    ...about(loss, running),
    severity: 'at-risk',
    message,
    remedy: `Restore the file, or run \`kubeadm-patcher apply ${loss.component} --restart\`, which says what has to come first.`,
  });
  const unshared = (typeof peers === 'string' ? [] : [...peers]).map(([node, peer]): [string, Loss[]] => [
    node,
    newLosses(unreadableBy(peer, restarted), unreadableBy(peer, running)),
  ]);
  return [
    ...lossesBetween(running, restarted).map((loss) =>
      finding(loss, `the file of ${inWords(loss.settings)} lacks a key that ${loss.component} runs with`),
    ),
    ...byEffect(unshared).map(({ loss, nodes }) =>
      finding(loss, `after a restart, ${loss.component} will write with a key that ${nodes} cannot read`),
    ),
  ];
}

/** `told` are the settings that the findings are about. */
function peerFindings({ running, peers }: ControlPlanes): { findings: RuleFinding[]; told: string[] } {
  // A node that has restarted since its record may have other keys by now.
  const others = (typeof peers === 'string' ? [] : [...peers]).map(([node, peer]): [string, ControlPlane] => [
    node,
    peer.recorded?.length ? peer : { ...peer, files: running.files ?? {} },
  ]);
  const unread = byEffect(others.map(([node, peer]) => [node, unreadableBy(running, peer)]));
  const unshared = byEffect(others.map(([node, peer]) => [node, unreadableBy(peer, running)]));
  const remedy = ({ component, settings, isInFiles }: Loss): string =>
    isInFiles
      ? 'Give the file on every control plane all the keys that any of them has. Then run `kubeadm-patcher apply --restart` on each, one at a time.'
      : `Give every control plane the same ${inWords(settings)}, and the files that go with it. \`kubeadm-patcher adopt --cluster-wide\` on the node that is right stores it, and \`apply ${component}\` brings it to the others.`;
  // Two files that we cannot compare may well hold the same keys.
  const isCertain = ({ component, settings: [name = ''], doubt }: Loss): boolean =>
    doubt === undefined || settingIn(running, component, name) === undefined;
  const what = ({ settings, isInFiles }: Loss): string =>
    `${isInFiles ? 'the keys of ' : ''}${inWords(settings)}`;
  const findings = [
    ...unread.map(({ loss, nodes }): RuleFinding => ({
      ...about(loss, running),
      severity: isCertain(loss) ? 'error' : 'unknown',
      message: isCertain(loss)
        ? `${symptomOf(loss)}: it differs from ${nodes} in ${what(loss)}`
        : `cannot tell whether ${loss.component} reads what ${nodes} writes`,
      remedy: remedy(loss),
    })),
    ...unshared
      .filter(({ loss }) => !unread.some((each) => each.loss.effect === loss.effect))
      .map(({ loss, nodes }): RuleFinding => ({
        ...about(loss, running),
        severity: 'at-risk',
        message: `on ${nodes}, ${symptomOf(loss)}: it differs from this node in ${what(loss)}`,
        remedy: remedy(loss),
      })),
  ];
  return { findings, told: [...unread, ...unshared].flatMap(({ loss }) => loss.settings) };
}

function byEffect(lossesByNode: readonly [string, Loss[]][]): { loss: Loss; nodes: string }[] {
  const all = lossesByNode.flatMap(([node, losses]) => losses.map((loss) => ({ node, loss })));
  return [...new Map(all.map(({ loss }) => [loss.effect, loss])).values()].map((loss) => ({
    loss,
    nodes: inWords(all.flatMap((each) => (each.loss.effect === loss.effect ? [each.node] : []))),
  }));
}

/** Before it upgrades etcd, kubeadm copies `dataDir` on the host. A move that nothing stores yet is reported as drift. */
export function dataDirFinding(snapshot: Snapshot): RuleFinding | undefined {
  if (!snapshot.node) return undefined;
  const { running, next } = controlPlanesOf(snapshot);
  const [now, after] = [running.pods.get(ETCD), next.pods.get(ETCD)];
  if (typeof now !== 'object' || typeof after !== 'object') return undefined;
  const config = configIn(snapshot)?.inputs.cluster.field.value;
  const dataDir = textAt(config, 'etcd', 'local', 'dataDir') || DEFAULT_DATA_DIR;
  const used = hostPathIn(after, 'data-dir')?.hostPath;
  const real = (path: string): string =>
    unlessFailed(() => probe(snapshot.host, path).resolved) ?? cleanPath(path);
  if (used === undefined || real(used) === real(dataDir)) return undefined;
  return {
    severity: 'at-risk',
    message: `an upgrade will back up ${dataDir}, and etcd keeps its data in ${used}`,
    detail: 'kubeadm fails if that directory is missing, and otherwise has no backup of the data.',
    location: { file: now.field.document.source.name },
    remedy: `If every control plane keeps its data in ${used}, store that as etcd.local.dataDir. Otherwise bring this node's data back to ${dataDir}, or mount its disk there.`,
  };
}
