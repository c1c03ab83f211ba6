// The kubelet's own network flags, from before the runtimes took over.
import { posix } from 'node:path';
import type { Action, RuleFinding } from '../../finding';
import { flagOf, whereIs } from '../../formats/located';
import type { Flags } from '../../formats/located';
import { cleanPath } from '../../host/files';
import { DEFAULT_CNI_CONF_DIR, KUBELET_UNIT } from '../../kubeadm/paths';
import type { Snapshot } from '../../node/snapshot';
import { filesIn, holdsPlugin, networkIn } from '../../settings/cni/loader';

const OLD_FLAG = 'network-plugin-dir';

interface FlagSet {
  flags: Flags;
  restart: Action[];
}

function flagSets({ node, configs }: Snapshot): FlagSet[] {
  const restart: Action[] = [{ kind: 'restart', unit: KUBELET_UNIT }];
  return [
    ...(node?.kubelet ? [{ flags: node.kubelet.flags, restart }] : []),
    ...configs.flatMap(({ registrations }) => registrations.map(({ flags }) => ({ flags, restart: [] }))),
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
