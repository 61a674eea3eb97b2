// Typed requests to the server, and whether it can be reached.
import { newId } from "./results.js";

/** @import { Answers, Direct, JobState, Lane, Queued, Reply, Status } from "../protocol.js" */
/** @import { Reachability, Transport } from "../types.js" */

export const UNREACHABLE = {
  up: "The server is too busy to take this now; try again in a moment.",
  down: "The server cannot be reached. The page carries on as soon as it is back.",
  login: "Your login has lapsed. Your settings are kept.",
};

/** The server's own refusal, or the reason why it gave none. */
export class Fault extends Error {
  /**
   * @param {string} message
   * @param {{ expired?: string | null, is_awaited?: boolean, unreachable?: boolean }} details
   */
  constructor(message, { expired = null, is_awaited = false, unreachable = false } = {}) {
    super(message);
    this.expired = expired;
    this.isAwaited = is_awaited;
    this.unreachable = unreachable;
  }
}

export class Server {
  /**
   * @param {Transport} transport
   * @param {() => string} owner
   * @param {(event: "changed" | "back" | "restarted" | "warm") => void} onEvent
   */
  constructor(transport, owner, onEvent) {
    this.transport = transport;
    this.owner = owner;
    this.onEvent = onEvent;
    /** @type {Reachability} */
    this.reachability = "up";
    /** @type {Status | null} */
    this.status = null;
  }

  /**
   * @template {Queued} Request
   * @param {Lane} lane
   * @param {Request} request
   * @param {{ id?: string, onState?(state: JobState): void }} [options]
   * @returns {Promise<Answers[Request["kind"]]>}
   */
  queue(lane, request, { id = newId(), onState } = {}) {
    const envelope = { id, owner: this.owner(), request };
    return this.#answer(() => this.transport.queue(lane, envelope, ({ value }) => onState?.(value)));
  }

  /**
   * @template {Direct} Request
   * @param {Request} request
   * @returns {Promise<Answers[Request["kind"]]>}
   */
  call(request) {
    return this.#answer(() => this.transport.call({ id: newId(), owner: this.owner(), request }));
  }

  /** @type {Transport["upload"]} */
  upload(files, onProgress, signal) {
    return this.#reaching(() => this.transport.upload(files, onProgress, signal));
  }

  /** Ask how the server is, and say what has changed since the last time. */
  async poll() {
    const envelope = { id: newId(), owner: this.owner(), request: /** @type {const} */ ({ kind: "GetStatus" }) };
    const reply = await this.transport.call(envelope).catch(() => null);
    if (!reply?.value) return void (await this.#diagnose());
    const [before, wasAway] = [this.status, this.reachability !== "up"];
    /** @type {Status} */
    const status = reply.value;
    this.status = status;
    this.reachability = "up";
    if (before && before.instance !== status.instance) {
      this.transport.abandon();
      this.onEvent("restarted");
    } else if (wasAway) this.onEvent("back");
    else this.onEvent(before?.warming && !status.warming ? "warm" : "changed");
  }

  /** @param {() => Promise<Reply>} send */
  async #answer(send) {
    const { value, fault } = await this.#reaching(send);
    if (fault) throw new Fault(fault.message, fault);
    return value;
  }

  /**
   * @template Value
   * @param {() => Promise<Value>} send
   */
  async #reaching(send) {
    if (this.reachability !== "up") throw new Fault(UNREACHABLE[this.reachability], { unreachable: true });
    try {
      return await send();
    } catch {
      const found = await this.#diagnose();
      throw new Fault(UNREACHABLE[found], { unreachable: found !== "up" });
    }
  }

  /** Only `poll` declares the server back, so that it also sees a restart. */
  async #diagnose() {
    const found = await this.transport.probe();
    if (found !== "up" && found !== this.reachability) {
      this.reachability = found;
      this.transport.abandon();
      this.onEvent("changed");
    }
    return found;
  }
}
