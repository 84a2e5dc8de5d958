// Tests that a system cannot run, because it cannot have their host.
import { ensureHost } from './hosts.mjs';

export class Omissions {
  /** @type {string[]} */
  #notes = [];
  /** @type {Map<string, Promise<string>>} */
  #attempts = new Map();

  /**
   * Fetches the hosts, or notes why the tests are left out.
   * @param {string} tests
   * @param {string[]} hosts
   * @returns {Promise<boolean>} whether the tests can run
   */
  async provideFor(tests, hosts) {
    try {
      for (const host of hosts) {
        if (!this.#attempts.has(host)) this.#attempts.set(host, ensureHost(host));
        await this.#attempts.get(host);
      }
      return true;
    } catch (error) {
      this.#notes.push(`Left out ${tests}, because ${error.message}`);
      return false;
    }
  }

  /** Throws in CI, if any test was left out. */
  report() {
    for (const note of this.#notes) console.error(note);
    if (this.#notes.length > 0 && process.env.CI) throw new Error('CI may leave out no test');
  }
}
