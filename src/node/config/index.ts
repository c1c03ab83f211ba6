// What a kubeadm configuration will produce, from a file, from the cluster's ConfigMaps or from Cluster API.
import { PatcherError } from '../../errors';
import type { Action } from '../../finding';
import { child, rootOf, textOf } from '../../formats/field';
import type { Field } from '../../formats/field';
import type { Flags } from '../../formats/located';
import { isJsonFile, locationOf, prospectiveDocument } from '../../formats/source';
import { refuseTemplate } from '../../formats/template';
import type { Host } from '../../host/host';
import { KUBEADM_GROUP, kubeadmDocument, unknown } from '../../kubeadm/api';
import type { KubeadmDocument, Purpose, Section } from '../../kubeadm/api';
import { editableFlags, extraArgsOf, inKubeadmOrder } from '../../kubeadm/extra-args';
import type { Generation } from '../../kubeadm/generate';
import { patchesDirectoryIn, readPatches } from '../../kubeadm/patches';
import type { Patches } from '../../kubeadm/patches';
import { ANY_RELEASE, narrow, parseVersion } from '../../kubeadm/version';
import type { KubernetesVersion, Releases } from '../../kubeadm/version';
import type { Flag } from '../component';
import type { Pod } from '../pods/pod';
import { nodeFactsOf } from './node-facts';
import { generatedComponents } from './pods';
import type { GeneratedComponent } from './pods';

const KUBELET_API = 'kubelet.config.k8s.io/v1beta1';

/** The kubelet of a node that `kubeadm init` or `kubeadm join` will set up. */
export interface Registration {
  purpose: 'init' | 'join';
  args: Flag[];
  flags: Flags;
}

export interface KubeadmConfig {
  field: Field;
  releases: Releases;
  version: KubernetesVersion | undefined;
  /** Its own, where another outranks it. */
  statedVersion?: KubernetesVersion | undefined;
  /** Nothing, and no components, unless it sets up a control plane. */
  generation: Generation | undefined;
  components: GeneratedComponent[];
  registrations: Registration[];
  /** The KubeletConfiguration: one that is there, or one that an edit would add. */
  kubelet: Field | undefined;
  /** Another file holds it. */
  hasKubeletElsewhere?: boolean;
  patches: Patches | undefined;
}

export interface ConfigContext {
  host: Host;
  /** It outranks the config's own `kubernetesVersion`. */
  version: KubernetesVersion | undefined;
  /** And this is used if there is neither. */
  fallbackVersion?: KubernetesVersion | undefined;
  /** The documents are kubeadm's stored copies, each alone under its key, so none can be added. */
  isStored?: boolean;
  /** Warnings that go with any edit. */
  caveats?: readonly Action[];
  /** The node's own. They show what kubeadm takes from the node. */
  pods?: readonly Pod[];
  /** The kinds that another file supplies, to be joined with this one. kubeadm rejects a second of each. */
  kindsElsewhere?: readonly string[];
  /** They outrank the config's own `patches.directory`. */
  patches?: Patches | undefined;
}

export function isKubeletConfiguration(root: Field): boolean {
  if (textOf(root, 'kind') !== 'KubeletConfiguration') return false;
  const apiVersion = textOf(root, 'apiVersion');
  if (apiVersion === KUBELET_API) return true;
  if (apiVersion?.startsWith('kubelet.config.k8s.io/')) throw unknown(root, 'apiVersion', [KUBELET_API]);
  return false;
}

