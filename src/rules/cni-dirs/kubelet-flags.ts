// The kubelet's own network flags, from before the runtimes took over.
import { posix } from 'node:path';
import type { RuleFinding } from '../../finding';
import { whereIs } from '../../formats/located';
import { cleanPath } from '../../host/files';
import { DEFAULT_CNI_CONF_DIR } from '../../kubeadm/paths';
import { flagOf } from '../../node/component';
import { kubeletsOf } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { filesIn, holdsPlugin, networkIn } from '../../settings/cni/loader';
import { flag, noFlag } from '../../settings/desired';
import { restartOf, write } from '../../settings/write';

const OLD_FLAG = 'network-plugin-dir';

/** --network-plugin-dir is the fallback for the configuration directory, but was often given the binaries'. */
export function misusedPluginDir(snapshot: Snapshot): RuleFinding[] {
  const { host } = snapshot;
  return kubeletsOf(snapshot).flatMap((kubelet) => {
    const old = flagOf(kubelet, OLD_FLAG);
    if (!old?.value.startsWith('/') || networkIn(host, old.value)) return [];
    const directory = cleanPath(old.value);
    const holdsBinaries =
      posix.basename(directory) === 'bin' ||
      filesIn(host, directory).some((name) => holdsPlugin(host, directory, name));
    if (!holdsBinaries) return [];
    const hasConfDir = flagOf(kubelet, 'cni-conf-dir') !== undefined;
    const desired = [
      noFlag(OLD_FLAG),
      ...(flagOf(kubelet, 'cni-bin-dir') ? [] : [flag('cni-bin-dir', directory)]),
      ...(hasConfDir ? [] : [flag('cni-conf-dir', DEFAULT_CNI_CONF_DIR)]),
    ];
    const actions = [...write(kubelet, desired), ...restartOf(kubelet)];
    return {
      severity: hasConfDir ? 'warning' : 'error',
      message: `--${OLD_FLAG} names a directory of binaries, but the kubelet looks there for network configuration`,
      location: whereIs(old),
      remedy: { does: 'splits it into --cni-bin-dir and --cni-conf-dir', actions },
    };
  });
}
