import { destroyAll } from './host';

// A test may have to wait for downloads, or for another run's nodes. Commands and polls have their own deadlines.
jest.setTimeout(30 * 60_000);

// A node that was left up would keep the next file waiting for the lock.
afterAll(destroyAll);
