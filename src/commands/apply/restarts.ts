// A pod whose files have changed is replaced as any other is: by a change to its manifest, which passes the gate.
import type { Finding } from '../../finding';
import type { ComponentName } from '../../kubeadm/components';
import { RESTART_ANNOTATION } from '../../kubeadm/paths';
import { runningComponents } from '../../node/files/in-use';
import type { Snapshot } from '../../node/snapshot';
import { componentStart } from '../../rules/component-start';
import { write } from '../../settings/write';

/** `planned` is the node with its other changes, in which a pod that is replaced anyway does not count as running. */
export function restartsFor(now: Snapshot, planned: Snapshot, names: readonly ComponentName[]): Finding[] {
  const staying = runningComponents(planned).map(({ name }) => name);
  return runningComponents(now)
    .filter(({ name }) => names.includes(name) && staying.includes(name))
    .flatMap(({ name, component, files }): Finding[] => {
      const times = files.flatMap(({ unreadSince }) => unreadSince ?? []);
      if (times.length === 0) return [];
      const value = new Date(Math.max(...times)).toISOString();
      const actions = write(component, [
        { kind: 'field', key: ['metadata', 'annotations', RESTART_ANNOTATION], value },
      ]);
      const message = `${name} has yet to read its files`;
      return [
        { rule: componentStart.name, severity: 'warning', message, remedy: { does: 'restarts it', actions } },
      ];
    });
}
