// The losses that a plan brings: on this node, on the others, and at the next upgrade.
import { API_SERVER, ETCD } from '../../kubeadm/components';
import { filesReadAnew } from '../../node/files/in-use';
import type { FileInUse } from '../../node/files/in-use';
import type { Snapshot } from '../../node/snapshot';
import {
  lossesAtRestart,
  lossesBetween,
  newLosses,
  newlyWritten,
  unreadableBy,
} from '../../settings/effects';
import type { Loss } from '../../settings/effects';
import { controlPlanesOf, settingIn } from '../../settings/effects/control-planes';
import type { ControlPlane, ControlPlanes } from '../../settings/effects/control-planes';
import { isSame } from '../../settings/setting';
import type { Refusal } from './refusal';
import type { KeyUses } from './unused-keys';

/** A key that nothing needs is no loss. */
type Refuse = (losses: readonly Loss[], context?: string) => Refusal[];

export function lossRefusals(old: Snapshot, planned: Snapshot, keyUses: KeyUses): Refusal[] {
  const [before, after] = [controlPlanesOf(old), controlPlanesOf(planned)];
  const refused: Refuse = (losses, context) =>
    losses.flatMap((loss) => {
      const uses = loss.items.map((item) => keyUses.get(item)).filter((use) => use !== 'unused');
      return uses.length > 0 ? [refusal(loss, uses.find(Boolean)?.reason ?? context)] : [];
    });
  const changedFiles = filesReadAnew(old, planned).filter(({ use }) => use?.shared === 'keys');
  const all = [
    ...unjudged(before.running, after.running),
    ...changedFiles.flatMap(unrecordedKeys),
    ...refused(lossesBetween(before.running, after.running)),
    ...lossesAtRestart(before.running, after.running).map((loss) =>
      refusal(loss, 'As its manifest stands, any restart does that.'),
    ),
    ...newWrites(before, after),
    ...unconfirmedWrites(
      before,
      after,
      changedFiles.filter(({ reader }) => reader === API_SERVER),
    ),
    ...refused(storedLosses(before, after), 'The next upgrade would bring that about.'),
    ...peerLosses(before, after, refused),
  ];
  // One setting often costs the same thing in several ways, and the first is the most direct.
  const keyOf = ({ component, settings }: Refusal): string => [component, ...settings].join('\n');
  return all.filter((each, index) => all.findIndex((other) => keyOf(other) === keyOf(each)) === index);
}

function refusal({ component, settings, isInFiles, effect, doubt }: Loss, context?: string): Refusal {
  const uncertain = doubt && `That cannot be ruled out, since ${doubt}.`;
  const consequence = [effect.consequence, context, uncertain].filter(Boolean).join(' ');
  const [setting = component] = settings;
  const change = isInFiles ? `a restart with the changed file of ${setting}` : `changing ${setting}`;
  const message = `${change} is destructive. ${consequence}`;
  return { kind: 'loss', component, settings, consequence, message };
}

/** A write that comes before the others can read it has a way that works. */
function earlyWrite(loss: Loss, context: string): Refusal {
  return { ...refusal(loss, context), steps: loss.effect.steps };
}

function onUnseenPeer(cause: string): string {
  return `That may happen on another control plane: ${cause}.`;
}

/** Only these two hold what cannot be had back. */
function unjudged(before: ControlPlane, after: ControlPlane): Refusal[] {
  return ([API_SERVER, ETCD] as const).flatMap((component): Refusal[] => {
    const sides = [before.pods.get(component), after.pods.get(component)];
    const cause = sides.find((side) => typeof side === 'string');
    if (cause === undefined || !sides.some((side) => typeof side === 'object')) return [];
    const consequence = `What ${component} would lose is not known: ${cause}.`;
    const message = `the change to ${component} cannot be judged: ${cause}`;
    return [{ kind: 'loss', component, settings: [], consequence, message }];
  });
}

