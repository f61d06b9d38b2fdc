// What the guest has written and the host has yet to store. It outlives a reload, and each entry keeps its ID, so
// sending it again doubles nothing.
import { ask, pause, Refusal } from "./host.js";

/**
 * @typedef {object} Entry
 * @property {string} id
 * @property {number} time
 * @property {string} [text]
 * @property {{name: string, size: number, modified: number}} [file]
 * @property {string} [failure]
 * @property {boolean} [isStored] It stays until the conversation shows it.
 */

const PREFIX = `outbox ${location.pathname} `;
/** A larger file is not copied into the browser's storage, and must be chosen again after a reload. */
const KEPT_BYTES = 128 << 20;

/** @returns {string[]} */
const keptKeys = () => Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));

/** @type {Promise<IDBDatabase>} */
const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open("outbox");
  opening.onupgradeneeded = () => opening.result.createObjectStore("files");
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

/**
 * Gives undefined where the browser keeps no files, as in some private windows.
 * @param {(files: IDBObjectStore) => IDBRequest} use @returns {Promise<any>}
 */
async function withKeptFiles(use) {
  try {
    const request = use((await database).transaction("files", "readwrite").objectStore("files"));
    return await new Promise((resolve) => (request.onsuccess = request.onerror = () => resolve(request.result)));
  } catch {
    return undefined;
  }
}

export class Outbox {
  /** @type {Map<string, Entry>} */ entries = new Map();
  /** Bytes sent of each file under way. @type {Map<string, number>} */ progress = new Map();
  /** @type {Map<string, Blob>} */ #files = new Map();
  /** Files and messages each have a queue, so that a long file holds up no message. */
  #busy = { file: false, text: false };
  /** @type {Map<string, AbortController>} */ #running = new Map();
  #onChange;

  /** @param {(entry: Entry) => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** Takes up what an earlier visit has left. */
  async resume() {
    for (const entry of keptKeys().map((key) => JSON.parse(localStorage[key])).sort((a, b) => a.time - b.time)) {
      this.entries.set(entry.id, entry);
    }
    for (const entry of [...this.entries.values()]) {
      const file = entry.file && (await withKeptFiles((files) => files.get(entry.id)));
      if (file) this.#files.set(entry.id, file);
      this.#onChange(entry);
    }
    this.#send();
  }

  /** Throws if the browser's storage is full. @param {string} text */
  addText(text) {
    this.retry(this.#make({ text }));
  }

  /** One that was interrupted carries on. @param {File} file */
  addFile(file) {
    const facts = { name: file.name, size: file.size, modified: file.lastModified };
    const isSame = (/** @type {Entry} */ entry) => entry.failure && JSON.stringify(entry.file) === JSON.stringify(facts);
    const entry = [...this.entries.values()].find(isSame) ?? this.#make({ file: facts });
    this.#files.set(entry.id, file);
    if (file.size <= KEPT_BYTES) withKeptFiles((files) => files.put(file, entry.id));
    this.retry(entry);
  }

  /** @param {Entry} entry */
  retry(entry) {
    delete entry.failure;
    this.#keep(entry);
    this.#send();
  }

  /** @param {string} id */
  remove(id) {
    const entry = this.entries.get(id);
    if (!entry) return;
    this.entries.delete(id);
    localStorage.removeItem(PREFIX + id);
    this.#running.get(id)?.abort();
    this.#files.delete(id);
    if (entry.file) withKeptFiles((files) => files.delete(id));
    this.#onChange(entry);
  }

  clear() {
    for (const key of keptKeys()) localStorage.removeItem(key);
    for (const id of [...this.entries.keys()]) this.remove(id);
  }

  /** @param {Entry} entry @returns {boolean} */
  needsChoosingAgain(entry) {
    return Boolean(entry.file) && !this.#files.has(entry.id);
  }

  /** @param {Partial<Entry>} content @returns {Entry} */
  #make(content) {
    const id = [...crypto.getRandomValues(new Uint8Array(8))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
    const time = Math.max(Date.now(), ...[...this.entries.values()].map((entry) => entry.time + 1));
    return { id, time, ...content };
  }

  /** @param {Entry} entry */
  #keep(entry) {
    localStorage.setItem(PREFIX + entry.id, JSON.stringify(entry));
    this.entries.set(entry.id, entry);
    this.#onChange(entry);
  }

  #send() {
    this.#drain("text");
    this.#drain("file");
  }

  /** @param {"text" | "file"} kind */
  async #drain(kind) {
    if (this.#busy[kind]) return;
    this.#busy[kind] = true;
    const next = () => [...this.entries.values()].find((entry) => kind in entry && !entry.failure && !entry.isStored);
    for (let entry; (entry = next()); ) {
      const control = new AbortController();
      this.#running.set(entry.id, control);
      try {
        if (entry.file) await this.#upload(entry, entry.file, control.signal);
        else await ask(`message/${entry.id}`, { body: entry.text });
        entry.isStored = true;
      } catch (error) {
        if (error instanceof Refusal && !error.isPassing) entry.failure = error.message;
        else await pause(1000);
      }
      this.#running.delete(entry.id);
      if (this.entries.has(entry.id)) this.#keep(entry);
    }
    this.#busy[kind] = false;
  }

  /** @param {Entry} entry @param {{name: string, size: number}} facts @param {AbortSignal} signal */
  async #upload(entry, { name, size }, signal) {
    const path = `upload/${entry.id}?${new URLSearchParams({ name, size: String(size) })}`;
    const { offset, isStored } = await ask(path, { body: "", signal });
    if (isStored) return;
    const file = this.#files.get(entry.id);
    // A browser reports a file that has changed or gone as a network error, which would be tried for ever.
    if (!(await file?.slice(0, 1).arrayBuffer().catch(() => undefined))) {
      this.#files.delete(entry.id);
      throw new Refusal(0, "Choose this file again, and it carries on where it stopped.");
    }
    const onProgress = (/** @type {number} */ bytes) => {
      this.progress.set(entry.id, offset + bytes);
      this.#onChange(entry);
    };
    // Chromium sends a whole file faster than a slice of one.
    await ask(`${path}&offset=${offset}`, { body: offset ? file.slice(offset) : file, signal, onProgress });
  }
}
