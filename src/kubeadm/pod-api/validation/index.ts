// Why a kubelet would refuse a pod. Where releases differ, the most lenient one decides.
import { valueAt } from '../../../data';
import type { Field } from '../../../formats/document';
import { child, entriesOf, itemsOf, textOf } from '../../../formats/field';
import { checkContainer, checkSecurityContext } from './container';
import { decodingErrors } from './decoding';
import { quoted } from './error';
import type { Reject, ValidationError } from './error';
import { checkPorts } from './ports';
import { checkProbes } from './probes';
import {
  checkEnum,
  checkName,
  checkRange,
  checkUnique,
  DNS_LABEL,
  DNS_SUBDOMAIN,
  LABEL_KEY,
  LABEL_VALUE,
  LARGEST_INT32,
  requireText,
} from './values';
import { checkVolumes } from './volumes';

export function validatePod(root: Field): ValidationError[] {
  const errors = decodingErrors(root);
  // The kubelet stops here too, and a value of the wrong type would be reported again as missing.
  if (errors.some(({ kind }) => kind === 'undecodable')) return errors;
  checkPod(root, (field, message, remedy) => errors.push({ kind: 'invalid', field, message, remedy }));
  return errors;
}

function checkPod(root: Field, reject: Reject): void {
  const spec = child(root, 'spec');
  checkMetadata(child(root, 'metadata'), reject);
  checkContainers(spec, reject);
  checkSettings(spec, reject);
  for (const toleration of itemsOf(spec, 'tolerations')) checkToleration(toleration, reject);
}

function checkMetadata(metadata: Field, reject: Reject): void {
  const name = requireText(metadata, 'name', reject);
  // The kubelet appends the node's name before it validates.
  if (name !== undefined && !DNS_SUBDOMAIN.pattern.test(`${name}-n`)) {
    reject(child(metadata, 'name'), `${quoted(name)} is not a valid pod name`, DNS_SUBDOMAIN.remedy);
  }
  checkName(child(metadata, 'namespace'), 'namespace', DNS_LABEL, reject);
  checkLabels(child(metadata, 'labels'), reject);
  for (const [key, field] of entriesOf(metadata, 'annotations')) {
    if (LABEL_KEY.pattern.test(key.toLowerCase())) continue;
    reject(field, `${quoted(key)} is not a valid annotation key`, LABEL_KEY.remedy);
  }
}

function checkLabels(labels: Field, reject: Reject): void {
  for (const [key, field] of entriesOf(labels)) {
    if (!LABEL_KEY.pattern.test(key))
      reject(field, `${quoted(key)} is not a valid label key`, LABEL_KEY.remedy);
    checkName(field, 'label value', LABEL_VALUE, reject);
  }
}

function checkContainers(spec: Field, reject: Reject): void {
  const [regular, init] = [itemsOf(spec, 'containers'), itemsOf(spec, 'initContainers')];
  const all = [...regular, ...init];
  if (regular.length === 0) {
    reject(child(spec, 'containers'), 'the pod has no containers', 'List them under spec.containers.');
  }
  for (const field of itemsOf(spec, 'ephemeralContainers').slice(0, 1)) {
    reject(field, 'a new pod cannot have ephemeral containers', 'Remove ephemeralContainers.');
  }
  const names = new Set<string>();
  for (const container of all) {
    checkContainer(container, reject);
    checkUnique(child(container, 'name'), 'container name', names, reject);
    checkProbes(container, reject);
  }
  const isHostNetwork = valueAt(spec.value, ['hostNetwork']) === true;
  checkPorts(regular, isHostNetwork, reject);
  // Each runs alone, and Kubernetes does not hold its hostPort to its containerPort.
  for (const container of init) checkPorts([container], false, reject);
  checkVolumes(spec, all, reject);
}

function checkSettings(spec: Field, reject: Reject): void {
  checkEnum(spec, 'restartPolicy', ['Always', 'OnFailure', 'Never'], reject);
  checkEnum(spec, 'dnsPolicy', ['ClusterFirst', 'ClusterFirstWithHostNet', 'Default', 'None'], reject);
  checkEnum(spec, 'preemptionPolicy', ['PreemptLowerPriority', 'Never'], reject);
  checkRange(spec, 'activeDeadlineSeconds', 1, LARGEST_INT32, reject);
  checkRange(spec, 'priority', -LARGEST_INT32 - 1, LARGEST_INT32, reject);
  checkName(child(spec, 'hostname'), 'hostname', DNS_LABEL, reject);
  checkName(child(spec, 'subdomain'), 'subdomain', DNS_LABEL, reject);
  checkName(child(spec, 'priorityClassName'), 'priority class name', DNS_SUBDOMAIN, reject);
  checkLabels(child(spec, 'nodeSelector'), reject);
  checkSecurityContext(child(spec, 'securityContext'), reject);
  checkRange(child(spec, 'securityContext'), 'fsGroup', 0, LARGEST_INT32, reject);

  const nameservers = itemsOf(spec, 'dnsConfig', 'nameservers');
  if (textOf(spec, 'dnsPolicy') === 'None' && nameservers.length === 0) {
    reject(child(spec, 'dnsPolicy'), 'dnsPolicy None needs a nameserver', 'Set dnsConfig.nameservers.');
  }
  for (const field of nameservers.slice(3, 4)) {
    reject(field, 'the pod has more than 3 nameservers', 'Keep at most 3.');
  }
  for (const alias of itemsOf(spec, 'hostAliases')) {
    requireText(alias, 'ip', reject);
    for (const field of itemsOf(alias, 'hostnames')) checkName(field, 'hostname', DNS_SUBDOMAIN, reject);
  }
}

function checkToleration(toleration: Field, reject: Reject): void {
  checkName(child(toleration, 'key'), 'toleration key', LABEL_KEY, reject);
  checkEnum(toleration, 'effect', ['NoSchedule', 'PreferNoSchedule', 'NoExecute'], reject);
  if (textOf(toleration, 'operator') !== 'Exists') {
    if (textOf(toleration, 'key')) return;
    reject(
      toleration,
      'a toleration without a key needs the operator Exists',
      'Set key, or "operator: Exists".',
    );
  } else if (textOf(toleration, 'value')) {
    reject(child(toleration, 'value'), 'a toleration with the operator Exists has a value', 'Remove value.');
  }
}
