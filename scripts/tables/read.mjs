// What changed in the releases that cannot be run. Under `gates`, a name is listed under its new state; under
// `flags` and `kubeletFields`, under its type. Where the sources leave a choice of releases, an addition is put
// in the earliest and a removal in the latest, so that a valid name is never called wrong.
// The kubelet's flags are in kubelet-flags.mjs.

const KLOG = `add-dir-header alsologtostderr log-backtrace-at log-dir log-file log-file-max-size logtostderr
  one-output skip-headers skip-log-headers stderrthreshold`;

export const CHANGES = {
  // Sources for 1.26 to 1.28, of which only removals and locks matter:
  // - gardener/gardener, pkg/utils/validation/features/featuregates.go
  // - siderolabs/go-kubernetes, kubernetes/upgrade/checks.go
  // - kubernetes/kubernetes, pull request 112120
  26: {
    flags: {
      'kube-apiserver': { removed: KLOG },
      'kube-controller-manager': { removed: KLOG },
      'kube-scheduler': { removed: KLOG },
    },
    gates: {
      removed: `CSIMigrationOpenStack CSRDuration DefaultPodTopologySpread DynamicKubeletConfig IndexedJob
        NonPreemptingPriority PodAffinityNamespaceSelector PodOverhead PreferNominatedNode
        ServiceLBNodePortControl ServiceLoadBalancerClass SuspendJob`,
      lockedOn: `CPUManager DelegateFSGroupToCSIDriver DevicePlugins DryRun EndpointSliceTerminatingCondition
        JobTrackingWithFinalizers KubeletCredentialProviders MixedProtocolLBService ServiceIPStaticSubrange
        ServiceInternalTrafficPolicy WindowsHostProcessContainers`,
    },
  },
  27: {
    flags: {
      'kube-apiserver': { removed: 'master-service-namespace' },
      'kube-controller-manager': { removed: 'enable-taint-manager pod-eviction-timeout' },
    },
    gates: {
      removed: `CSIInlineVolume CSIMigration CSIMigrationAWS CSIMigrationAzureDisk
        ControllerManagerLeaderMigration DaemonSetUpdateSurge EphemeralContainers ExpandCSIVolumes
        ExpandInUsePersistentVolumes ExpandPersistentVolumes IdentifyPodOS LocalStorageCapacityIsolation
        NetworkPolicyEndPort StatefulSetMinReadySeconds`,
      lockedOn: `AdvancedAuditing CSIMigrationAzureFile CSIMigrationvSphere CronJobTimeZone DownwardAPIHugePages
        GRPCContainerProbe JobMutableNodeSchedulingDirectives LegacyServiceAccountTokenNoAutoGeneration OpenAPIV3
        SeccompDefault ServerSideFieldValidation TopologyManager`,
    },
  },
  28: {
    gates: {
      removed: `AdvancedAuditing CSIMigrationGCE CSIStorageCapacity DelegateFSGroupToCSIDriver DevicePlugins
        DisableAcceleratorUsageMetrics DryRun EndpointSliceTerminatingCondition KubeletCredentialProviders
        MixedProtocolLBService NetworkPolicyStatus PodHasNetworkCondition PodSecurity ServiceIPStaticSubrange
        ServiceInternalTrafficPolicy UserNamespacesStatelessPodsSupport WindowsHostProcessContainers`,
      lockedOn: `APISelfSubjectReview ExpandedDNSConfig IPTablesOwnershipCleanup KubeletPodResources
        KubeletPodResourcesGetAllocatable LegacyServiceAccountTokenTracking MinimizeIPTablesRestore
        NodeOutOfServiceVolumeDetach ProbeTerminationGracePeriod ProxyTerminatingEndpoints
        RetroactiveDefaultStorageClass`,
    },
  },

  // Sources for 1.35 to 1.37:
  // - kubernetes/kubernetes, test/compatibility_lifecycle/reference/: versioned_feature_list.yaml at 5e9fea7
  //   (during 1.38) for additions, defaults and locks, and feature_list.md at 0062353 (during 1.36)
  // - a copy of its pkg/features/kube_features.go from 1.37. A gate that a later list lacks was removed.
  // - its CHANGELOG/, and pull requests 132807, 133684, 133686, 133687, 133742, 134994, 138002 and 140014
  // - kubernetes/api, by tag, and pull requests 134784 and 138572, for API versions
  // - kubernetes/website, the reference pages of the API server and the controller manager for 1.37
  // - siderolabs/go-kubernetes, kubernetes/upgrade/checks.go
  35: {
    flags: {
      'kube-apiserver': { list: 'min-compatibility-version' },
      'kube-controller-manager': {
        list: 'min-compatibility-version',
        int: 'concurrent-device-taint-eviction-syncs',
        duration: 'controller-shutdown-timeout',
      },
      'kube-scheduler': { list: 'min-compatibility-version' },
    },
    gates: {
      removed: `AllowServiceLBStatusOnNonLB ComponentSLIs CronJobsScheduledAnnotation LoadBalancerIPMode
        PodIndexLabel ProbeHostPodSecurityStandards SizeMemoryBackedVolumes StatefulSetAutoDeletePVC
        StrictCostEnforcementForVAP StrictCostEnforcementForWebhooks UserNamespacesPodSecurityStandards`,
      on: `AuthorizePodWebsocketUpgradeCreatePermission CSIServiceAccountTokenSecrets
        ClearingNominatedNodeNameAfterBinding ContainerRestartRules DeploymentReplicaSetTerminatingReplicas EnvFiles
        HPAConfigurableTolerance HostnameOverride ImageVolume InOrderInformersBatchProcess InformerResourceVersion
        KubeletCrashLoopBackOffMax KubeletEnsureSecretPulledImages MutableCSINodeAllocatableCount
        NominatedNodeNameForExpectation OpportunisticBatching PodTopologyLabelsAdmission
        StructuredAuthenticationConfigurationJWKSMetrics WatchListClient`,
      off: `CRDObservedGenerationTracking ChangeContainerStatusOnKubeletRestart
        CloudControllerManagerWatchBasedRoutesReconciliation ConstrainedImpersonation DRADeviceTaintRules
        GangScheduling GenericWorkload InPlacePodLevelResourcesVerticalScaling
        MutablePVNodeAffinity MutablePodResourcesForSuspendedJobs MutableSchedulingDirectivesForSuspendedJobs
        NodeDeclaredFeatures RestartAllContainersOnContainerExits TaintTolerationComparisonOperators
        UserNamespacesHostNetworkSupport VolumeLimitScaling`,
      lockedOn: `AggregatedDiscoveryRemoveBetaType DisableAllocatorDualWrite DynamicResourceAllocation
        ExecProbeTimeout ImageMaximumGCAge InPlacePodVerticalScaling JobManagedBy PodObservedGenerationTracking
        PreferSameTrafficDistribution SupplementalGroupsPolicy SystemdWatchdog`,
      lockedOff: 'AllowOverwriteTerminationGracePeriodSeconds',
    },
    admissionPlugins: { added: 'NodeDeclaredFeatureValidator' },
    apiVersions: { removed: 'storagemigration.k8s.io/v1alpha1', added: 'storagemigration.k8s.io/v1beta1' },
  },
  36: {
    flags: {
      'kube-apiserver': { list: 'tls-curve-preferences' },
      'kube-controller-manager': {
        list: 'tls-curve-preferences',
        int: 'concurrent-resourceclaim-syncs',
      },
      'kube-scheduler': { list: 'tls-curve-preferences' },
    },
    gates: {
      removed: `CSIMigrationPortworx HonorPVReclaimPolicy InTreePluginPortworxUnregister MemoryManager
        ServiceTrafficDistribution StructuredAuthorizationConfiguration TopologyAwareHints
        WatchFromStorageWithoutResourceVersion`,
      on: `AllowServiceExternalIPs AtomicFIFO CRDObservedGenerationTracking ClientsAllowCARotation
        ClientsAllowTLSCacheGC ComponentFlagz ComponentStatusz ConstrainedImpersonation CustomCPUCFSQuotaPeriod
        DRAConsumableCapacity DRADeviceBindingConditions DRADeviceTaints DRAExtendedResource DRAPartitionableDevices
        DRAResourceClaimGranularStatusAuthorization DeclarativeValidationBeta ExtendWebSocketsToKubelet
        InPlacePodLevelResourcesVerticalScaling InPlacePodVerticalScalingInitContainers
        MutablePodResourcesForSuspendedJobs MutableSchedulingDirectivesForSuspendedJobs MutatingAdmissionPolicy
        NodeDeclaredFeatures PLEGOnDemandRelist RelaxedServiceNameValidation ReloadKubeletClientCAFile
        ResourceHealthStatus ResourceHealthStatusMessage RestartAllContainersOnContainerExits
        ServiceCIDRStatusFieldWiping StaleControllerConsistencyDaemonSet StaleControllerConsistencyJob
        StaleControllerConsistencyReplicaSet StaleControllerConsistencyStatefulSet StrictIPCIDRValidation
        UnknownVersionInteroperabilityProxy UnlockWhileProcessingFIFO WatchCacheInitializationPostStartHook`,
      off: `CRIListStreaming ControllerManagerReleaseLeaderElectionLockOnExit DRAListTypeAttributes
        DRANodeAllocatableResources DRAResourcePoolStatus DRAWorkloadResourceClaims ImageVolumeWithDigest
        ManifestBasedAdmissionControlConfig NativeHistograms PersistentVolumeClaimUnusedSinceTime
        PodLevelResourceManagers PodsAPI ShardedListAndWatch TopologyAwareWorkloadScheduling WorkloadAwarePreemption
        WorkloadWithJob`,
      lockedOn: `CSIServiceAccountTokenSecrets DRAAdminAccess DeclarativeValidation DisableNodeKubeProxyVersion
        ExternalServiceAccountTokenSigner ImageVolume InOrderInformers KubeletFineGrainedAuthz KubeletPSI
        KubeletPodResourcesDynamicResources KubeletPodResourcesGet MutableCSINodeAllocatableCount NodeLogQuery
        ProcMountType SELinuxChangePolicy SELinuxMountReadWriteOncePod UserNamespacesSupport VolumeAttributesClass`,
      lockedOff: 'GitRepoVolumeDriver SeparateCacheWatchRPC',
    },
    admissionPlugins: { added: 'JobValidation PodGroupProtection PodGroupWorkloadExists PodResizeValidator' },
    apiVersions: {
      removed: 'autoscaling/v2beta1 autoscaling/v2beta2 scheduling.k8s.io/v1alpha1',
      added: 'scheduling.k8s.io/v1alpha2',
    },
    kubeletFields: { string: 'memoryReservationPolicy', list: 'tlsCurvePreferences' },
  },
  37: {
    flags: {
      'kube-controller-manager': { removed: 'concurrent-service-syncs', int: 'concurrent-disruption-syncs' },
    },
    gates: {
      removed: `APIServerTracing AnonymousAuthConfigurableEndpoints AnyVolumeDataSource AuthorizeNodeWithSelectors
        AuthorizeWithSelectors BtreeWatchCache ConsistentListFromCache GangScheduling
        InPlacePodVerticalScalingAllocatedStatus JobBackoffLimitPerIndex JobPodReplacementPolicy JobSuccessPolicy
        LogarithmicScaleDown OrderedNamespaceDeletion PodLifecycleSleepAction PodLifecycleSleepActionAllowZero
        PreventStaticPodAPIReferences RelaxedDNSSearchValidation ResilientWatchCacheInitialization RetryGenerateName
        SchedulerQueueingHints SidecarContainers StreamingCollectionEncodingToJSON
        StreamingCollectionEncodingToProtobuf StructuredAuthenticationConfiguration WorkloadAwarePreemption`,
      on: `AllowUnsafeMalformedObjectDeletion ClusterTrustBundle ClusterTrustBundleProjection
        ConcurrentWatchObjectDecode DRADeviceTaintRules EtcdRangeStream ExcludeAdmissionWebhookVirtualResources
        HPAGeneration HPAOptimizedSelectorStore HPAScaleToZero HugepageAwareEviction KubeProxyIPVS
        KubeletInUserNamespace ManifestBasedAdmissionControlConfig MaxUnavailableStatefulSet MemoryQoS
        NFTablesNetlink NativeHistograms NodeControllerLeaseCircuitBreaker PersistentVolumeClaimUnusedSinceTime
        PodCertificateRequest PodLevelResourcesFixDefaulting PodLevelResourcesFixKubeletQOSClass PodsAPI
        SELinuxMount StaleControllerConsistencyHPA StorageCapacityScoring StorageVersionMigrator VolumeLimitScaling
        WatchListCompression WebhookRoundTripLoadBalancing`,
      off: `APIServerWebhookAuthenticationToken AtomicWriteVolumeUserFields CompositePodGroup
        ConsistentListFromCacheSkipTimeoutFallback DRADerivedAttributes DRADeviceCompatibilityGroups
        DRAFractionalCapacityRange DRAOptionalNodeOperations DRAPartitionableDevicesType DefaultPodSysctls
        EmptyDirVolumeMode EvictionRequestAPI GRPCContainerProbeTLS H2CContainerProbe
        InPlacePodVerticalScalingMemoryBackedVolumes InPlacePodVerticalScalingSchedulerPreemption
        InterPodAffinityHostnameFastPath KubeProxyNFTablesLocalhostNodePorts KubeletAllocatedPodsEndpoint
        NodeLifecycleConditions PodGroupPreemptionPolicy SchedulerPreQueueingHints StatefulSetRecreateStrategy
        VolumeBindMountOptions`,
      lockedOn: `DRAExtendedResource DRAPrioritizedList DRAResourceClaimDeviceStatus
        DisableCPUQuotaWithExclusiveCPUs HPAConfigurableTolerance HostnameOverride
        InPlacePodVerticalScalingInitContainers NodeDeclaredFeatures PLEGOnDemandRelist
        PodReadyToStartContainersCondition RelaxedServiceNameValidation WatchCacheInitializationPostStartHook`,
      lockedOff: 'DeclarativeValidationTakeover',
    },
    admissionPlugins: { removed: 'JobValidation PodGroupWorkloadExists' },
    apiVersions: { removed: 'scheduling.k8s.io/v1alpha2' },
    kubeletFields: { map: 'defaultPodSysctls' },
  },
};

