// The mistakes in a file, each with its line.
import { isObject, textAt } from '../../../data';
import { attempt, PatcherError } from '../../../errors';
import type { Warning } from '../../../finding';
import type { Field } from '../../../formats/document';
import { child, entriesOf, pathOf, textOf } from '../../../formats/field';
import { locationOf } from '../../../formats/source';
import { entryOf, namesOf } from '../../../kubeadm/accepted';
import { malformedFields } from '../../../kubeadm/accepted/values';
import { componentField, KUBEADM_GROUP } from '../../../kubeadm/api';
import type { KubeadmDocument, Section } from '../../../kubeadm/api';
import { checkClusterConfig } from '../../../kubeadm/cluster-config/validate';
import { KUBELET } from '../../../kubeadm/components';
import type { ControlPlaneName } from '../../../kubeadm/components';
import { extraArgsOf } from '../../../kubeadm/extra-args';
import type { ExtraArg } from '../../../kubeadm/extra-args';
import { factsOf } from '../../../kubeadm/flags';
import { parseVersion } from '../../../kubeadm/version';
import { checkName } from '../../set/check-flags';

/** Gives what `action` throws a place in the file. */
export function at<T>(field: Field, action: () => T): T {
  const result = attempt(action);
  if (!(result instanceof PatcherError)) return result;
  throw new PatcherError(result.code, result.message, result.remedy, locationOf(field));
}

export function mistakeAt(field: Field, message: string, remedy: string): PatcherError {
  return new PatcherError('usage', message, remedy, locationOf(field));
}

export function flagsIn(cluster: Section, name: ControlPlaneName): ExtraArg[] {
  return extraArgsOf(componentField(cluster, name, 'Args'), cluster.api);
}

/** kubeadm sorts a flag's uses, so the later one would not win. */
export function refuseRepeat(name: ControlPlaneName, flag: ExtraArg, earlier: readonly ExtraArg[]): void {
  const isRepeat = earlier.some((each) => each.name === flag.name && each.value !== flag.value);
  if (isRepeat && !factsOf(name, flag.name).repeats && entryOf('flag', name, flag.name))
    throw mistakeAt(flag.entry, `${flag.name} is given twice, and takes one value`, 'Remove one of the two.');
}

/** Gives a note if the file asks for a version that only kubeadm can bring. */
export function checkCluster(given: KubeadmDocument, stored: Section, release: number): string[] {
  const { field, api } = given;
  const fail = (key: string, message: string, remedy: string): PatcherError =>
    mistakeAt(child(field, key), message, remedy);
  const [asked, present] = [given, stored].map((each) => textOf(each.field, 'kubernetesVersion') ?? '');
  const order = compareVersions(asked ?? '', present ?? '');
  if (order < 0)
    throw fail(
      'kubernetesVersion',
      `the file is stale: it is for ${asked ?? ''}, and the cluster has been upgraded to ${present ?? ''}`,
      'Bring the file up to date with the stored configuration, or leave kubernetesVersion out of it.',
    );
  if (api.layout === 'flat' || release > api.releases.last || api.name > stored.api.name)
    throw fail(
      'apiVersion',
      `this cluster's kubeadm does not read ${api.name}`,
      `Write the file as ${KUBEADM_GROUP}/${stored.api.name}. \`kubeadm config migrate\` converts an older one.`,
    );
  checkClusterConfig(given, release);
  if (asked && !parseVersion(asked, 'kubernetesVersion') && !/^(ci\/)?(stable|latest)(-1)?$/.test(asked))
    throw fail('kubernetesVersion', `"${asked}" is not a version`, 'Write it as v1.34.3, or leave it out.');
  return order > 0
    ? [`The version stays ${present ?? ''}. Only \`kubeadm upgrade\` brings ${asked ?? ''}.`]
    : [];
}

/** By the parts that both name, so `stable-1.34` is no other version than v1.34.3. */
function compareVersions(a: string, b: string): number {
  const [first = [], second = []] = [a, b].map((text) =>
    /1\.(\d+)(?:\.(\d+))?/.exec(text)?.slice(1).map(Number),
  );
  return first.map((part, index) => part - (second[index] ?? NaN)).find(Boolean) ?? 0;
}

/** Throws if the kubelet is known to ignore or reject a field. Where that is not known, it gives a warning. */
export function checkKubelet(config: Field, release: number): Warning[] {
  for (const { name, form, field } of malformedFields(config))
    throw new PatcherError('syntax', `${name} takes ${form}`, 'Correct it.', locationOf(field));
  const known = namesOf('kubeletField', KUBELET, release);
  const check = (field: Field): Warning[] => {
    const name = pathOf(field).join('.');
    if (name === 'apiVersion' || name === 'kind') return [];
    if (entryOf('kubeletField', KUBELET, name) || !known.some((each) => each.startsWith(`${name}.`)))
      return at(field, () => checkName('kubeletField', KUBELET, name, release));
    if (isObject(field.value) || field.value === null)
      return entriesOf(field).flatMap(([, each]) => check(each));
    throw new PatcherError('syntax', `${name} takes a map`, 'Correct it.', locationOf(field));
  };
  return [
    ...entriesOf(config).flatMap(([, field]) => check(field)),
    ...entriesOf(config, 'featureGates').flatMap(([gate, field]) =>
      at(field, () => checkName('gate', KUBELET, gate, release, field.value === true)),
    ),
  ];
}

/** kubeadm names no line, but it quotes the value that it rejects. */
export function fieldQuotedIn(complaint: string, field: Field): Field | undefined {
  const { value } = field;
  const members = Array.isArray(value)
    ? value.map((_, index) => child(field, index))
    : entriesOf(field).map(([, member]) => member);
  if (textAt(value) && complaint.includes(`"${textAt(value) ?? ''}"`)) return field;
  return members.map((member) => fieldQuotedIn(complaint, member)).find(Boolean);
}
