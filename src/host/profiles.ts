// The layouts that --os assumes, as data for the same probe that reads a real host.
import { posix } from 'node:path';
import { PatcherError } from '../errors';
import type { Entry, FileSystem } from './files';
import type { Host } from './host';

interface Profile {
  /** Each mount point's filesystem type, then its options. */
  mounts: Record<string, string>;
  links?: Record<string, string>;
  directories?: string[];
}

const FLEX_VOLUME = 'kubernetes/kubelet-plugins/volume/exec';
const each = (points: string[], mount: string): Record<string, string> =>
  Object.fromEntries(points.map((point) => [point, mount]));

const ostree: Profile = {
  mounts: { '/': 'overlay ro', '/etc': 'xfs rw', '/var': 'xfs rw' },
  links: { '/opt': 'var/opt', '/home': 'var/home', '/srv': 'var/srv', '/usr/local': '../var/usrlocal' },
  directories: ['/var/opt', '/var/home', '/var/srv', '/var/usrlocal'],
};

const microos: Profile = {
  mounts: { '/': 'btrfs ro', ...each(['/etc', '/var', '/opt', '/usr/local', '/srv', '/home'], 'btrfs rw') },
};

const profiles: Record<string, Profile> = {
  bootc: { mounts: ostree.mounts, links: { '/home': 'var/home' }, directories: ['/var/home'] },
  coreos: { mounts: { '/': 'ext4 rw', '/usr': 'ext4 ro' } },
  cos: {
    mounts: {
      '/': 'ext2 ro',
      '/etc': 'tmpfs rw',
      ...each(['/home', '/var'], 'ext4 rw noexec'),
      // Kubernetes' provisioning remounts these two.
      ...each(['/home/kubernetes/bin', '/home/kubernetes/flexvolume'], 'ext4 rw'),
    },
  },
  'fedora-coreos': ostree,
  flatcar: {
    mounts: { '/': 'ext4 rw', '/usr': 'overlay ro' },
    links: { [`/usr/libexec/${FLEX_VOLUME}`]: `/var/${FLEX_VOLUME}` },
    directories: [`/var/${FLEX_VOLUME}`],
  },
  kairos: {
    mounts: {
      '/': 'ext2 ro',
      ...each(['/etc', '/var', '/srv'], 'tmpfs rw'),
      ...each(['/usr/libexec', '/usr/local', '/opt', '/var/lib/kubelet'], 'ext4 rw'),
      ...each(['/etc/kubernetes', '/etc/cni', '/etc/systemd', '/etc/sysconfig', '/etc/ssl/certs'], 'ext4 rw'),
    },
  },
  kubic: microos,
  microos,
  rhcos: ostree,
  'sle-micro': microos,
};

export const profileNames = Object.keys(profiles);

export function profileHost(name: string): Host {
  const profile = Object.hasOwn(profiles, name) ? profiles[name] : undefined;
  if (profile) return hostFrom(profile);
  throw new PatcherError('usage', `--os does not know "${name}"`, `Use one of: ${profileNames.join(', ')}.`);
}

/** A host on which every path works, for when the operator has named the values. */
export function writableHost(): Host {
  return hostFrom({ mounts: { '/': 'ext4 rw' } });
}

function hostFrom(profile: Profile): Host {
  const mounts = Object.entries(profile.mounts).map(([point, description], index) => {
    const [type = '', ...options] = description.split(' ');
    return {
      id: String(index),
      parent: String(index),
      device: String(index),
      root: '/',
      point,
      type,
      options,
    };
  });
  return {
    kind: 'profile',
    root: '/',
    files: filesFrom(profile),
    mounts: () => mounts,
    hasKnownMounts: true,
  };
}

function filesFrom({ mounts, links = {}, directories = [] }: Profile): FileSystem {
  const directory: Entry = { kind: 'directory', mode: 0o755, uid: 0 };
  const entries = new Map<string, Entry>();
  for (const path of [...Object.keys(mounts), ...directories, ...Object.keys(links)]) {
    for (let ancestor = path; !entries.has(ancestor); ancestor = posix.dirname(ancestor)) {
      entries.set(ancestor, directory);
    }
  }
  for (const [path, target] of Object.entries(links))
    entries.set(path, { ...directory, kind: 'link', target });
  return {
    entry: (path) => entries.get(path),
    list: () => [],
    read: () => Buffer.alloc(0),
    isImmutable: () => false,
  };
}