// Sources:
// - etcd's server/etcdmain/config.go, in a fork of 3.5, and server/features/etcd_features.go
// - etcd v3.7.0, server/embed/config.go and server/features/etcd_features.go
// - etcd-io/website, v3.6: upgrades/upgrade_3_6.md and op-guide/configuration.md
export const ETCD_CHANGES = {
  // All that 3.5 has of a known type, since etcd's help gives none, and what it adds. 3.4 is asked about each.
  5: {
    flags: {
      etcd: {
        removed: 'debug experimental-backend-bbolt-freelist-type log-output log-package-levels',
        bool: `auto-tls client-cert-auth enable-grpc-gateway enable-log-rotation enable-pprof enable-v2
          experimental-compact-hash-check-enabled experimental-enable-distributed-tracing
          experimental-enable-lease-checkpoint experimental-enable-lease-checkpoint-persist
          experimental-initial-corrupt-check experimental-memory-mlock
          experimental-peer-skip-client-san-verification experimental-stop-grpc-service-on-defrag
          experimental-txn-mode-write-with-shared-buffer force-new-cluster initial-election-tick-advance
          peer-auto-tls peer-client-cert-auth pre-vote socket-reuse-address socket-reuse-port strict-reconfig-check
          unsafe-no-fsync`,
        int: `backend-batch-limit experimental-compaction-batch-limit experimental-distributed-tracing-sampling-rate
          quota-backend-bytes`,
        uint: `auth-token-ttl bcrypt-cost election-timeout experimental-bootstrap-defrag-threshold-megabytes
          experimental-snapshot-catchup-entries heartbeat-interval max-concurrent-streams max-request-bytes
          max-snapshots max-txn-ops max-wals proxy-dial-timeout proxy-failure-wait proxy-read-timeout
          proxy-refresh-interval proxy-write-timeout self-signed-cert-validity snapshot-count`,
        duration: `backend-batch-interval experimental-compact-hash-check-time experimental-compaction-sleep-interval
          experimental-corrupt-check-time experimental-downgrade-check-time experimental-warning-apply-duration
          experimental-watch-progress-notify-interval
          grpc-keepalive-interval grpc-keepalive-min-time grpc-keepalive-timeout raft-read-timeout
          raft-write-timeout`,
        list: `advertise-client-urls cipher-suites cors host-whitelist initial-advertise-peer-urls
          listen-client-http-urls listen-client-urls listen-metrics-urls listen-peer-urls log-outputs`,
        string: `backend-bbolt-freelist-type client-cert-file client-key-file config-file
          experimental-distributed-tracing-address experimental-distributed-tracing-instance-id
          experimental-distributed-tracing-service-name log-rotation-config-json peer-client-cert-file
          peer-client-key-file tls-max-version tls-min-version v2-deprecation`,
      },
    },
  },
  6: {
    flags: {
      etcd: {
        removed: `enable-v2 experimental-enable-v2v3 proxy proxy-dial-timeout proxy-failure-wait proxy-read-timeout
          proxy-refresh-interval proxy-write-timeout`,
        bool: `discovery-insecure-skip-tls-verify discovery-insecure-transport enable-distributed-tracing
          memory-mlock peer-skip-client-san-verification`,
        int: 'compaction-batch-limit distributed-tracing-sampling-rate max-learners',
        uint: 'bootstrap-defrag-threshold-megabytes snapshot-catchup-entries',
        duration: `compact-hash-check-time compaction-sleep-interval corrupt-check-time discovery-dial-timeout
          discovery-keepalive-time discovery-keepalive-timeout discovery-request-timeout downgrade-check-time
          experimental-warning-unary-request-duration warning-apply-duration warning-unary-request-duration
          watch-progress-notify-interval`,
        list: 'discovery-endpoints',
        boolMap: 'feature-gates',
        string: `discovery-cacert discovery-cert discovery-key discovery-password discovery-token discovery-user
          distributed-tracing-address distributed-tracing-instance-id distributed-tracing-service-name log-format`,
      },
    },
    gates: {
      on: 'TxnModeWriteWithSharedBuffer',
      off: `AllAlpha AllBeta CompactHashCheck InitialCorruptCheck LeaseCheckpoint LeaseCheckpointPersist
        SetMemberLocalAddr StopGRPCServiceOnDefrag`,
    },
  },
  // It drops every experimental flag: kubernetes/kubernetes, issue 132838.
  7: {
    flags: {
      etcd: {
        removed: `discovery discovery-proxy
          experimental-bootstrap-defrag-threshold-megabytes experimental-compact-hash-check-enabled
          experimental-compact-hash-check-time experimental-compaction-batch-limit
          experimental-compaction-sleep-interval experimental-corrupt-check-time
          experimental-distributed-tracing-address experimental-distributed-tracing-instance-id
          experimental-distributed-tracing-sampling-rate experimental-distributed-tracing-service-name
          experimental-downgrade-check-time experimental-enable-distributed-tracing
          experimental-enable-lease-checkpoint experimental-enable-lease-checkpoint-persist
          experimental-initial-corrupt-check experimental-memory-mlock
          experimental-peer-skip-client-san-verification experimental-snapshot-catchup-entries
          experimental-stop-grpc-service-on-defrag experimental-txn-mode-write-with-shared-buffer
          experimental-warning-apply-duration experimental-warning-unary-request-duration
          experimental-watch-progress-notify-interval`,
      },
    },
    gates: { on: 'FastLeaseKeepAlive', off: 'PriorityRequest' },
  },
};
