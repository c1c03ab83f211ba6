// CoreDNS and kube-proxy in the cluster, against what this control plane's next upgrade writes.
import { minBy, range } from 'es-toolkit';
import { textAt, valueAt } from '../../data';
import type { JsonObject } from '../../data';
import { attempt, PatcherError } from '../../errors';
import { tagIn } from '../../host/containers/image';
import { ADD_ONS, COREDNS, COREDNS_LINES, HEEDS_MISSING_CONFIG_MAP } from '../../kubeadm/add-ons';
import type { AddOn } from '../../kubeadm/add-ons';
import { generateWorkload } from '../../kubeadm/add-ons/generate';
import { KNOWN_RELEASES } from '../../kubeadm/defaults';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import { applyPatches } from '../../kubeadm/patches';
import { allWithin, only } from '../../kubeadm/version';
import { perObject } from '../../memo';
import { runningRelease } from '../../node/releases';
import { hasControlPlane } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { withoutOwnPatches } from '../persist/remainder';
import { differencesOf, isSameValue, normalized, valueAtPath } from './objects';
import type { ObjectDifference } from './objects';
import { otherSettingsOf } from './other-objects';
import { isAboutObject, nameOf, shown } from './setting';
import type { AddOnSetting } from './setting';

export interface AddOnDrift {
  addOn: AddOn;
  /** With the patches that the next kubeadm takes. */
  inputs: KubeadmInputs;
  /** The release that wrote the workload, and the one that writes it next. */
  releases: [writer: number, next: number];
  /** It was deleted, and an upgrade to this release installs it again. */
  returnsIn?: number;
  settings: AddOnSetting[];
  /** The names of those that it has from the patches. */
  patched: string[];
}

export interface AddOnDrifts {
  drifts: AddOnDrift[];
  /** Why one or both could not be compared. */
  reasons: string[];
}

/** Empty on a worker, whose upgrade leaves the add-ons alone. */
export const addOnDrifts = perObject((snapshot: Snapshot): AddOnDrifts => {
  const { cluster, node, version } = snapshot;
  const [inputs, objects, running] = [cluster?.config?.inputs, cluster?.addOns, runningRelease(snapshot)];
  const none = (...reasons: string[]): AddOnDrifts => ({ drifts: [], reasons });
  if (!hasControlPlane(snapshot) || !inputs || objects === undefined) return none();
  if (typeof objects === 'string') return none(objects);
  if (running === undefined || !allWithin(only(running), KNOWN_RELEASES))
    return none("kubeadm's defaults are not known");
  if (node?.patches?.failure) return none('the patches cannot be read');
  const target = Math.max(running, version?.minor ?? 0);
  const results = ADD_ONS.filter((addOn) => isManaged(addOn, inputs)).map((addOn) => {
    const next = Math.min(target, running + 1);
    const patches = next >= addOn.patchedSince ? (node?.patches?.all ?? []) : [];
    const base = {
      addOn,
      inputs: { ...inputs, patches },
      releases: [running, next],
      settings: [],
      patched: [],
    } satisfies AddOnDrift;
    return objects[addOn.workload]
      ? attempt(() => withSettings(base, objects))
      : withReturn(base, objects, target);
  });
  return {
    drifts: results.flatMap((each) => (each instanceof PatcherError ? [] : [each])),
    reasons: [
      ...results.flatMap((each) => (each instanceof PatcherError ? [each.message] : [])),
      ...ADD_ONS.filter((addOn) => objects[addOn.workload] && !isManaged(addOn, inputs)).map(
        ({ subject, section }) =>
          `${subject} runs, and \`${section}.disabled\` keeps kubeadm from upgrading it`,
      ),
    ],
  };
});

function isManaged({ name, section }: AddOn, { cluster: { field } }: KubeadmInputs): boolean {
  const isReplaced = name === 'coredns' && textAt(field.value, 'dns', 'type') === 'kube-dns';
  return valueAt(field.value, [section, 'disabled']) !== true && !isReplaced;
}

function withReturn(drift: AddOnDrift, objects: JsonObject, target: number): AddOnDrift {
  const { addOn, releases } = drift;
  const isSpared = (release: number): boolean =>
    !objects[addOn.configMap] && allWithin(only(release), HEEDS_MISSING_CONFIG_MAP);
  const returnsIn = range(releases[1], target + 1).find((release) => !isSpared(release));
  return returnsIn === undefined ? drift : { ...drift, returnsIn };
}

