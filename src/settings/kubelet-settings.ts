import { isEmpty, isObject } from '../data';
import type { Json } from '../data';
import type { Field } from '../formats/document';
import { nanosecondsIn } from '../formats/duration';
import { entriesOf, pathOf } from '../formats/field';
import { settingsFrom } from './setting';
import type { Setting, Settings } from './setting';

/** Go pointers and maps. Everywhere else, a `false`, a 0 or an empty text is the same as a missing value. */
const KEEPS_ZERO = new Set([
  ...['authentication', 'cgroupsPerQOS', 'containerLogMaxFiles', 'containerLogMaxWorkers', 'cpuCFSQuota'],
  ...['enableControllerAttachDetach', 'enableDebugFlagsHandler', 'enableDebuggingHandlers', 'enableServer'],
  ...['enableProfilingHandler', 'enableSystemLogHandler', 'enableSystemLogQuery', 'eventRecordQPS'],
  ...[
    'failCgroupV1',
    'failSwapOn',
    'healthzPort',
    'imageGCHighThresholdPercent',
    'imageGCLowThresholdPercent',
  ],
  ...['iptablesDropBit', 'iptablesMasqueradeBit', 'kubeAPIQPS', 'localStorageCapacityIsolation'],
  ...[
    'makeIPTablesUtilChains',
    'maxParallelImagePulls',
    'memoryThrottlingFactor',
    'mergeDefaultEvictionSettings',
  ],
  ...['nodeStatusMaxImages', 'oomScoreAdj', 'podPidsLimit', 'registerNode', 'registryPullQPS', 'resolvConf'],
  ...['seccompDefault', 'serializeImagePulls', 'singleProcessOOMKill', 'tracing', 'userNamespaces'],
  ...['cpuManagerPolicyOptions', 'evictionHard', 'evictionMinimumReclaim', 'evictionSoft', 'featureGates'],
  ...[
    'evictionSoftGracePeriod',
    'kubeReserved',
    'qosReserved',
    'systemReserved',
    'topologyManagerPolicyOptions',
  ],
]);

/** The kubelet fills in a default only if the first two are absent, and `tracing` is on whenever it is there. */
const KEEPS_EMPTY = new Set(['enforceNodeAllocatable', 'evictionHard', 'tracing']);

const DURATION_FIELD = /(Period|Frequency|Timeout|TTL|Age|Interval|CriticalPods)$/;

export function kubeletSettings(config: Field): Settings {
  return settingsFrom(leaves(config));
}

function leaves(field: Field): Setting[] {
  const key = pathOf(field);
  const value = field.value ?? null;
  if (isObject(value) && !(isEmpty(value) && KEEPS_EMPTY.has(key.join('.'))))
    return entriesOf(field).flatMap(([, member]) => leaves(member));
  return [
    { name: key.join('.'), kind: 'field', key, value, meaning: meaningOf(value, key.map(String)), field },
  ];
}

function meaningOf(value: Json, path: string[]): Json | undefined {
  if (value === null) return undefined;
  // Go writes `5m` back as `5m0s`.
  if (DURATION_FIELD.test(path.at(-1) ?? ''))
    return (typeof value === 'string' ? (nanosecondsIn(value) ?? value) : value) || undefined;
  if ([KEEPS_ZERO, KEEPS_EMPTY].some((fields) => fields.has(path[0] ?? ''))) return value;
  return isEmpty(value) || value === false || value === 0 || value === '0' ? undefined : value;
}
