import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from './command';
import { readTree, temporaryDirectory, writeTree } from './files';
import type { Tree } from './files';

export * from './node-paths';

export const OPT_DIR = '/opt/libexec/kubernetes/kubelet-plugins/volume/exec';
export const VAR_DIR = '/var/lib/kubelet/volumeplugins';
export const STATE_DIR = '/var/lib/kubeadm-patcher';

/** By mount point, parents first: the filesystem's type and the mount's options, as in `'ext4 ro,noexec'`. */
export type Mounts = Record<string, string>;
export const WRITABLE: Mounts = { '/': 'ext4 rw' };

export function mountinfo(mounts: Mounts) {
  const points = Object.keys(mounts);
  return Object.entries(mounts)
    .map(([point, description], index) => {
      const [type, options] = description.split(' ');
      const parent = points.findLastIndex(
        (other, at) => at < index && `${point}/`.startsWith(other.replace(/\/?$/, '/')),
      );
      return `${index + 2} ${parent + 2} 8:${index} / ${point} ${options} - ${type} none rw\n`;
    })
    .join('');
}

/** A copy of fixtures/coreos-node, a 1.34 control plane with an unusable FlexVolume directory, with `files` laid over it. */
export function sampleNode(files: Tree = {}, mounts?: Mounts | string) {
  const directory = temporaryDirectory();
  cpSync(join(CHECKOUT, 'fixtures/coreos-node'), directory, { recursive: true, verbatimSymlinks: true });
  const options = { root: join(directory, 'root'), mountinfo: join(directory, 'mountinfo') };
  writeTree(options.root, files);
  if (mounts) writeFileSync(options.mountinfo, typeof mounts === 'string' ? mounts : mountinfo(mounts));
  return {
    /** Holds the root, and has room for files of the caller's own. */
    directory,
    root: options.root,
    /** For the library. */
    options,
    /** For the command. */
    flags: ['--root', options.root, '--mountinfo', options.mountinfo],
    read: (path: string) => readFileSync(options.root + path, 'utf8'),
    write: (tree: Tree) => writeTree(options.root, tree),
    /** Without the journal. */
    tree: () => readTree(options.root, [STATE_DIR]),
  };
}

/** containerd as the host of such a kubelet has it. Before 1.21, kubeadm left the kubelet with cgroupfs. */
export const runtimeFor = (kubeletConfig?: string): Tree =>
  kubeletConfig?.includes('cgroupDriver: systemd') === false
    ? { '/etc/containerd/config.toml': 'version = 2\n' }
    : {};