/** The restart would read new keys, and nothing tells which ones it would drop. */
function unrecordedKeys(file: FileInUse): Refusal[] {
  const { reader, source, use, isRewritten } = file;
  // A copy that keeps its times looks like a new mode. That doubt is worth a refusal only where data is at stake.
  if (file.contents() || (!isRewritten && use?.holds !== 'encryption')) return [];
  const cause = `${source} ${isRewritten ? 'has' : 'may have'} changed since it started, and the keys that it runs with were not recorded`;
  return [
    {
      kind: 'loss',
      component: reader,
      settings: [file.label],
      consequence: `What ${reader} would lose is not known: ${cause}.`,
      message: `a restart of ${reader} cannot be judged: ${cause}`,
      steps:
        'Make sure that the file has all the old keys, and that every control plane has the one that writes. Next time, run `kubeadm-patcher apply` on each before you change the file.',
    },
  ];
}

/** A flag shows that another node has a new file. Only that node's record shows what it has read of an old one. */
function unconfirmedWrites(
  before: ControlPlanes,
  { running, peers }: ControlPlanes,
  changedFiles: readonly FileInUse[],
): Refusal[] {
  if (changedFiles.length === 0) return [];
  const isSilent = ({ recorded = [] }: ControlPlane): boolean =>
    changedFiles.some(({ path }) => !recorded.includes(path));
  const [silent] = typeof peers === 'string' ? [] : [...peers].filter(([, peer]) => isSilent(peer));
  const cause =
    typeof peers === 'string'
      ? peers
      : silent && `${silent[0]} has not recorded its keys, which \`kubeadm-patcher apply\` does there`;
  if (cause === undefined) return [];
  return newlyWritten(before.running, running).map((loss) => earlyWrite(loss, onUnseenPeer(cause)));
}

/** What this node would begin to write, and another control plane could not read. */
function newWrites(before: ControlPlanes, after: ControlPlanes): Refusal[] {
  const { peers } = after;
  // A control plane that cannot be seen may read as little as this one did.
  const unseen = (cause: string): Refusal[] =>
    unreadableBy(before.running, after.running).map((loss) => earlyWrite(loss, onUnseenPeer(cause)));
  if (typeof peers === 'string') return unseen(peers);
  return [...peers].flatMap(([name, peer]) => {
    const apiServer = peer.pods.get(API_SERVER);
    if (typeof apiServer === 'string') return unseen(apiServer);
    const known = [before.running, ...peers.values()].flatMap((writer) => unreadableBy(peer, writer));
    return newLosses(unreadableBy(peer, after.running), known).map((loss) =>
      earlyWrite(loss, `That would happen on ${name}, which does not have it yet.`),
    );
  });
}

/** What the configuration and the patches would no longer give this node. */
function storedLosses(before: ControlPlanes, after: ControlPlanes): Loss[] {
  const exposed = newLosses(
    lossesBetween(after.running, after.next),
    lossesBetween(before.running, before.next),
  );
  const dropped = lossesBetween(before.next, after.next);
  // What is stored may be the way back to data that the node has lost already. The node's own value may replace it.
  return [...exposed, ...dropped.filter((loss) => !isNodesOwn(loss, before.running, after.next))];
}

function isNodesOwn({ component, settings }: Loss, running: ControlPlane, next: ControlPlane): boolean {
  return settings.some((name) => {
    const own = settingIn(running, component, name);
    return own !== undefined && isSame(own, settingIn(next, component, name));
  });
}

/** What the other control planes would lose once they take the stored configuration. */
function peerLosses(before: ControlPlanes, after: ControlPlanes, refused: Refuse): Refusal[] {
  const { peers } = after;
  // A control plane that cannot be seen may run what is stored now.
  const dropped = (): Loss[] => lossesBetween(before.shared, after.shared);
  const unseen = (losses: readonly Loss[], cause: string): Refusal[] => refused(losses, onUnseenPeer(cause));
  // Nothing shows that there is one, so this node's own value may still replace a stored one.
  if (typeof peers === 'string')
    return unseen(
      dropped().filter((loss) => !isNodesOwn(loss, before.running, after.shared)),
      peers,
    );
  return [...peers].flatMap(([name, peer]) => {
    const apiServer = peer.pods.get(API_SERVER);
    if (typeof apiServer === 'string') return unseen(dropped(), apiServer);
    // What that node has in a file of the same name is no matter of the stored configuration.
    const lost = (shared: ControlPlane): Loss[] =>
      lossesBetween(peer, shared).filter(({ isInFiles }) => !isInFiles);
    return refused(
      newLosses(lost(after.shared), lost(before.shared)),
      `That would happen on ${name}, at its next upgrade.`,
    );
  });
}
