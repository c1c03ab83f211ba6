// What lets a control plane run under emulation, which is three times slower on some machines than on others.
import { stringify } from 'yaml';
import type { Host } from '../../cluster/bed/host';
import { PATCHES, type Tuning } from '../../cluster/bed/kubeadm-config';

const SCHEDULER_TLS = '/etc/scheduler-tls';
const PODS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];

const CALL_TIMEOUTS = { etcdAPICall: '5m0s', kubernetesAPICall: '5m0s' };
export const UPGRADE_TIMEOUTS = { ...CALL_TIMEOUTS, upgradeManifests: '12m0s' };

// A component that loses its lease restarts, and its start makes every other answer later.
const LONG_LEASE = {
  'leader-elect-lease-duration': '6m',
  'leader-elect-renew-deadline': '350s',
  'leader-elect-retry-period': '15s',
};

/** Go's idle threads spin while they look for work, and its collector is dearer than memory. */
export const FRUGAL_GO = { GOMAXPROCS: '1', GOGC: '400' };

/** A guest with both processors leaves none for a second etcd member. */
export function tuningFor(cpus: number): Tuning {
  return {
    args: {
      apiServer: {
        'etcd-healthcheck-timeout': '14s',
        'etcd-readycheck-timeout': '14s',
        // It exits unless its informers have synced a minute after it began to serve. These two compete with them.
        'enable-priority-and-fairness': 'false',
        'watch-cache': 'false',
      },
      controllerManager: LONG_LEASE,
      etcd: cpus > 1 ? {} : { 'election-timeout': '10000', 'heartbeat-interval': '1000' },
      // It is probed every second, and the certificate that it makes for itself has a slow RSA key.
      scheduler: {
        ...LONG_LEASE,
        'tls-cert-file': `${SCHEDULER_TLS}/tls.crt`,
        'tls-private-key-file': `${SCHEDULER_TLS}/tls.key`,
      },
    },
    envs: { controllerManager: FRUGAL_GO, etcd: FRUGAL_GO, scheduler: FRUGAL_GO },
    schedulerVolumes: [{ name: 'tls', hostPath: SCHEDULER_TLS, mountPath: SCHEDULER_TLS, readOnly: true }],
    timeouts: { ...CALL_TIMEOUTS, controlPlaneComponentHealthCheck: '12m0s' },
  };
}

/** Writes what `tuningFor` relies on, and lets the pods go first when the processors are full. */
export async function tune(node: Host): Promise<void> {
  await node.must(
    'systemctl import-environment GOMAXPROCS GOGC; systemctl set-property system.slice CPUWeight=30',
  );
  await node.must(`mkdir -p ${SCHEDULER_TLS}; cd ${SCHEDULER_TLS}
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 400 -subj /CN=localhost \\
      -keyout tls.key -out tls.crt`);
  // kubeadm stretches the startup probes to its timeout, and an upgrade does not. This keeps them stock.
  for (const name of PODS) {
    const spec = { containers: [{ name, startupProbe: { failureThreshold: 24 } }] };
    await node.write(`${PATCHES}/${name}.yaml`, stringify({ spec }));
  }
}
