// The snapshot of one named file, far from any node.
import { attempt, PatcherError } from '../errors';
import { itemsOf, rootOf, textOf } from '../formats/field';
import type { Field } from '../formats/field';
import { documentRanges, parseDocument } from '../formats/source';
import type { Source } from '../formats/source';
import { readClusterApiConfig } from './cluster-api';
import { containerdLoader, isContainerdConfig } from './containerd';
import { crioLoader, isCrioConfig } from './crio';
import { embeddedSources } from './embedded';
import type { Host } from './host-view';
import { readKubeadmConfig } from './kubeadm-config';
import { isPod, readPod } from './pod';
import type { Relevance } from './relevance';
import type { Snapshot } from './snapshot';
import type { KubernetesVersion } from './version';
import type { Wanted } from './wanted';
import { readWorkload } from './workload';

const DEEPEST_EMBEDDING = 4;

export interface InputContext {
  host: Host;
  wanted: Wanted;
  version: KubernetesVersion | undefined;
  relevance: Relevance;
}

/** A template is listed among the problems. Any other fault in a relevant document throws. */
export function readInput(input: Source, context: InputContext): Snapshot {
  const { host, wanted } = context;
  const problems: PatcherError[] = [];
  const unlessTemplate = <T>(read: () => T | undefined): T[] => {
    const result = attempt(read);
    if (!(result instanceof PatcherError)) return result === undefined ? [] : [result];
    if (result.code !== 'template') throw result;
    problems.push(result);
    return [];
  };

  const files: Field[][] = [];
  const visit = (source: Source, depth: number): void => {
    const roots = unlessTemplate(() => relevantRoots(source, context.relevance)).flat();
    files.push(roots);
    if (depth < DEEPEST_EMBEDDING)
      for (const inner of roots.flatMap(embeddedSources)) visit(inner, depth + 1);
  };
  visit(input, 0);
  const roots = files.flat();

  const pods = roots
    .filter(isPod)
    .flatMap((root) => unlessTemplate(() => readPod(root)))
    .filter((pod) => pod.isControlPlane);
  const fallbackVersion = pods.find((pod) => pod.version)?.version;
  const configContext = { host, version: context.version, fallbackVersion };
  const configs = [
    ...files.flatMap((each) =>
      unlessTemplate(() => readKubeadmConfig(each, { ...configContext, isStored: isStoredCopy(each) })),
    ),
    ...roots.flatMap((root) => unlessTemplate(() => readClusterApiConfig(root, configContext))),
  ];
  const staticPods = new Set(pods.map(({ field }) => field));
  return {
    host,
    wanted,
    version: context.version ?? configs.find((config) => config.version)?.version ?? fallbackVersion,
    pods,
    configs,
    workloads: roots
      .filter((root) => !staticPods.has(root))
      .flatMap((root) => readWorkload(root, false) ?? []),
    cniLoaders: () => [
      ...roots.filter(isContainerdConfig).flatMap((root) => containerdLoader([root]) ?? []),
      ...roots.filter(isCrioConfig).map((root) => crioLoader([root], root)),
    ],
    problems,
  };
}

function relevantRoots(source: Source, relevance: Relevance): Field[] {
  return documentRanges(source).flatMap((range, index) => {
    const text = source.text.slice(range.start, range.end);
    const isConcerned = relevance.concerns(text);
    if (!isConcerned && !relevance.mayHide(text)) return [];
    const document = attempt(() => parseDocument(source, range, index));
    if (!(document instanceof PatcherError)) return withoutLists(rootOf(document));
    if (isConcerned) throw document;
    return [];
  });
}

function withoutLists(root: Field): Field[] {
  return textOf(root, 'kind')?.endsWith('List') ? itemsOf(root, 'items').flatMap(withoutLists) : [root];
}

/** In a saved copy of the kubeadm-config ConfigMap, the key holds one document and must go on doing so. */
function isStoredCopy([root]: Field[]): boolean {
  const source = root?.document.source;
  return source?.home.kind === 'embedded' && /^(Cluster|Master)Configuration$/.test(source.name);
}
