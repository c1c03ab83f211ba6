import type { Undoing } from '../../change/undo';
import { PatcherError, unlessFailed } from '../../errors';
import { CONTROL_PLANE, ETCD } from '../../model/component';
import { lossesBetween } from '../../model/drift/losses';
import { viewOf } from '../../model/drift/pods';
import type { PodView } from '../../model/drift/pods';
import { firstRoot } from '../../model/host-view';
import { isPod, isWhole, readPod } from '../../model/pods/pod';
import { ownSource } from '../options';

/** Throws if a restored manifest would lose what a component has since come to depend on, such as encryption. */
export function refuseLosses(undoings: readonly Undoing[], id: string): void {
  for (const { target, texts } of undoings) {
    const [now, restored] = [texts?.now, texts?.restored].map((text) =>
      unlessFailed(() => viewIn(target, text ?? '')),
    );
    const losses = now && restored ? lossesBetween(now, restored) : [];
    // Without a file's mount the API server only fails to start, as it did before. etcd would start empty.
    const loss = losses.find(({ name }) => name.startsWith('--') || now?.name === ETCD);
    if (loss)
      throw new PatcherError(
        'unsafe-edit',
        `undoing the change to ${loss.name} is destructive. ${loss.consequence}`,
        `If you have prepared for that, run \`kubeadm-patcher rollback ${id} --force\`.`,
        { file: target },
      );
  }
}

function viewIn(path: string, text: string): PodView | undefined {
  const root = firstRoot(ownSource(path, text));
  const pod = root && isPod(root) ? readPod(root) : undefined;
  return pod && isWhole(pod) ? CONTROL_PLANE.map((name) => viewOf(name, pod)).find(Boolean) : undefined;
}
