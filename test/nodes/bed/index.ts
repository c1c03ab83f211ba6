import { eventually as atNativeSpeed } from '../../cluster/bed/eventually';

export { CHECKOUT, CONFIG, destroyAll, OLD_VERSION, PLUGIN_DIR, VERSION } from '../../cluster/bed';
export { BUSYBOX_IMAGE } from './images';
export { bootNode, type Node } from './node';
export { resumeControlPlane, resumeTwoControlPlanes } from './snapshots';

/** Patient, and sparing: each attempt takes processor time from what it waits for. */
export const eventually = <T>(attempt: () => T | Promise<T>, { timeout = 600 } = {}): Promise<T> =>
  atNativeSpeed(attempt, { timeout, interval: 8 });
