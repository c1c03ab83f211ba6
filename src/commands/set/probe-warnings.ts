// Flags that kubeadm's probes do not allow for. The kubelet then restarts the component for ever.
import type { Warning } from '../../finding';
import { booleanIn } from '../../kubeadm/accepted/judge';
import { API_SERVER, ETCD } from '../../kubeadm/components';
import type { ControlPlaneName } from '../../kubeadm/components';
import type { NodeFacts } from '../../kubeadm/inputs';

export function probeWarnings(
  name: ControlPlaneName,
  facts: NodeFacts,
  flags: ReadonlyMap<string, string[] | undefined>,
): Warning[] {
  return [...flags].flatMap(([flag, uses]) => {
    const value = uses?.at(-1);
    const remedy = value === undefined ? undefined : wayAround(name, facts, flag, value);
    return remedy === undefined
      ? []
      : [{ message: `${flag}=${value ?? ''} breaks kubeadm's probes of ${name}`, remedy }];
  });
}

function wayAround(
  name: ControlPlaneName,
  facts: NodeFacts,
  flag: string,
  value: string,
): string | undefined {
  const usualPort = {
    [API_SERVER]: facts.port,
    'kube-controller-manager': 10257,
    'kube-scheduler': 10259,
    [ETCD]: 0,
  }[name];
  if (flag === 'secure-port' && Number(value) !== usualPort)
    return name === API_SERVER
      ? "They keep to the old port. The API server's port is localAPIEndpoint.bindPort, at `kubeadm init` or `join`."
      : 'They keep to the old port. Change the flag and the probes together, in a kubeadm patch.';
  if (flag === 'authorization-always-allow-paths' && !value.split(',').includes('/healthz'))
    return 'They have no credentials. Add a path with `authorization-always-allow-paths+=PATH`, which keeps theirs.';
  if (name === ETCD && flag === 'listen-metrics-urls' && value.startsWith('https:'))
    return 'They have no client certificate. Keep http://127.0.0.1:2381 first, as `listen-metrics-urls+=URL` does.';
  if (name !== API_SERVER) return undefined;
  if (flag === 'anonymous-auth' && booleanIn(value) === false)
    return 'They are anonymous. From 1.32, set authentication-config to an AuthenticationConfiguration whose `anonymous.conditions` allow only /healthz, /livez, /readyz and, for `kubeadm join`, /api/v1/namespaces/kube-public/configmaps/cluster-info.';
  return flag === 'bind-address' && !['0.0.0.0', '::', facts.address].includes(value)
    ? `They go to ${facts.address}. Bind that address, or 0.0.0.0.`
    : undefined;
}