/** As the API would give it back. Throws if kubeadm would fail on a patch. */
export function workloadFrom(addOn: AddOn, inputs: KubeadmInputs, release: number): JsonObject {
  return normalized(
    applyPatches(generateWorkload(addOn, inputs, release), addOn.target, inputs.patches, inputs.kubeadm),
  );
}

function withSettings(drift: AddOnDrift, objects: JsonObject): AddOnDrift {
  const {
    addOn,
    inputs,
    releases: [running, next],
  } = drift;
  const actual = normalized(objects[addOn.workload] ?? null);
  const writer = likeliestWriter(drift, actual);
  const usual = workloadFrom(addOn, { ...inputs, patches: [] }, writer);
  const generated = workloadFrom(addOn, inputs, writer);
  const byOperator = workloadFrom(addOn, withoutOwnPatches(inputs), writer);
  const image = textAt(objects, addOn.workload, 'spec', 'template', 'spec', 'containers', 0, 'image') ?? '';
  const settings = differencesOf(generated, actual).map((difference): AddOnSetting => {
    const { path, from, to } = difference;
    const [name, byDefault] = [nameOf(addOn, addOn.workload, path), valueAtPath(usual, path)];
    // Our own patch only records an earlier state of the cluster. What has left the cluster since must not come back.
    const isOperators = !isSameValue(valueAtPath(byOperator, path), byDefault);
    const isPending = isOperators && isSameValue(to, byDefault);
    return {
      name,
      kind: isSameValue(from, byDefault) ? 'edit' : isPending ? 'pending' : 'conflict',
      isOperators,
      now: shown(name, to),
      after: shown(name, from),
      // kubeadm copies its own proxy variables to kube-proxy.
      isMinor: isAboutObject(difference) || (addOn.name === 'kube-proxy' && /^env\[\w+_proxy\]$/i.test(name)),
      difference,
      whyLost: whyUnpatchable(addOn, name, image, next),
    };
  });
  const isInEffect = ({ path, to }: ObjectDifference): boolean => isSameValue(valueAtPath(actual, path), to);
  return {
    ...drift,
    releases: [writer, next],
    settings: [
      ...settings,
      ...newerTagIn(addOn, image, next),
      ...otherSettingsOf(addOn, objects, inputs, running),
    ],
    patched: differencesOf(usual, generated)
      .filter(isInEffect)
      .map(({ path }) => nameOf(addOn, addOn.workload, path)),
  };
}

/** The last control plane to be upgraded writes the add-ons, and an upgrade may skip them. So any release may have. */
function likeliestWriter({ addOn, inputs, releases: [running] }: AddOnDrift, actual: JsonObject): number {
  const distanceOf = (release: number): number =>
    differencesOf(workloadFrom(addOn, inputs, release), actual).length;
  const older = range(running - 1, KNOWN_RELEASES.first - 1, -1);
  return distanceOf(running) === 0 ? running : minBy([running, running + 1, ...older], distanceOf);
}

/** kubeadm's own tag differs between its patch releases, so only a later line of CoreDNS counts as an edit. */
function newerTagIn(addOn: AddOn, image: string, release: number): AddOnSetting[] {
  const [tag = '', own = Infinity] = [tagIn(image), addOn === COREDNS ? COREDNS_LINES[release] : undefined];
  const whyLost = `kubeadm 1.${release} fails on a CoreDNS that is newer than its own`;
  const isNewer = Number(/^v?1\.(\d+)\./.exec(tag)?.[1]) > own;
  return isNewer ? [{ name: 'image tag', kind: 'edit', now: tag, after: `v1.${own}`, whyLost }] : [];
}

function whyUnpatchable(
  { name: program, subject, section, patchedSince }: AddOn,
  name: string,
  image: string,
  release: number,
): string | undefined {
  if (name === 'image')
    return `a patch would hold ${subject} at this version; set ${section === 'dns' ? 'dns.' : ''}imageRepository instead`;
  if (/^(command|args)$/.test(name) && !new RegExp(`/${program}[:@][^/]*$`).test(image))
    return 'it goes with an image of your own, which kubeadm replaces';
  return release < patchedSince ? `kubeadm patches ${subject} only from 1.${patchedSince}` : undefined;
}
