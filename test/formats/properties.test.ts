import fc from 'fast-check';
import { readSimple } from '../../src/formats/yaml/read-simple';
import { fastPathInput } from './arbitraries';
import { properties } from './properties';

const RUN = { seed: 1, numRuns: 500 };

test.each(Object.entries(properties))('%s', (_, property) => {
  fc.assert(property, RUN);
});

// A text that the fast path declines is not compared, so its property could hold while testing nothing.
test('the fast path reads most of the inputs of its property, and declines some', () => {
  const share = fc.sample(fastPathInput, RUN).filter((text) => readSimple(text)).length / RUN.numRuns;
  expect(share).toBeGreaterThan(0.6);
  expect(share).toBeLessThan(0.9);
});
