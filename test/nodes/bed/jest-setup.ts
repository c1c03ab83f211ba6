import '../../cluster/bed/jest-setup';
import { lastWordsOfAll } from './guest';

// A test may have to make a snapshot first.
jest.setTimeout(60 * 60_000);

// For jest-environment.mjs, which lives outside the tests' modules.
Object.assign(globalThis, { lastWordsOfAll });
