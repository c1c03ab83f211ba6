import { TestEnvironment } from 'jest-environment-node';

/** Prints each guest's console and journal at a failure, before any hook has removed the guest. */
export default class extends TestEnvironment {
  async handleTestEvent({ name }) {
    if (name === 'test_fn_failure' || name === 'hook_failure')
      process.stderr.write(`${await this.global.lastWordsOfAll()}\n`);
  }
}
