import type { Finding } from '../finding';
import type { Snapshot } from '../node/snapshot';

/** For a command whose `--config` only stands in for a cluster. */
export function unusedConfig({ cluster }: Snapshot, config: string | undefined): Finding[] {
  if (config === undefined || !cluster?.config?.inputs) return [];
  return [
    {
      rule: 'input',
      severity: 'warning',
      message: `${config} was not used, since the cluster has a stored configuration`,
      remedy: `\`kubeadm-patcher apply -f ${config}\` stores it in the cluster. With --offline, it stands in for the cluster's.`,
    },
  ];
}
