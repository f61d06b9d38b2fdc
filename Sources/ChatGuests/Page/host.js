// Requests to the host.

/** The host has answered no. Anything else that is thrown means that it could not be reached. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get isPassing() {
    return this.status === 429 || this.status === 503;
  }
}

/**
 * Gives the answer's JSON. It gives up after a silence, since a lost network often reports no error.
 * @param {string} path
 * @param {{body?: string | Blob, signal?: AbortSignal, onProgress?: (bytes: number) => void, patience?: number}} options
 * @returns {Promise<any>}
 */
export function ask(path, { body, signal, onProgress, patience = 10000 } = {}) {
  return new Promise((resolve, reject) => {
    // Unlike fetch, this reports an upload's progress.
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    let timer = setTimeout(abort, patience);
    if (onProgress) {
      request.upload.onprogress = (event) => {
        clearTimeout(timer);
        // The answer comes once all of it is on the host's disk.
        timer = setTimeout(abort, event.loaded < event.total ? patience : 2 * patience + event.total / 20000);
        onProgress(event.loaded);
      };
    }
    request.onloadend = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      if (request.status === 200) resolve(request.responseText);
      else reject(request.status ? new Refusal(request.status, request.responseText) : new Error("The host is out of reach."));
    };
    signal?.addEventListener("abort", abort);
    request.open(body === undefined ? "GET" : "POST", path);
    request.send(body);
    if (signal?.aborted) abort();
  }).then(JSON.parse);
}

/**
 * Calls back when the phone wakes or finds a network, after which old connections are likely to be dead.
 * @param {() => void} callback
 */
export function onWake(callback) {
  addEventListener("online", callback);
  document.addEventListener("visibilitychange", () => document.hidden || callback());
}

/** @param {number} milliseconds @returns {Promise<void>} */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
