import type { FileSystem } from './files';
import type { Mount } from './mounts';

export interface Host {
  /**
   * `live`: this machine, with its services and processes. `image`: a filesystem under --root, where nothing
   * runs. `profile`: a distribution's layout, which lists only the paths that matter.
   */
  kind: 'live' | 'image' | 'profile';
  root: string;
  files: FileSystem;
  mounts(): readonly Mount[];
  /** False for an image that is judged by the caller's mounts, for want of its own. */
  hasKnownMounts: boolean;
}
