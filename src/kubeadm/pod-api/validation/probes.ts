import type { Field } from '../../../formats/document';
import { child, itemsOf, textOf } from '../../../formats/field';
import { labelOf } from './error';
import type { Reject } from './error';
import {
  checkEnum,
  checkName,
  checkOneOf,
  checkPortNumber,
  checkRange,
  isSet,
  LARGEST_INT32,
  numberOf,
  PORT_NAME,
} from './values';

const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'];
const NUMBERS = [
  'initialDelaySeconds',
  'timeoutSeconds',
  'periodSeconds',
  'successThreshold',
  'failureThreshold',
];

/** With the lifecycle hooks, whose handlers are much the same. */
export function checkProbes(container: Field, reject: Reject): void {
  for (const key of PROBES) if (isSet(container, key)) checkProbe(child(container, key), container, reject);
  const lifecycle = child(container, 'lifecycle');
  for (const key of ['postStart', 'preStop']) {
    if (!isSet(lifecycle, key)) continue;
    checkHandler(child(lifecycle, key), ['exec', 'httpGet', 'tcpSocket', 'sleep'], reject);
  }
}

function checkProbe(probe: Field, container: Field, reject: Reject): void {
  if (container.parent?.key === 'initContainers' && textOf(container, 'restartPolicy') !== 'Always') {
    const remedy = 'Remove it, or make the container a sidecar with "restartPolicy: Always".';
    reject(probe, `an init container cannot have a ${labelOf(probe)}`, remedy);
    return;
  }
  checkHandler(probe, ['exec', 'httpGet', 'tcpSocket', 'grpc'], reject);
  if (isSet(probe, 'grpc')) checkPortNumber(child(probe, 'grpc'), 'port', reject);
  for (const key of NUMBERS) checkRange(probe, key, 0, LARGEST_INT32, reject);
  if (probe.key !== 'readinessProbe' && (numberOf(probe, 'successThreshold') ?? 1) > 1) {
    reject(
      child(probe, 'successThreshold'),
      `the successThreshold of a ${labelOf(probe)} must be 1`,
      'Remove it.',
    );
  }
}

function checkHandler(parent: Field, handlers: readonly string[], reject: Reject): void {
  checkOneOf(parent, 'handler', handlers, reject);
  if (isSet(parent, 'exec') && itemsOf(parent, 'exec', 'command').length === 0) {
    reject(child(parent, 'exec', 'command'), 'exec has no command', 'Set command, or check its indentation.');
  }
  for (const key of ['httpGet', 'tcpSocket']) {
    if (!isSet(parent, key)) continue;
    const handler = child(parent, key);
    const port = child(handler, 'port');
    if (port.value === '') reject(port, `${key} has an empty port`, "Write the port's number or its name.");
    else if (typeof port.value === 'string') checkName(port, 'port name', PORT_NAME, reject);
    else checkPortNumber(handler, 'port', reject);
  }
  checkEnum(child(parent, 'httpGet'), 'scheme', ['HTTP', 'HTTPS'], reject);
}
