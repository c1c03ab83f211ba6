// The disk that guests start from. Each writes to an overlay of its own.
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { onMachine, TIED_TO_TESTS } from '../../cluster/bed/job';
import { CHECKOUT } from '../../cluster/bed/paths';
import { requireGuests } from '../../cluster/bed/requirements';
import { kubernetes, OLD_VERSION, VERSION } from '../../cluster/bed/tools';
import { ETCD_TAG } from '../../cluster/bed/kubeadm-config';
import { Guest } from './guest';
import { writeImages } from './images';
import { cachedBy, contentsOf } from './keyed-cache';
import { takeSlot } from './slots';

export type Os = 'debian' | 'ostree';

/** Where a guest has each release's kubeadm, kubectl and kubelet. */
export const RELEASES = '/opt/kubernetes';
const IMAGES = '/var/tmp/images';

const own = (path: string): string => join(CHECKOUT, 'test/nodes/bed', path);

// Installing packages mounts /proc and /dev.
const inNamespaces = (script: string, args: string[], cwd?: string): Promise<string> =>
  onMachine(
    [...TIED_TO_TESTS, 'unshare', '--mount-proc', '--pid', '--kill-child', 'bash', own(script), ...args],
    cwd,
  );

async function writeAddedFiles(directory: string, debian: string, versions: string[]): Promise<void> {
  const added = (path: string): string => join(directory, 'added', path);
  await onMachine(['ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-C', 'bed', '-f', 'key'], directory);
  await onMachine(['install', '-D', '-m', '600', 'key.pub', added('root/.ssh/authorized_keys')], directory);
  await onMachine(['install', '-D', process.execPath, added('opt/bin/node')]);
  for (const version of versions) {
    const programs = ['kubeadm', 'kubectl', 'kubelet'];
    await onMachine(
      ['install', '-Dt', added(join(RELEASES, version)), ...programs],
      await kubernetes(version),
    );
  }
  mkdirSync(added(IMAGES), { recursive: true });
  await writeImages(added(IMAGES), debian, versions);
}

/** What only a running guest can do, and is too slow to repeat at every boot. */
async function finishInGuest(directory: string, os: Os): Promise<void> {
  const guest = new Guest(await takeSlot(), { disk: directory, usr: 'read-only', cpus: 2 });
  try {
    await guest.boot({ from: 'blank.raw' });
    if (os === 'ostree') await guest.must('restorecon -RF /etc /var');
    await guest.must(`for image in ${IMAGES}/*; do ctr images import $image; done; rm -r ${IMAGES}`);
    // Ignition enables units by presets, which systemd applies only on a machine without an id.
    if (os === 'ostree') await guest.must('rm /etc/machine-id');
    await guest.must('systemctl stop containerd; sync');
    await guest.saveDisk(join(directory, 'ready.qcow2'));
  } finally {
    await guest.destroy();
  }
}

/** Gives the directory of `kernel`, `initrd`, `cmdline`, `ready.qcow2` and the ssh `key`. */
export async function diskOf(os: Os): Promise<string> {
  requireGuests();
  const versions = os === 'ostree' ? [VERSION] : [OLD_VERSION, VERSION];
  const install = 'scripts/install-debian.sh';
  const packages = await cachedBy(`packages/${os}`, [contentsOf(own(install))], (directory) =>
    inNamespaces(install, [join(directory, 'root'), os]),
  );
  const debian = join(packages, 'root');
  const sources = ['scripts', 'rootfs', 'images.ts', 'disk.ts'].map((path) => contentsOf(own(path)));
  const inputs = [statSync(debian).mtimeMs, sources, versions, ETCD_TAG, process.version];
  return cachedBy(`disks/${os}`, inputs, async (directory) => {
    await writeAddedFiles(directory, debian, versions);
    await inNamespaces('scripts/make-disk.sh', [debian, os], directory);
    await finishInGuest(directory, os);
  });
}
