import { valueIn } from '../../../data';
import type { Field } from '../../../formats/document';
import { child, entriesOf, itemsOf, textOf } from '../../../formats/field';
import { nearest } from '../../../words';
import { resourceAmount } from '../quantity';
import { labelOf, quoted } from './error';
import type { Reject } from './error';
import {
  checkEnum,
  checkName,
  checkOneOf,
  checkRange,
  DNS_LABEL,
  isSet,
  LARGEST_INT32,
  requireText,
} from './values';

const ENV_NAME = /^[ -<>-~]+$/;
const ENV_SOURCES = ['fieldRef', 'resourceFieldRef', 'configMapKeyRef', 'secretKeyRef', 'fileKeyRef'];
const POD_FIELDS = [
  ...['metadata.name', 'metadata.namespace', 'metadata.uid', 'spec.nodeName', 'spec.serviceAccountName'],
  ...['status.hostIP', 'status.hostIPs', 'status.podIP', 'status.podIPs'],
];
// `spec.host` is the old name of `spec.nodeName`.
const OTHER_POD_FIELDS = /^(spec\.host|metadata\.(labels|annotations)\['.+'\])$/;
const RESOURCE_NAME = /^(?:cpu|memory|ephemeral-storage)$|^hugepages-|\//;

export function checkContainer(container: Field, reject: Reject): void {
  requireText(container, 'name', reject);
  checkName(child(container, 'name'), 'container name', DNS_LABEL, reject);
  const image = requireText(container, 'image', reject);
  if (image !== undefined && /^[ \t\r\n]|[ \t\r\n]$/.test(image)) {
    reject(child(container, 'image'), 'the image starts or ends with white space', 'Remove the white space.');
  }
  checkEnum(container, 'imagePullPolicy', ['Always', 'IfNotPresent', 'Never'], reject);
  checkEnum(container, 'terminationMessagePolicy', ['File', 'FallbackToLogsOnError'], reject);
  for (const variable of itemsOf(container, 'env')) checkVariable(variable, reject);
  checkResources(child(container, 'resources'), reject);

  const context = child(container, 'securityContext');
  checkSecurityContext(context, reject);
  const escalation = child(context, 'allowPrivilegeEscalation');
  if (escalation.value === false && valueIn(context.value, 'privileged') === true) {
    reject(escalation, 'a privileged container cannot forbid privilege escalation', 'Remove one of the two.');
  }
}

function checkVariable(variable: Field, reject: Reject): void {
  const name = requireText(variable, 'name', reject);
  if (name !== undefined && !ENV_NAME.test(name)) {
    // Not quoted, since the usual mistake is NAME=secret.
    const remedy = 'Use printable ASCII without "=", and put the value under value.';
    reject(child(variable, 'name'), `${labelOf(variable)} has an invalid name`, remedy);
  }
  if (!isSet(variable, 'valueFrom')) return;
  const source = child(variable, 'valueFrom');
  if (textOf(variable, 'value')) {
    reject(source, `${labelOf(variable)} has both value and valueFrom`, 'Keep only one.');
  }
  checkOneOf(source, 'source', ENV_SOURCES, reject);
  if (isSet(source, 'fieldRef')) checkFieldPath(child(source, 'fieldRef'), reject);
}

function checkFieldPath(reference: Field, reject: Reject): void {
  const path = requireText(reference, 'fieldPath', reject);
  if (path === undefined || POD_FIELDS.includes(path) || OTHER_POD_FIELDS.test(path)) return;
  const meant = nearest(path, POD_FIELDS);
  const remedy = meant
    ? `Did you mean ${meant}?`
    : `Use one of ${POD_FIELDS.join(', ')}, or one label or annotation.`;
  reject(child(reference, 'fieldPath'), `a variable cannot take the field ${quoted(path)}`, remedy);
}

function checkResources(resources: Field, reject: Reject): void {
  for (const section of ['requests', 'limits']) {
    for (const [name, field] of entriesOf(resources, section)) {
      const amount = resourceAmount(field.value) ?? 0;
      const limit = child(resources, 'limits', name);
      if (!RESOURCE_NAME.test(name)) {
        const remedy = 'Use cpu, memory, ephemeral-storage, hugepages-SIZE or a name with a domain.';
        reject(field, `${quoted(name)} is not a resource`, remedy);
      } else if (amount < 0) {
        reject(field, `${section}.${name} is negative`, 'Use zero or more.');
      } else if (section === 'requests' && amount > (resourceAmount(limit.value) ?? Infinity)) {
        reject(field, `the ${name} request is above its limit`, 'Lower the request, or raise the limit.');
      }
    }
  }
}

/** The part that a pod and a container have in common. */
export function checkSecurityContext(context: Field, reject: Reject): void {
  checkRange(context, 'runAsUser', 0, LARGEST_INT32, reject);
  checkRange(context, 'runAsGroup', 0, LARGEST_INT32, reject);
  if (!isSet(context, 'seccompProfile')) return;
  const profile = child(context, 'seccompProfile');
  const type = requireText(profile, 'type', reject);
  checkEnum(profile, 'type', ['RuntimeDefault', 'Localhost', 'Unconfined'], reject);
  if (type !== undefined && (type === 'Localhost') !== isSet(profile, 'localhostProfile')) {
    const message = 'the seccomp type Localhost and localhostProfile go together';
    reject(child(profile, 'localhostProfile'), message, 'Set both or neither.');
  }
}
