import { bootNode, CONFIG, destroyAll, eventually, resumeControlPlane, type Node } from './bed';
import { expectStatus, KUBELET_CONFIG, MANIFEST, manifestDirectories, patcher } from './operator';
import { isReadySinceBoot, kubeletDirectory, storedDirectories } from './operator';

afterEach(destroyAll);

const STATE = '/var/lib/kubeadm-patcher';
const STAGED = /\/\.kubeadm-patcher\.\d+\.\d+$/;

// By default, ext4 forgives a program that renames a file before it has synced it.
const UNFORGIVING = 'sync; mount -o remount,noauto_da_alloc /';
// The worst moment for a cut: every name has reached the disk, and no content that was not synced.
const COMMIT_NAMES = 'touch /var/tmp/commit; sync /var/tmp/commit';

/** Each file's checksum, by its path. */
async function checksums(node: Node, directories: string): Promise<Record<string, string>> {
  const lines = (await node.must(`find ${directories} -type f -exec md5sum {} +`)).trim().split('\n');
  return Object.fromEntries(lines.map((line) => line.split('  ').reverse()));
}

test('after a cut at any of ten moments, each file is wholly old or new, and repair or rollback completes', async () => {
  // No control plane runs, since it would take minutes to come back from each cut.
  const node = await bootNode();
  await node.must(`
    systemctl disable kubelet
    for phase in 'certs all' 'kubeconfig all' 'etcd local' 'control-plane all' kubelet-start; do
      kubeadm init phase $phase --config ${CONFIG.init}
    done
    systemctl stop kubelet; cp ${MANIFEST}{,.bak}`);
  const repair = ['repair', '--config', CONFIG.init, '--node-ip', node.address, '--offline'];
  const files = () => checksums(node, `/etc/{kubernetes,kubeadm,default,systemd/system} ${KUBELET_CONFIG}`);
  const traced = (options: string) =>
    `strace -o /run/trace -e trace=fsync,rename ${options} kubeadm-patcher ${repair.join(' ')}`;

  const before = await files();
  await node.must(traced(''));
  const after = await files();
  expect(Object.keys(before).filter((path) => before[path] !== after[path]).length).toBeGreaterThan(3);
  const calls = (await node.read('/run/trace')).match(/^(fsync|rename)\b/gm) ?? [];
  await expectStatus(node, 0, 'rollback');

  const states = new Set<string>();
  for (let moment = 0; moment < 10; moment++) {
    const index = Math.round((moment * (calls.length - 1)) / 9);
    const nth = calls.slice(0, index + 1).filter((call) => call === calls[index]).length;
    await node.must(`rm -r ${STATE}; ${UNFORGIVING}`);
    const stopped = await node.must(
      `${traced(`-e inject=${calls[index]}:signal=KILL:when=${nth}`)} || echo $?; ${COMMIT_NAMES}`,
    );
    expect(stopped).toBe('137\n');
    await node.cutPower();

    const left = await files();
    for (const path of Object.keys({ ...before, ...left }).filter((each) => !STAGED.test(each)))
      expect([path, left[path]]).toEqual([path, left[path] === before[path] ? before[path] : after[path]]);
    states.add(
      Object.keys(before)
        .filter((path) => left[path] === before[path])
        .join(),
    );

    if (moment % 2 === 0) {
      await expectStatus(node, 0, ...repair);
      expect(await files()).toEqual(after);
    }
    const { status, output } = await patcher(node, 'rollback');
    if (status !== 0) expect(output).toContain('nothing to undo');
    expect(await files()).toEqual(before);
  }
  // Not only "nothing yet" and "everything".
  expect(states.size).toBeGreaterThan(3);
});

test("a running control plane survives a cut during a repair, and one straight after its kubelet's root has moved", async () => {
  const node = await resumeControlPlane();
  const drivers = '/opt/drivers';
  const repair = ['repair', '--flex-volume-dir', drivers];
  await node.must(UNFORGIVING);
  node.start(['kubeadm-patcher', ...repair]);
  await node.must(`until grep -q ${drivers} ${MANIFEST}; do sleep 0.2; done; ${COMMIT_NAMES}`);
  await node.cutPower();

  expect(JSON.parse(await node.read(`${STATE}/journal/000001.json`)).state).toBe('started');
  await eventually(() => isReadySinceBoot(node));
  await expectStatus(node, 0, ...repair);
  expect(await manifestDirectories(node)).toEqual([drivers, drivers, drivers]);
  expect([...(await storedDirectories(node)), await kubeletDirectory(node)]).toEqual([
    drivers,
    drivers,
    drivers,
  ]);

  const move = 'repair --kubelet-root-dir /srv/kubelet';
  await node.must(`systemctl stop kubelet; ${UNFORGIVING}`);
  const data = () => checksums(node, '/var/lib/kubelet/{pki,config.yaml,kubeadm-flags.env}');
  const before = await data();
  await node.must(`kubeadm-patcher ${move}; ${COMMIT_NAMES}`);
  await node.cutPower();

  await eventually(() => isReadySinceBoot(node));
  expect(await node.must('findmnt --noheadings --output=FSROOT /var/lib/kubelet')).toBe('/srv/kubelet\n');
  expect(await data()).toEqual(before);
  expect(await expectStatus(node, 0, ...move.split(' '))).toContain('Nothing was changed.');
  expect(await expectStatus(node, 0, 'preflight')).not.toContain('[WARNING');
});
