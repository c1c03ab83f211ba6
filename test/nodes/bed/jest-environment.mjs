import { TestEnvironment } from 'jest-environment-node';

/** Reports each test as it ends: jest waits for the end of the file, which can be half an hour away. */
export default class extends TestEnvironment {
  async handleTestEvent({ name, test, error }) {
    if (name === 'test_fn_success') process.stderr.write(`--- passed: ${test.name}\n`);
    if (name !== 'test_fn_failure' && name !== 'hook_failure') return;
    // No hook has removed the guests yet.
    const lastWords = await this.global.lastWordsOfAll();
    process.stderr.write(`${lastWords}\n--- failed: ${test?.name ?? 'a hook'}\n${error?.stack ?? error}\n`);
  }
}