/** Nothing if none of the documents is kubeadm's or the kubelet's. */
export function readKubeadmConfig(
  roots: readonly Field[],
  context: ConfigContext,
): KubeadmConfig | undefined {
  const documents = roots.flatMap((root) => kubeadmDocument(root) ?? []);
  const kubelets = roots.filter(isKubeletConfiguration);
  const fields = [...documents.map(({ field }) => field), ...kubelets];
  if (!context.isStored) fields.forEach(refuseTemplate);
  refuseRepeatedKind(fields);

  const written = (purpose: Purpose): KubeadmDocument | undefined =>
    documents.find(({ purposes }) => purposes.includes(purpose));
  const lead = written('cluster') ?? written('init');
  const field = (lead ?? written('join'))?.field ?? kubelets[0];
  if (!field) return undefined;
  const isComplete = context.isStored === true || (written('cluster') && isJsonFile(field.document.source));
  const canGrow = lead !== undefined && !isComplete;
  const elsewhere = context.kindsElsewhere ?? [];
  const section = (purpose: Purpose): Section | undefined =>
    written(purpose) ?? (canGrow && purpose !== 'join' ? prospective(lead, purpose, elsewhere) : undefined);

  const stated = parseVersion(textOf(field, 'kubernetesVersion'), 'kubernetesVersion');
  const version = context.version ?? stated ?? context.fallbackVersion;
  const known = (lead ?? written('join'))?.api.releases ?? ANY_RELEASE;
  const sections = {
    cluster: section('cluster'),
    init: context.isStored ? undefined : section('init'),
    join: section('join'),
  };
  const header = { apiVersion: KUBELET_API, kind: 'KubeletConfiguration' };
  const hasKubeletElsewhere = elsewhere.includes(header.kind);
  return {
    hasKubeletElsewhere,
    statedVersion: stated,
    ...configFrom(field, sections, narrow(known, version), { ...context, version }),
    kubelet:
      kubelets[0] ??
      (canGrow && !hasKubeletElsewhere
        ? rootOf(prospectiveDocument(field.document.source, header))
        : undefined),
  };
}

export function configFrom(
  field: Field,
  sections: Record<Purpose, Section | undefined>,
  releases: Releases,
  context: ConfigContext,
): KubeadmConfig {
  const { host, version, caveats = [], pods = [] } = context;
  const { cluster, init, join } = sections;
  const kubeadm = { releases, version: version?.text };
  const registration = (purpose: Registration['purpose']): Registration[] => {
    const section = sections[purpose];
    if (!section) return [];
    const args = child(section.field, 'nodeRegistration', 'kubeletExtraArgs');
    const generated = inKubeadmOrder([], extraArgsOf(args, section.api), kubeadm);
    return [{ purpose, args: generated, flags: editableFlags(generated, args, section.api, caveats) }];
  };
  const directory = patchesDirectoryIn([init, join].flatMap((section) => section?.field ?? []));
  const patches = context.patches ?? (directory === undefined ? undefined : readPatches(host, directory));
  const generation = cluster && { cluster, kubeadm, facts: nodeFactsOf(host, pods, init?.field) };
  return {
    field,
    releases,
    version,
    generation,
    components: generation ? generatedComponents(generation, patches?.all ?? [], caveats) : [],
    registrations: [...registration('init'), ...registration('join')],
    kubelet: undefined,
    patches,
  };
}

/** kubeadm fills in a missing document with its defaults, so an edit may add one. */
function prospective(
  { field, api }: KubeadmDocument,
  purpose: Purpose,
  elsewhere: readonly string[],
): Section | undefined {
  const kind = Object.entries(api.kinds).find(([, purposes]) => purposes.includes(purpose))?.[0];
  if (kind === undefined || elsewhere.includes(kind)) return undefined;
  const header = { apiVersion: `${KUBEADM_GROUP}/${api.name}`, kind };
  return { field: rootOf(prospectiveDocument(field.document.source, header)), api };
}

function refuseRepeatedKind(fields: readonly Field[]): void {
  const kinds = fields.map((field) => textOf(field, 'kind'));
  const repeated = fields.find((_, index) => kinds.indexOf(kinds[index]) < index);
  if (!repeated) return;
  const message = `kubeadm rejects a config with a second ${textOf(repeated, 'kind') ?? ''}`;
  throw new PatcherError('syntax', message, 'Merge the two documents.', locationOf(child(repeated, 'kind')));
}
