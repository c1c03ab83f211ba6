import '../../cluster/bed/jest-setup';
import { lastWordsOfAll } from './guest';

// For jest-environment.mjs, which lives outside the tests' modules.
Object.assign(globalThis, { lastWordsOfAll });
