// A set's pictures, fetched a few at a time from a tab's `thumbnails` call, and kept.

/** @import { Host } from "../types.js" */

const ASKED_AT_ONCE = 6;

export class Thumbnails {
  #isFetching = false;
  /** @type {Map<number, (src: string) => void>} */
  #wanted = new Map();

  /**
   * @param {Host} host
   * @param {Record<string, string>} byIndex Those that are on hand.
   */
  constructor(host, byIndex = {}, large = false) {
    this.host = host;
    this.byIndex = { ...byIndex };
    this.large = large;
  }

  /**
   * @param {[number, (src: string) => void][]} wanted Each is shown, now or when it comes. Earlier wishes are dropped.
   * @param {number} [next] One to have ready after them.
   */
  show(wanted, next) {
    this.#wanted = new Map(wanted);
    if (next !== undefined && !this.#wanted.has(next)) this.#wanted.set(next, () => {});
    this.#deliver();
  }

  async #deliver() {
    for (const [index, show] of this.#wanted) {
      if (index in this.byIndex && this.#wanted.delete(index)) show(this.byIndex[index]);
    }
    const indices = [...this.#wanted.keys()].slice(0, this.large ? 1 : ASKED_AT_ONCE);
    if (this.host.isReport || this.#isFetching || !indices.length) return;
    this.#isFetching = true;
    const fetched = await this.host.call("thumbnails", { indices, large: this.large }).catch(() => null);
    this.#isFetching = false;
    if (!fetched || !indices.every((index) => index in fetched)) return; // the page says so if the server is down
    Object.assign(this.byIndex, fetched);
    this.#deliver();
  }
}
