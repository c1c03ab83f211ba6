// The losses that a plan brings: on this node, on the others, and at the next upgrade.
import { API_SERVER, ETCD } from '../../kubeadm/components';
import type { Snapshot } from '../../node/snapshot';
import { lossesAtRestart, lossesBetween, newLosses, unreadableBy } from '../../settings/effects';
import type { Loss } from '../../settings/effects';
import { controlPlanesOf, settingIn } from '../../settings/effects/control-planes';
import type { ControlPlane, ControlPlanes } from '../../settings/effects/control-planes';
import { isSame } from '../../settings/setting';
import type { Refusal } from './refusal';

export function lossRefusals(old: Snapshot, planned: Snapshot): Refusal[] {
  const [before, after] = [controlPlanesOf(old), controlPlanesOf(planned)];
  const all = [
    ...unjudged(before.running, after.running),
    ...lossesBetween(before.running, after.running).map((loss) => refusal(loss)),
    ...lossesAtRestart(before.running, after.running).map((loss) =>
      refusal(loss, 'As its manifest stands, any restart does that.'),
    ),
    ...newWrites(before, after),
    ...storedLosses(before, after).map((loss) => refusal(loss, 'The next upgrade would bring that about.')),
    ...peerLosses(before, after),
  ];
  // One setting often costs the same thing in several ways, and the first is the most direct.
  const keyOf = ({ component, settings }: Refusal): string => [component, ...settings].join('\n');
  return all.filter((each, index) => all.findIndex((other) => keyOf(other) === keyOf(each)) === index);
}

function refusal({ component, settings, effect, doubt }: Loss, context?: string): Refusal {
  const uncertain = doubt && `That cannot be ruled out, since ${doubt}.`;
  const consequence = [effect.consequence, context, uncertain].filter(Boolean).join(' ');
  const message = `changing ${settings[0] ?? component} is destructive. ${consequence}`;
  return { kind: 'loss', component, settings, consequence, message };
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

/** What this node would begin to write, and another control plane could not read. */
function newWrites(before: ControlPlanes, after: ControlPlanes): Refusal[] {
  const { peers } = after;
  const refused = (loss: Loss, context: string): Refusal => ({
    ...refusal(loss, context),
    steps: loss.effect.steps,
  });
  // A control plane that cannot be seen may read as little as this one did.
  const unseen = (cause: string): Refusal[] =>
    unreadableBy(before.running, after.running).map((loss) =>
      refused(loss, `That may happen on another control plane: ${cause}.`),
    );
  if (typeof peers === 'string') return unseen(peers);
  return [...peers].flatMap(([name, peer]) => {
    const apiServer = peer.pods.get(API_SERVER);
    if (typeof apiServer === 'string') return unseen(apiServer);
    const known = [before.running, ...peers.values()].flatMap((writer) => unreadableBy(peer, writer));
    return newLosses(unreadableBy(peer, after.running), known).map((loss) =>
      refused(loss, `That would happen on ${name}, which does not have it yet.`),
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
function peerLosses(before: ControlPlanes, after: ControlPlanes): Refusal[] {
  const { peers } = after;
  // A control plane that cannot be seen may run what is stored now.
  const dropped = (): Loss[] => lossesBetween(before.shared, after.shared);
  const unseen = (losses: readonly Loss[], cause: string): Refusal[] =>
    losses.map((loss) => refusal(loss, `That may happen on another control plane: ${cause}.`));
  // Nothing shows that there is one, so this node's own value may still replace a stored one.
  if (typeof peers === 'string')
    return unseen(
      dropped().filter((loss) => !isNodesOwn(loss, before.running, after.shared)),
      peers,
    );
  return [...peers].flatMap(([name, peer]) => {
    const apiServer = peer.pods.get(API_SERVER);
    if (typeof apiServer === 'string') return unseen(dropped(), apiServer);
    return newLosses(lossesBetween(peer, after.shared), lossesBetween(peer, before.shared)).map((loss) =>
      refusal(loss, `That would happen on ${name}, at its next upgrade.`),
    );
  });
}
