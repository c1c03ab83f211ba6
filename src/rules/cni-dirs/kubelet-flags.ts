// The kubelet's own network flags, from before the runtimes took over.
import { posix } from 'node:path';
import type { Action, RuleFinding } from '../../finding';
import { filesIn, holdsPlugin, networkIn } from '../../model/cni/loader';
import { cleanPath } from '../../model/host-view';
import { DEFAULT_CNI_CONF_DIR, KUBELET_UNIT } from '../../model/paths';
import { flagOf, whereIs } from '../../model/setting';
import type { Flags } from '../../model/setting';
import type { Snapshot } from '../../model/snapshot';
import { removedKubeletFlags } from '../../model/version';

const OLD_FLAG = 'network-plugin-dir';
// `kubeadm upgrade` takes these out of its own file.
const REMOVED_BY_KUBEADM = ['pod-infra-container-image'];

interface FlagSet {
  flags: Flags;
  /** The earliest release that the next kubelet can be. */
  next: number | undefined;
  restart: Action[];
}

function flagSets({ node, configs, version }: Snapshot): FlagSet[] {
  const restart: Action[] = [{ kind: 'restart', unit: KUBELET_UNIT }];
  return [
    ...(node?.kubelet ? [{ flags: node.kubelet.flags, next: version?.minor, restart }] : []),
    ...configs.flatMap(({ registrations, releases }) =>
      registrations.map(({ flags }) => ({ flags, next: releases.first, restart: [] })),
    ),
  ];
}

/** --network-plugin-dir is the fallback for the configuration directory, but was often given the binaries'. */
export function misusedPluginDir(snapshot: Snapshot): RuleFinding[] {
  const { host } = snapshot;
  return flagSets(snapshot).flatMap(({ flags, restart }) => {
    const flag = flagOf(flags, OLD_FLAG);
    if (!flag?.value.startsWith('/') || networkIn(host, flag.value)) return [];
    const directory = cleanPath(flag.value);
    const holdsBinaries =
      posix.basename(directory) === 'bin' ||
      filesIn(host, directory).some((name) => holdsPlugin(host, directory, name));
    if (!holdsBinaries) return [];
    const hasConfDir = flagOf(flags, 'cni-conf-dir') !== undefined;
    const actions = [
      ...flags.remove(OLD_FLAG),
      ...(flagOf(flags, 'cni-bin-dir') ? [] : flags.set('cni-bin-dir', directory)),
      ...(hasConfDir ? [] : flags.set('cni-conf-dir', DEFAULT_CNI_CONF_DIR)),
      ...restart,
    ];
    return {
      severity: hasConfDir ? 'warning' : 'error',
      message: `--${OLD_FLAG} names a directory of binaries, but the kubelet looks there for network configuration`,
      location: whereIs(flag),
      remedy: { does: 'splits it into --cni-bin-dir and --cni-conf-dir', actions },
    };
  });
}

export function kubeletFlagFindings(snapshot: Snapshot): RuleFinding[] {
  return flagSets(snapshot).flatMap(({ flags, next = 0 }) =>
    Object.entries(removedKubeletFlags).flatMap(([name, removal]) => {
      const flag = next >= removal ? flagOf(flags, name) : undefined;
      if (
        !flag ||
        (REMOVED_BY_KUBEADM.includes(name) && flag.field.document.source.name.endsWith('/kubeadm-flags.env'))
      )
        return [];
      const moved = name.startsWith('cni-') ? ', and set the directory in the container runtime instead' : '';
      return {
        severity: 'at-risk',
        message: `the kubelet of 1.${next} will not start with --${name}, which was removed in 1.${removal}`,
        location: whereIs(flag),
        remedy: `Remove the flag when you replace the kubelet${moved}.`,
      };
    }),
  );
}
