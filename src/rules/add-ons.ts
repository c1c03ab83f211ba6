// Add-ons that install into a host directory have to follow when it moves.
import type { RuleFinding } from '../finding';
import { replaceText, whereIs } from '../formats/located';
import type { Located } from '../formats/located';
import { cleanPath, isWithin } from '../host/files';
import type { Host } from '../host/host';
import { probe } from '../host/view';
import type { Workload } from '../node/pods/workload';

/** Whether an add-on that names the `usual` place is out of step with a node that has these values. */
export function hasMoved(host: Host, usual: string, values: readonly (string | undefined)[]): boolean {
  return (
    values.some((value) => value !== undefined && cleanPath(value) !== usual) ||
    probe(host, usual).state === 'blocked'
  );
}

/** A hostPath at or under one of `from` keeps its suffix. The container's own mountPath stays. */
export function movedHostPaths(
  workloads: readonly Workload[],
  from: readonly string[],
  to: string,
): RuleFinding[] {
  return workloads.flatMap((workload) =>
    workload.hostPaths.flatMap((hostPath) => {
      const path = cleanPath(hostPath.value);
      const old = from.find((directory) => directory !== to && isWithin(path, directory));
      if (old === undefined || (isWithin(path, to) && isWithin(to, old))) return [];
      return [
        staleDirectory(
          workload,
          hostPath,
          to + path.slice(old.length) + (hostPath.value.endsWith('/') ? '/' : ''),
        ),
      ];
    }),
  );
}

export function staleDirectory({ label, isLive }: Workload, setting: Located, value: string): RuleFinding {
  const message = `${label} still names ${setting.value}`;
  return isLive
    ? {
        severity: 'warning',
        message,
        remedy: `Change it to ${value} where it is deployed from; \`kubeadm-patcher patch\` does that.`,
      }
    : {
        severity: 'error',
        message,
        location: whereIs(setting),
        isRequested: true,
        remedy: { does: `changes it to ${value}`, actions: replaceText(setting, value) },
      };
}
