// Two ways for the latest request to win.

// Sends one request at a time. Of those asked for meanwhile, only the latest is sent.
/** @template T */
export class LatestRequest {
  /** @type {T | null} */
  pending = null;
  /** @type {Promise<void> | null} */
  #sending = null;

  /** @param {(request: T) => Promise<void>} send */
  constructor(send) {
    this.send = send;
  }

  // Resolves once nothing is left to send.
  /** @param {T} request */
  ask(request) {
    this.pending = request;
    this.#sending ??= this.#sendAll();
    return this.#sending;
  }

  async #sendAll() {
    try {
      while (this.pending !== null) {
        const request = this.pending;
        this.pending = null;
        await this.send(request);
      }
    } finally {
      this.#sending = null;
    }
  }
}

// For requests that are all sent at once, and may be answered in any order.
export class RequestSeries {
  #count = 0;

  // Returns a function that says whether this request is still the latest.
  start() {
    const number = ++this.#count;
    return () => number === this.#count;
  }
}
