// What a kubeadm configuration will produce, from a file, from the cluster's ConfigMaps or from Cluster API.
import { PatcherError } from '../../errors';
import type { Action } from '../../finding';
import type { Field } from '../../formats/document';
import { child, rootOf, textOf } from '../../formats/field';
import { isJsonFile, locationOf, prospectiveDocument } from '../../formats/source';
import { refuseTemplate } from '../../formats/template';
import type { Host } from '../../host/host';
import { isKubeletConfiguration, KUBEADM_GROUP, kubeadmDocument, KUBELET_API } from '../../kubeadm/api';
import type { KubeadmDocument, Purpose, Section } from '../../kubeadm/api';
import { KUBELET } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import { extraArgsOf, inKubeadmOrder } from '../../kubeadm/extra-args';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import { patchesDirectoryIn, readPatches } from '../../kubeadm/patches';
import type { Patches } from '../../kubeadm/patches';
import { ANY_RELEASE, narrow, parseVersion } from '../../kubeadm/version';
import type { KubernetesVersion, Releases } from '../../kubeadm/version';
import type { Component, ConfigOrigin } from '../component';
import type { Pod } from '../pods/pod';
import { nodeFactsOf } from './node-facts';
import { configuredComponent, configuredPods } from './pods';

export interface KubeadmConfig {
  field: Field;
  releases: Releases;
  version: KubernetesVersion | undefined;
  /** Its own, where another outranks it. */
  statedVersion?: KubernetesVersion | undefined;
  /** Nothing, and no components, unless it sets up a control plane. */
  inputs: KubeadmInputs | undefined;
  components: Component[];
  /** Those that `kubeadm init` and `kubeadm join` set up. */
  kubelets: Component[];
  /** The KubeletConfiguration: one that is there, or one that an edit would add. */
  kubelet: Field | undefined;
  /** Another file holds it. */
  hasKubeletElsewhere?: boolean;
  patches: Patches | undefined;
}

/** A config that kubeadm generates a control plane from. */
export type ControlPlaneConfig = KubeadmConfig & { inputs: KubeadmInputs };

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
  const kubelet =
    kubelets[0] ??
    (canGrow && !hasKubeletElsewhere
      ? rootOf(prospectiveDocument(field.document.source, header))
      : undefined);
  const config = configFrom(field, { ...sections, kubelet }, narrow(known, version), { ...context, version });
  return { ...config, hasKubeletElsewhere, statedVersion: stated };
}

export function configFrom(
  field: Field,
  sections: Record<Purpose, Section | undefined> & { kubelet?: Field | undefined },
  releases: Releases,
  context: ConfigContext,
): KubeadmConfig {
  const { host, version, caveats = [], pods = [] } = context;
  const { cluster, init, join, kubelet } = sections;
  const kubeadm = { releases, version: version?.text };
  const directory = patchesDirectoryIn([init, join].flatMap((section) => section?.field ?? []));
  const patches = context.patches ?? (directory === undefined ? undefined : readPatches(host, directory));
  const inputs = cluster && {
    kubeadm,
    cluster,
    facts: nodeFactsOf(host, pods, init?.field),
    kubelet,
    patches: patches?.all ?? [],
  };
  const kubeletFor = (purpose: ConfigOrigin['purpose'], config?: Field): Component => {
    const section = purpose && sections[purpose];
    const extraArgs = section && {
      ...section,
      field: child(section.field, 'nodeRegistration', 'kubeletExtraArgs'),
    };
    const args = inKubeadmOrder([], extraArgs ? extraArgsOf(extraArgs.field, extraArgs.api) : [], kubeadm);
    const origin = { kind: 'kubeadm-config', releases, extraArgs, inputs, purpose, caveats } as const;
    const subject = `the kubelet that \`kubeadm ${purpose ?? 'init'}\` sets up`;
    return { ...configuredComponent(args, { name: KUBELET, subject, origin, field }), config };
  };
  // A joining node takes its KubeletConfiguration from the cluster, and ignores the one in its config.
  const inits = (init ?? cluster ?? (join ? undefined : kubelet)) !== undefined;
  return {
    field,
    releases,
    version,
    inputs,
    components: inputs ? configuredPods(inputs, caveats) : [],
    kubelets: [
      ...(inits || kubelet ? [kubeletFor(inits ? 'init' : undefined, kubelet)] : []),
      ...(join ? [kubeletFor('join')] : []),
    ],
    kubelet,
    patches,
  };
}

/** The kubelets to which the configs can give flags. */
export function registrationsIn(configs: readonly KubeadmConfig[]): Component[] {
  return configs
    .flatMap(({ kubelets }) => kubelets)
    .filter(({ origin }) => origin.kind === 'kubeadm-config' && origin.extraArgs);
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

export function refuseRepeatedKind(fields: readonly Field[]): void {
  const kinds = fields.map((field) => textOf(field, 'kind'));
  const repeated = fields.find((_, index) => kinds.indexOf(kinds[index]) < index);
  if (!repeated) return;
  const message = `kubeadm rejects a config with a second ${textOf(repeated, 'kind') ?? ''}`;
  throw new PatcherError('syntax', message, 'Merge the two documents.', locationOf(child(repeated, 'kind')));
}

/** Of the kubelets, the one that takes the config's KubeletConfiguration. */
export function componentIn(
  { components, kubelets }: KubeadmConfig,
  name: ComponentName,
): Component | undefined {
  return name === KUBELET
    ? kubelets.find(({ config }) => config)
    : components.find((each) => each.name === name);
}
