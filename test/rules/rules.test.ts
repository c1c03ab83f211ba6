import { preflight } from '../../src';
import { rules } from '../../src/rules';
import { run } from '../support/command';
import { sampleNode, WRITABLE } from '../support/sample-node';

// The rule tester demands a remedy in every finding of every table.
describe.each(rules)('$name', ({ name, summary, why, fix }) => {
  test('is explained: what it checks, why, and how it is fixed', () => {
    const explanation = run(['explain', name]).stdout.replace(/\s+/g, ' ');
    for (const text of [summary, why, fix]) {
      expect(text).toMatch(/^\S.{20,}\.$/);
      expect(explanation).toContain(text);
    }
  });
});

test('a stock node with a writable /usr has no finding', async () => {
  expect(await preflight(sampleNode({}, WRITABLE).options)).toMatchObject({ exitCode: 0, findings: [] });
});
