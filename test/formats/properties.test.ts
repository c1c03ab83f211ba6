import fc from 'fast-check';
import { properties } from './properties';

test.each(Object.entries(properties))('%s', (_, property) => {
  fc.assert(property, { seed: 1, numRuns: 500 });
});
