// The snapshot of one named file, far from any node.
import { attempt, PatcherError } from '../../../errors';
import type { Field, Source } from '../../../formats/document';
import type { Host } from '../../../host/host';
import type { KubernetesVersion } from '../../../kubeadm/version';
import { readKubeadmConfig } from '../../../node/config';
import { readClusterApiConfig } from '../../../node/config/cluster-api';
import type { Desired } from '../../../node/desired';
import { isPod, readPod } from '../../../node/pods/pod';
import { readWorkload } from '../../../node/pods/workload';
import type { Snapshot } from '../../../node/snapshot';
import { isContainerdConfig } from '../../../node/runtimes/containerd';
import { isCrioConfig } from '../../../settings/cni/crio';
import { readDocuments } from './documents';
import type { Relevance } from './relevance';

export interface InputContext {
  host: Host;
  desired: Desired;
  version: KubernetesVersion | undefined;
  relevance: Relevance;
  /** It is laid over another document, whose settings it may not hold, and whose lists it would replace. */
  isFragment?: boolean;
  /** The kinds of kubeadm's documents that files beside it supply. */
  kindsElsewhere?: readonly string[];
}

/** A template is listed among the failures. Any other error in a relevant document throws. */
export function readInput(input: Source, context: InputContext): Snapshot {
  const { host, desired } = context;
  const { files, failures } = readDocuments(input, context.relevance);
  const unlessTemplate = <T>(read: () => T | undefined): T[] => {
    const result = attempt(read);
    if (!(result instanceof PatcherError)) return result === undefined ? [] : [result];
    if (result.code !== 'template') throw result;
    failures.push(result);
    return [];
  };

  const roots = files.flat();

  // A control plane's pod is never fixed as an add-on would be, least of all one that is a template.
  const addOns = new Set(roots);
  const pods = roots.filter(isPod).flatMap((root) => {
    const [pod] = unlessTemplate(() => readPod(root));
    if (pod?.isControlPlane !== false) addOns.delete(root);
    return pod?.isControlPlane ? [pod] : [];
  });
  const fallbackVersion = pods.find((pod) => pod.version)?.version;
  const configContext = { host, version: context.version, fallbackVersion, isStored: false };
  const configs = [
    ...files.flatMap((each) =>
      unlessTemplate(() =>
        readKubeadmConfig(each, {
          ...configContext,
          isStored: isStoredCopy(each),
          kindsElsewhere: each[0]?.document.source === input ? (context.kindsElsewhere ?? []) : [],
        }),
      ),
    ),
    ...roots.flatMap((root) => unlessTemplate(() => readClusterApiConfig(root, configContext))),
  ];
  return {
    host,
    desired,
    version: context.version ?? configs.find((config) => config.version)?.version ?? fallbackVersion,
    pods: context.isFragment ? [] : pods,
    configs: context.isFragment ? [] : configs,
    workloads: [...addOns].flatMap((root) => readWorkload(root, false) ?? []),
    runtimeConfigs: roots.filter((root) => isContainerdConfig(root) || isCrioConfig(root)),
    failures,
  };
}

/** In a saved copy of the kubeadm-config ConfigMap, the key holds one document and must go on doing so. */
function isStoredCopy([root]: Field[]): boolean {
  const source = root?.document.source;
  return source?.home.kind === 'embedded' && /^(Cluster|Master)Configuration$/.test(source.name);
}
