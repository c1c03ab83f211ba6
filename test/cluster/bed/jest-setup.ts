import { destroyAll } from './host';

// A test may have to wait for downloads, or for a disk to be built. Commands and polls have their own deadlines.
jest.setTimeout(30 * 60_000);

// A guest that was left up would keep the next file waiting for the lock.
afterAll(destroyAll);
