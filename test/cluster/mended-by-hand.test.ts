// /usr is read-only, and someone has already got kubeadm's controller manager to run.
import type { Report } from '../../src';
import { startControlPlane } from './adopt-node';
import { CHECKOUT, OLD_VERSION } from './bed';
import type { Data } from './dry-run';
import { MANIFEST, manifestDirectories, patcher } from './operator';

const DIRECTORY = '/opt/flexvolume';
const FLAG = `--flex-volume-plugin-dir=${DIRECTORY}`;

interface Parts {
  command: string[];
  mount: Data;
  volume: Data;
  /** Takes the entries out of their lists. */
  drop(...entries: Data[]): void;
}

/** With whether the directory is to be kept. */
const WAYS: [string, (parts: Parts) => unknown, boolean][] = [
  ['the hostPath alone', ({ volume }) => (volume.hostPath.path = DIRECTORY), true],
  [
    'the hostPath and its type',
    ({ volume }) => (volume.hostPath = { path: `${DIRECTORY}/`, type: 'Directory' }),
    true,
  ],
  [
    'the hostPath, read-only',
    ({ volume, mount }) => [(volume.hostPath = { path: DIRECTORY }), (mount.readOnly = true)],
    true,
  ],
  [
    'the hostPath and the mountPath',
    ({ volume, mount }) => (volume.hostPath.path = mount.mountPath = DIRECTORY),
    true,
  ],
  [
    'the hostPath and the flag',
    ({ volume, command }) => [(volume.hostPath.path = DIRECTORY), command.push(FLAG)],
    true,
  ],
  [
    'all three',
    ({ volume, mount, command }) => [
      (volume.hostPath.path = mount.mountPath = DIRECTORY),
      command.push(FLAG),
    ],
    true,
  ],
  [
    'all three, under another name and another path in the container',
    ({ volume, mount, command }) => {
      volume.hostPath.path = DIRECTORY;
      volume.name = mount.name = 'drivers';
      mount.mountPath = '/drivers';
      command.push('--flex-volume-plugin-dir', '/drivers');
    },
    true,
  ],
  ['an emptyDir', ({ volume }) => [delete volume.hostPath, (volume.emptyDir = {})], false],
  ['no mount', ({ drop, mount }) => drop(mount), false],
  ['no mount and no volume', ({ drop, mount, volume }) => drop(mount, volume), false],
];

let node: Awaited<ReturnType<typeof startControlPlane>>;

beforeAll(async () => {
  node = await startControlPlane(OLD_VERSION, { usr: 'read-only' });
  await node.api.must(['mkdir', DIRECTORY]);
});
afterEach(() => node.reset());

async function run(command: string) {
  // A sandbox keeps its files in memory, which would rule out every directory.
  const mounts = `--mountinfo=${CHECKOUT}/fixtures/coreos-node/mountinfo`;
  const { status, stdout } = await patcher(node.api, command, mounts, '--output=json');
  return { status, findings: (JSON.parse(stdout) as Report).findings };
}

const mend = (change: (parts: Parts) => unknown) =>
  node.edit(MANIFEST, ({ spec }) => {
    const [{ command, volumeMounts }] = spec.containers;
    const [mount, volume] = [volumeMounts, spec.volumes].map((list) =>
      list.find(({ name }) => name === 'flexvolume-dir'),
    );
    const drop = (...entries: Data[]) => {
      spec.containers[0].volumeMounts = volumeMounts.filter((each) => !entries.includes(each));
      spec.volumes = spec.volumes.filter((each) => !entries.includes(each));
    };
    change({ command, mount, volume, drop });
  });

test.each(WAYS)('mended with %s, it needs one repair and no patch', async (_, change, isKept) => {
  await mend(change);
  const { status, findings } = await run('preflight');
  expect([status, findings.filter(({ rule }) => rule !== 'flex-volume-dir')]).toEqual([3, []]);

  expect(await run('repair')).toMatchObject({ status: 0 });
  expect(await run('preflight')).toMatchObject({ status: 0 });
  expect(await node.patches()).toBe('');

  await node.regenerate();
  const directory = isKept ? DIRECTORY : '/var/lib/kubelet/volumeplugins';
  expect(await manifestDirectories(node.api)).toEqual([directory, directory, directory]);
  expect(await run('preflight')).toEqual({ status: 0, findings: [] });
});

test('a changed hostPath gets one finding, which names it, and the manifest that works is left alone', async () => {
  await mend(({ volume }) => (volume.hostPath.path = DIRECTORY));
  const manifest = await node.api.read(MANIFEST);

  const { findings } = await run('preflight');
  await run('repair');

  expect(findings.filter(({ message }) => message.includes('kube-controller-manager'))).toMatchObject([
    { detail: expect.stringContaining(`The manifest's hostPath, ${DIRECTORY}, will be lost.`) },
  ]);
  expect(await node.api.read(MANIFEST)).toBe(manifest);
  expect(await run('preflight')).toEqual({ status: 0, findings: [] });
});
