// Asks the installed kubeadm what it would write from a configuration. It writes only into a private directory.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isObject } from '../../data';
import type { Json } from '../../data';
import { PatcherError } from '../../errors';
import { ownSource } from '../../host/named-file';
import { inPrivateDirectory } from '../../host/private-directory';
import { runAsync } from '../../host/programs';
import { firstRoot } from '../../host/view';
import { KUBEADM_GROUP } from '../../kubeadm/api';
import { CONTROL_PLANE, KUBELET } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import { hasLocalEtcd } from '../../kubeadm/generate';
import type { ControlPlaneConfig } from '../../node/config';
import { kubeletIn } from '../../node/kubelet';
import { containerIn, readPod } from '../../node/pods/pod';
import type { Snapshot } from '../../node/snapshot';
import { settingsOf } from '../../settings/read';
import type { Settings } from '../../settings/setting';

/** An older kubeadm may write its dry run into /etc/kubernetes. */
export const FIRST_WITH_PRIVATE_DRY_RUN = 29;

export function dryRun(
  kubeadm: string,
  snapshot: Snapshot,
  stored: ControlPlaneConfig,
  components: readonly ComponentName[],
): Promise<Map<ComponentName, Settings> | PatcherError> {
  return inPrivateDirectory(async (directory) => {
    const [config, patches] = [join(directory, 'kubeadm.yaml'), join(directory, 'patches')];
    mkdirSync(patches);
    // One file for each document, numbered to keep their order.
    for (const [index, { target, type, field }] of (snapshot.node?.patches?.all ?? []).entries())
      writeFileSync(
        join(patches, `${target}${String(index).padStart(5, '0')}+${type}.json`),
        JSON.stringify(field.value ?? {}),
      );
    writeFileSync(
      config,
      documentsFor(snapshot, stored, patches)
        .map((document) => JSON.stringify(document))
        .join('\n---\n'),
    );

    const phases = new Set(components.flatMap((name) => phaseOf(name, stored)));
    const results = await Promise.all(
      [...phases].map(async (phase, index) => {
        const output = join(directory, String(index));
        mkdirSync(output);
        const args = ['init', 'phase', ...phase.split(' '), '--dry-run', '--config', config];
        return { ...(await runAsync(kubeadm, args, { KUBEADM_INIT_DRYRUN_DIR: output })), output };
      }),
    );
    const failure = results.find(({ isOk }) => !isOk);
    if (!failure) return new Map(results.flatMap(({ output }) => settingsIn(output)));
    const complaint = failure.complaint.split('\n').findLast((line) => !line.startsWith('To see the stack'));
    return new PatcherError(
      'unsupported',
      `kubeadm's dry run fails: ${complaint ?? ''}`,
      'Correct what it names.',
    );
  });
}

function phaseOf(name: ComponentName, { inputs }: ControlPlaneConfig): string[] {
  if (name === KUBELET) return ['kubelet-start'];
  if (name !== 'etcd') return ['control-plane all'];
  return hasLocalEtcd(inputs.cluster) ? ['etcd local'] : [];
}

function documentsFor(
  { version }: Snapshot,
  { inputs: { cluster, facts }, kubelet }: ControlPlaneConfig,
  patches: string,
): Json[] {
  const init = {
    apiVersion: `${KUBEADM_GROUP}/${cluster.api.name}`,
    kind: 'InitConfiguration',
    // A worker has no address of its own here, and kubeadm would look for a default route.
    localAPIEndpoint: {
      advertiseAddress: facts.address === '0.0.0.0' ? '192.0.2.1' : facts.address,
      bindPort: facts.port,
    },
    nodeRegistration: { name: facts.name, criSocket: 'unix:///run/containerd/containerd.sock' },
    patches: { directory: patches },
  };
  // With an exact version, kubeadm asks no network for one.
  const exact = {
    ...(isObject(cluster.field.value) && cluster.field.value),
    kubernetesVersion: version?.text ?? null,
  };
  return [init, exact, ...(kubelet?.value ? [kubelet.value] : [])];
}

function settingsIn(directory: string): [ComponentName, Settings][] {
  return readdirSync(directory).flatMap((file): [ComponentName, Settings][] => {
    const name =
      file === 'config.yaml' ? KUBELET : CONTROL_PLANE.find((each) => each === basename(file, '.yaml'));
    const root = name && firstRoot(ownSource(file, readFileSync(join(directory, file), 'utf8')));
    const component = root && (name === KUBELET ? kubeletIn(root) : containerIn(readPod(root), name));
    return component ? [[name, settingsOf(component)]] : [];
  });
}
