import type { Field } from '../../../formats/document';
import { child, itemsOf, textOf } from '../../../formats/field';
import type { Reject } from './error';
import {
  checkEnum,
  checkName,
  checkPortNumber,
  checkRange,
  checkUnique,
  numberOf,
  PORT_NAME,
} from './values';

/** For containers that run at the same time, and so compete for the host's ports. */
export function checkPorts(containers: Field[], isHostNetwork: boolean, reject: Reject): void {
  const taken = new Set<string>();
  for (const container of containers) {
    const names = new Set<string>();
    for (const port of itemsOf(container, 'ports')) {
      checkName(child(port, 'name'), 'port name', PORT_NAME, reject);
      checkUnique(child(port, 'name'), 'port name', names, reject);
      checkPortNumber(port, 'containerPort', reject);
      checkRange(port, 'hostPort', 0, 65535, reject);
      checkEnum(port, 'protocol', ['TCP', 'UDP', 'SCTP'], reject);
      checkHostPort(port, isHostNetwork, taken, reject);
    }
  }
}

function checkHostPort(port: Field, isHostNetwork: boolean, taken: Set<string>, reject: Reject): void {
  const containerPort = numberOf(port, 'containerPort');
  const hostPort = numberOf(port, 'hostPort') || (isHostNetwork ? containerPort : undefined);
  if (!hostPort || !containerPort) return;
  if (isHostNetwork && hostPort !== containerPort) {
    const message = `hostPort ${hostPort} differs from containerPort ${containerPort} on the host network`;
    reject(child(port, 'hostPort'), message, 'Make them equal, or remove hostPort.');
  }
  const address = `${textOf(port, 'protocol') || 'TCP'} ${textOf(port, 'hostIP') ?? ''} ${hostPort}`;
  if (taken.has(address)) reject(port, `the host port ${hostPort} is used twice`, 'Change or remove one.');
  taken.add(address);
}
