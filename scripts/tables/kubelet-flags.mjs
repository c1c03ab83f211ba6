// The kubelet's flags, as changes in the form of read.mjs. They are recorded, because a kubelet may run only in a
// guest. For a new release, compare `kubelet --help` there with the last one's, and add an entry, if only an empty one.
//
// Sources:
// - 1.29 to 1.34: `kubelet --help` of the pinned versions, which lists nearly all deprecated flags too
// - up to 1.25, and azure-container-registry-config: the first binary that no longer holds the name
// - the rest, and the hidden iptables flags: siderolabs/go-kubernetes, kubernetes/upgrade/checks.go, and pull
//   request 112120 of kubernetes/kubernetes
export const KUBELET_FLAGS = {
  // All that 1.29 has, and the well-known flags that went before it. Earlier additions are not dated.
  20: {
    ip: 'address healthz-bind-address',
    list: 'allowed-unsafe-sysctls cluster-dns enforce-node-allocatable tls-cipher-suites',
    bool: `anonymous-auth authentication-token-webhook cgroups-per-qos contention-profiling cpu-cfs-quota
      enable-controller-attach-detach enable-debugging-handlers enable-load-reader enable-server
      exit-on-lock-contention experimental-allocatable-ignore-eviction fail-swap-on help
      keep-terminated-pod-volumes kernel-memcg-notification local-storage-capacity-isolation
      log-cadvisor-usage log-json-split-stream make-iptables-util-chains protect-kernel-defaults
      register-node register-schedulable rotate-certificates rotate-server-certificates runonce
      seccomp-default serialize-image-pulls storage-driver-secure`,
    int: `application-metrics-count-limit container-log-max-files event-burst event-qps
      eviction-max-pod-grace-period healthz-port image-gc-high-threshold image-gc-low-threshold
      iptables-drop-bit iptables-masquerade-bit kube-api-burst kube-api-qps max-open-files max-pods
      maximum-dead-containers maximum-dead-containers-per-container node-status-max-images
      oom-score-adj pod-max-pids pods-per-core port read-only-port registry-burst registry-qps`,
    duration: `authentication-token-webhook-cache-ttl authorization-webhook-cache-authorized-ttl
      authorization-webhook-cache-unauthorized-ttl cpu-cfs-quota-period cpu-manager-reconcile-period
      eviction-pressure-transition-period file-check-frequency global-housekeeping-interval
      housekeeping-interval http-check-frequency log-flush-frequency minimum-container-ttl-duration
      minimum-image-ttl-duration node-status-update-frequency runtime-request-timeout
      storage-driver-buffer-duration streaming-connection-idle-timeout sync-frequency
      volume-stats-agg-period`,
    string: `add-dir-header alsologtostderr authorization-mode azure-container-registry-config boot-id-file
      bootstrap-kubeconfig cert-dir cgroup-driver cgroup-root client-ca-file cloud-config
      cloud-provider cluster-domain cni-bin-dir cni-cache-dir cni-conf-dir config config-dir
      container-hints container-log-max-size container-runtime container-runtime-endpoint containerd
      containerd-namespace cpu-manager-policy docker-endpoint dynamic-config-dir
      event-storage-age-limit event-storage-event-limit eviction-hard eviction-soft
      experimental-bootstrap-kubeconfig experimental-check-node-capabilities-before-mount
      experimental-dockershim-root-directory experimental-kernel-memcg-notification
      experimental-mounter-path hairpin-mode hostname-override image-credential-provider-bin-dir
      image-credential-provider-config image-pull-progress-deadline image-service-endpoint
      kube-api-content-type kube-reserved-cgroup kubeconfig kubelet-cgroups lock-file
      log-backtrace-at log-dir log-file log-file-max-size logging-format logtostderr machine-id-file
      manifest-url manifest-url-header master-service-namespace memory-manager-policy network-plugin
      network-plugin-mtu node-ip non-masquerade-cidr one-output pod-cidr pod-infra-container-image
      pod-manifest-path provider-id register-with-taints reserved-cpus reserved-memory resolv-conf
      root-dir runtime-cgroups seccomp-profile-root skip-headers skip-log-headers stderrthreshold
      storage-driver-db storage-driver-host storage-driver-password storage-driver-table
      storage-driver-user system-cgroups system-reserved-cgroup tls-cert-file tls-min-version
      tls-private-key-file topology-manager-policy topology-manager-scope version vmodule
      volume-plugin-dir`,
    map: `cpu-manager-policy-options eviction-minimum-reclaim eviction-soft-grace-period kube-reserved
      node-labels qos-reserved system-reserved topology-manager-policy-options`,
    boolMap: 'feature-gates',
    quantity: 'log-json-info-buffer-size',
    uint: 'v',
  },
  23: {
    removed: 'experimental-bootstrap-kubeconfig seccomp-profile-root',
  },
  24: {
    removed: `cni-bin-dir cni-cache-dir cni-conf-dir docker-endpoint dynamic-config-dir
      experimental-check-node-capabilities-before-mount experimental-dockershim-root-directory
      image-pull-progress-deadline network-plugin network-plugin-mtu non-masquerade-cidr`,
  },
  25: {
    removed: 'experimental-kernel-memcg-notification',
  },
  26: {
    removed: `add-dir-header alsologtostderr log-backtrace-at log-dir log-file log-file-max-size logtostderr
      one-output skip-headers skip-log-headers stderrthreshold`,
  },
  27: {
    removed: 'container-runtime master-service-namespace',
  },
  29: {},
  30: {
    quantity: 'log-text-info-buffer-size',
    bool: 'log-text-split-stream',
    removed: 'azure-container-registry-config',
  },
  31: {
    bool: 'fail-cgroupv1',
    removed: 'iptables-drop-bit iptables-masquerade-bit keep-terminated-pod-volumes',
  },
  32: {},
  33: {},
  34: {
    removed: 'cloud-config register-schedulable',
  },
  35: {
    removed: 'pod-infra-container-image',
  },
  37: {
    removed: `application-metrics-count-limit boot-id-file container-hints containerd containerd-namespace
      enable-load-reader event-storage-age-limit event-storage-event-limit
      global-housekeeping-interval log-cadvisor-usage machine-id-file storage-driver-buffer-duration
      storage-driver-db storage-driver-host storage-driver-password storage-driver-secure
      storage-driver-table storage-driver-user`,
  },
};

/** Entries for flags that went before the oldest release above, and that old guides still name. */
export const ANCIENT_KUBELET_FLAGS = { 'network-plugin-dir': { type: 'string', removed: 9 } };
