// Adds up what .ci/run has recorded. A skipped test counts as failed, and so does a check that never ended.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const CHECKS = ['packages', 'set-up', 'disk', 'start', 'eslint', 'format', 'types', 'cycles', 'current-node'];
const SUITES = ['unit', 'unit-current-node', 'cluster', 'nodes'];

function read(name) {
  const path = join(process.argv[2], name);
  return existsSync(path) ? readFileSync(path, 'utf8').trim() : '';
}

function resultOf(name) {
  const [status, seconds] = read(`${name}.status`).split(' ');
  const { numPassedTests: passed = 0, testResults: files = [] } = JSON.parse(read(`${name}.json`) || '{}');
  const failures = files.flatMap((file) => {
    const tests = file.assertionResults.filter((test) => test.status !== 'passed');
    if (tests.length === 0 && file.status === 'failed') return [`failed: ${file.name}`];
    return tests.map((test) => `${test.status}: ${test.fullName}`);
  });
  if (failures.length === 0) {
    if (status !== '0') failures.push(status ? `exit status ${status}` : 'did not run to its end');
    else if (SUITES.includes(name) && passed === 0) failures.push('ran no test');
  }
  return { name, seconds, passed, failures };
}

const results = [...CHECKS, ...SUITES].map(resultOf);
console.log('\n=== summary');
for (const { name, seconds = '-', passed, failures } of results) {
  const tests = SUITES.includes(name) ? `, ${passed} tests passed` : '';
  console.log(`${failures.length > 0 ? 'FAIL' : 'ok  '} ${name} (${seconds} s${tests})`);
  for (const failure of failures) console.log(`     ${failure}`);
}
const passed = results.reduce((sum, result) => sum + result.passed, 0);
const failed = results.flatMap(({ failures }) => failures).length;
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
