// What has yet to run: the pods of a plan, those that are down or stale, and the next release's.
import { isSameData, textAt } from '../../data';
import { unlessFailed } from '../../errors';
import { child } from '../../formats/field';
import { qualifiedImage, tagOf } from '../../host/containers/image';
import { knowledgeOf } from '../../kubeadm/accepted';
import { CONTROL_PLANE, ETCD } from '../../kubeadm/components';
import type { ControlPlaneName } from '../../kubeadm/components';
import { generateFlags, podNamesIn } from '../../kubeadm/generate';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import { documentOf, imageOf } from '../../node/component';
import type { Component } from '../../node/component';
import { generate } from '../../node/generate';
import type { Snapshot } from '../../node/snapshot';
import type { Candidate, Rehearsals } from './index';
import { presentIn, standingOf } from './standing';

export function plannedPods(before: Snapshot, after: Snapshot): Candidate[] {
  return CONTROL_PLANE.flatMap((name): Candidate[] => {
    const [old, component] = [presentIn(before, name), presentIn(after, name)];
    const isChanged = component && !isSameData(old && documentOf(old).value, documentOf(component).value);
    return isChanged ? [{ name, component, role: 'planned' }] : [];
  });
}

/** The others have proved themselves, which `rehearsals` is told. */
export async function unprovedPods(now: Snapshot, rehearsals: Rehearsals): Promise<Candidate[]> {
  const found = await Promise.all(
    CONTROL_PLANE.map(async (name): Promise<Candidate[]> => {
      const component = presentIn(now, name);
      if (!component) return [];
      if ((await standingOf(component, name, now)) !== 'proved')
        return [{ name, component, role: 'present' }];
      rehearsals.noteStarted(component);
      return [];
    }),
  );
  return found.flat();
}

/** Those of this node's pods that kubeadm will write from `inputs`. `images` are the node's, if they are known. */
export function nextPods(
  now: Snapshot,
  inputs: KubeadmInputs,
  images: readonly string[] | undefined,
): Candidate[] {
  return podNamesIn(inputs.cluster).flatMap((name): Candidate[] => {
    const present = presentIn(now, name);
    const component =
      present && unlessFailed(() => generate(name, withImageAmong(images ?? [], name, inputs)));
    if (!component || isSameProgram(present, component)) return [];
    const isRun = knowledgeOf('kube-apiserver', inputs.kubeadm.releases.last) === 'run';
    const guessed = isRun ? [] : generateFlags(name, inputs).filter(({ isBuiltIn }) => isBuiltIn);
    const isImageMissing = images?.includes(qualifiedImage(imageOf(component))) === false;
    return [{ name, component, role: 'next', guessed, isImageMissing }];
  });
}

/** As etcd often is, from one release to the next. */
function isSameProgram(a: Component, b: Component): boolean {
  const partsOf = ({ field, mounts }: Component): string =>
    JSON.stringify([
      ...['image', 'command', 'args', 'env'].map((key) => child(field, key).value),
      mounts.map(({ hostPath, mountPath }) => [hostPath, mountPath]),
    ]);
  return partsOf(a) === partsOf(b);
}

/**
 * kubeadm's tag for etcd differs between its patch releases, and `--kubernetes-version 1.35` names no patch release.
 * In those cases, the newest image of that minor release stands for it.
 */
function withImageAmong(
  images: readonly string[],
  name: ControlPlaneName,
  inputs: KubeadmInputs,
): KubeadmInputs {
  const isExact =
    name === ETCD
      ? Boolean(textAt(inputs.cluster.field.value, 'etcd', 'local', 'imageTag'))
      : /\d\.\d+\.\d/.test(inputs.kubeadm.version ?? '');
  if (isExact) return inputs;
  const minorOf = (image: string): string => image.replace(/:v?(\d+\.\d+)[^/]*$/, ':$1');
  const wanted = minorOf(qualifiedImage(imageOf(generate(name, inputs))));
  const newest = images
    .filter((image) => minorOf(image) === wanted)
    .sort(new Intl.Collator('en', { numeric: true }).compare)
    .at(-1);
  if (newest === undefined) return inputs;
  return name === ETCD
    ? { ...inputs, facts: { ...inputs.facts, etcdTag: tagOf(newest) } }
    : { ...inputs, kubeadm: { ...inputs.kubeadm, version: tagOf(newest) } };
}
