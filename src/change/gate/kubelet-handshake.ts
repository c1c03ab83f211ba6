// Before the API server begins to verify kubelets, each one is asked for its certificate.
import { connect } from 'node:tls';
import { chunk } from 'es-toolkit';
import type { ClusterNode } from '../../cluster/state';
import { causeOf, unlessFailed } from '../../errors';
import { bytesOf } from '../../host/view';
import { API_SERVER } from '../../kubeadm/components';
import { kubeletCaOf } from '../../node/certificates/kubelet-trust';
import { filesReadAnew } from '../../node/files/in-use';
import { containerAmong } from '../../node/pods/pod';
import type { Snapshot } from '../../node/snapshot';
import { flagValuesIn } from '../../settings/read';
import { unverified, UNVERIFIED_KUBELETS } from './outages';
import { refusalFor } from './refusal';
import type { Refusal } from './refusal';

const DEADLINE = 10_000;
const AT_ONCE = 100;
const DEFAULT_ADDRESS_TYPES = ['Hostname', 'InternalDNS', 'InternalIP', 'ExternalDNS', 'ExternalIP'];

export async function kubeletRefusals(before: Snapshot, after: Snapshot): Promise<Refusal[]> {
  const path = kubeletCaOf(after);
  const isReadAnew = filesReadAnew(before, after).some(({ source }) => source === path);
  if (path === undefined || (path === kubeletCaOf(before) && !isReadAnew) || !after.node?.isRunning)
    return [];
  const ca = unlessFailed(() => bytesOf(after.host, path));
  // A file that is missing is for the rules.
  const cause = ca && (await whyUnverified(after, ca));
  return cause ? [refusalFor({ ...UNVERIFIED_KUBELETS, consequence: unverified(cause) })] : [];
}

async function whyUnverified({ cluster, pods }: Snapshot, ca: Buffer): Promise<string | undefined> {
  if (!cluster?.nodes) return 'the nodes cannot be listed, and their certificates may not verify';
  const apiServer = containerAmong(pods, API_SERVER);
  const given = apiServer && flagValuesIn(apiServer, 'kubelet-preferred-address-types');
  const types = given?.flatMap((value) => value.split(',')) ?? DEFAULT_ADDRESS_TYPES;
  for (const nodes of chunk(cluster.nodes, AT_ONCE)) {
    const causes = await Promise.all(nodes.map((node) => whyRefused(node, types, ca)));
    const [first, ...others] = nodes.flatMap(({ name }, index) =>
      causes[index] === undefined ? [] : [`the kubelet of ${name} cannot be verified (${causes[index]})`],
    );
    if (first) return others.length > 0 ? `${first}, nor can ${others.length} more` : first;
  }
  return undefined;
}

/** A handshake at the address that the API server would use. Nothing is sent after it. */
function whyRefused(
  { addresses, kubeletPort: port }: ClusterNode,
  types: readonly string[],
  ca: Buffer,
): Promise<string | undefined> {
  const host = types.map((type) => addresses[type]).find(Boolean);
  if (host === undefined) return Promise.resolve('its Node has no address');
  return new Promise((resolve) => {
    const socket = connect({ host, port, ca, timeout: DEADLINE });
    const end = (cause?: string): void => {
      socket.destroy();
      resolve(cause);
    };
    socket.on('secureConnect', () => {
      end();
    });
    socket.on('timeout', () => {
      end('it does not answer');
    });
    socket.on('error', (error) => {
      end(causeOf(error).replace(/.*alert internal error.*/s, 'it has no certificate yet'));
    });
  });
}
