// From 1.35, a program exits if a gate is on, even by default, while a gate that it needs is off.
// Read from pkg/features/kube_features.go of 1.35 and 1.37. A need that is locked on by then is left out.
import type { ComponentName } from '../components';
import { entryOf, verdictOf } from '.';

export const FIRST_WITH_DEPENDENCIES = 35;

/** Each gate, and those that need it. */
const DEPENDANTS: Record<string, string> = {
  APIServerIdentity: 'StorageVersionAPI UnknownVersionInteroperabilityProxy',
  AtomicFIFO: `NodeControllerLeaseCircuitBreaker StaleControllerConsistencyDaemonSet StaleControllerConsistencyHPA
    StaleControllerConsistencyJob StaleControllerConsistencyReplicaSet StaleControllerConsistencyStatefulSet`,
  ClusterTrustBundle: 'ClusterTrustBundleProjection',
  ContainerRestartRules: 'RestartAllContainersOnContainerExits',
  DRAConsumableCapacity: 'DRAFractionalCapacityRange',
  DRADeviceTaints: 'DRADeviceTaintRules',
  DRAPartitionableDevices: 'DRADeviceCompatibilityGroups DRAPartitionableDevicesType',
  DRAResourceClaimDeviceStatus: 'DRADeviceBindingConditions DRAResourceClaimGranularStatusAuthorization',
  DRAResourcePoolStatus: 'DRAPartitionableDevicesType',
  DeclarativeValidation: 'DeclarativeValidationBeta DeclarativeValidationTakeover',
  GenericWorkload: `CompositePodGroup DRAWorkloadResourceClaims GangScheduling PodGroupPreemptionPolicy
    TopologyAwareWorkloadScheduling WorkloadWithJob`,
  GracefulNodeShutdown: 'GracefulNodeShutdownBasedOnPodPriority WindowsGracefulNodeShutdown',
  ImageVolume: 'ImageVolumeWithDigest',
  MatchLabelKeysInPodTopologySpread: 'MatchLabelKeysInPodTopologySpreadSelectorMerge',
  NodeDeclaredFeatures: `ExtendWebSocketsToKubelet InPlacePodLevelResourcesVerticalScaling
    InPlacePodVerticalScalingInitContainers RestartAllContainersOnContainerExits`,
  PLEGOnDemandRelist: 'EventedPLEG',
  PodLevelResources: `InPlacePodLevelResourcesVerticalScaling PodLevelResourceManagers
    PodLevelResourcesFixDefaulting PodLevelResourcesFixKubeletQOSClass`,
  ResourceHealthStatus: 'ResourceHealthStatusMessage',
  TopologyAwareWorkloadScheduling: 'CompositePodGroup',
  UserNamespacesSupport: 'ProcMountType UserNamespacesHostNetworkSupport',
};

export interface UnmetDependency {
  /** It is on. */
  gate: string;
  /** And this is off. */
  needs: string;
}

/** `states` are the gates that are set. */
export function unmetDependencies(
  component: ComponentName,
  states: ReadonlyMap<string, boolean>,
  release: number,
): UnmetDependency[] {
  if (release < FIRST_WITH_DEPENDENCIES || states.size === 0) return [];
  // The tables do not say which gates these two reach.
  const isDefaultKnown = !states.has('AllAlpha') && !states.has('AllBeta');
  const stateOf = (name: string): boolean | undefined => {
    const entry = entryOf('gate', component, name);
    // A gate that the release rejects is a finding of its own.
    if (!entry || verdictOf(entry, release, states.get(name)) !== 'accepted') return undefined;
    const usual = release >= (entry.flipped ?? 0) ? entry.default : !entry.default;
    return states.get(name) ?? (isDefaultKnown ? usual : undefined);
  };
  // Some alpha gates need a beta gate that is off by default.
  const isAlphaAlone = states.get('AllAlpha') === true && states.get('AllBeta') !== true;
  return [
    ...(isAlphaAlone ? [{ gate: 'AllAlpha', needs: 'AllBeta' }] : []),
    ...Object.entries(DEPENDANTS).flatMap(([needs, gates]) =>
      gates
        .split(/\s+/)
        .filter((gate) => stateOf(needs) === false && stateOf(gate) === true)
        .map((gate) => ({ gate, needs })),
    ),
  ];
}
