// The conversation on the screen. Whatever anybody wrote goes in as text nodes, and never as markup.
import { paint, readPicture } from "./drawing.js";
import { ask, pause } from "./host.js";

/** A larger picture is loaded only when it is asked for. */
const SHOWN_IMAGE_BYTES = 12 << 20;

/**
 * @param {string} tag @param {object} properties @param {...(Node | string | false | undefined)} children
 * @returns {any}
 */
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

/** @param {string} className @param {string | false | undefined} text @returns {HTMLElement | undefined} */
const line = (className, text) => (text ? make("p", { className, dir: "auto" }, text) : undefined);
/** @param {number} time @returns {string} */
const clock = (time) => new Date(time).toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });
/** A sign for the eye, with words for a screen reader. @param {string} sign @param {string} words @returns {Node[]} */
const mark = (sign, words) => [make("span", { ariaHidden: "true" }, ` ${sign}`), make("span", { className: "unseen" }, ` ${words}`)];

/** @param {number} bytes @returns {string} */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 3);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB"][power]}`;
}

/** @param {{key: number, name: string, size: number, obstacle?: string}} file @returns {(Node | false | undefined)[]} */
function fileParts({ key, name, size: bytes, obstacle }) {
  if (obstacle) return [line("text", name), line("aside", `${size(bytes)} · ${obstacle}`)];
  const bar = make("progress", { max: bytes || 1, value: 0, hidden: true, ariaLabel: `Downloading ${name}` });
  const link = make("a", { className: "file", href: `file/${key}`, download: "", dir: "auto" }, name);
  const facts = line("aside", size(bytes));
  // The browser saves the file by itself, so the host is asked how far it has got.
  link.onclick = async () => {
    if (!bar.hidden) return;
    bar.hidden = false;
    if (location.protocol === "http:") facts.textContent = `${size(bytes)} · If the browser warns, choose Keep`;
    for (let stalls = 0, last = -1; last < bytes && stalls < 60; stalls = bar.value > last ? 0 : stalls + 1, last = bar.value) {
      await pause(500);
      bar.value = await ask(`progress/${key}`).catch(() => bar.value);
    }
    bar.hidden = true;
  };
  const isImage = /\.(png|jpe?g|gif|webp)$/i.test(name) && bytes <= SHOWN_IMAGE_BYTES;
  return [isImage && image(`image/${key}`, name), link, bar, facts];
}

/** One that fails is left out until the phone is back on a network. @param {string} src @param {string} alt @returns {HTMLElement} */
function image(src, alt) {
  const element = make("img", { src, alt });
  element.onerror = () => (element.hidden = true);
  element.onload = () => (element.hidden = false);
  return element;
}

/** @param {any} entry @param {string} ownPrefix @param {() => void} draw @returns {(Node | false | undefined)[]} */
function cardParts({ text, card: { kind, state, image: item } }, ownPrefix, draw) {
  if (kind !== "draw" || !state.drawer) {
    const pairs = Object.entries(state).sort().flatMap(([key, value]) => [make("dt", {}, key), make("dd", {}, value)]);
    return [item && image(`card/${item}`, "The card's picture"), line("text", text), make("dl", {}, ...pairs)];
  }
  const canvas = make("canvas", { width: 512, height: 224, role: "img", ariaLabel: "The drawing" });
  paint(canvas, readPicture(state.picture ?? ""));
  const isOwn = state.drawer.startsWith(ownPrefix);
  const wrong = state.wrong ? `, and not ${state.wrong.split("\n").join(", ")}` : "";
  return [
    line("text", text),
    canvas,
    !state.word && line("aside", `${state.letters} letters${wrong}.${isOwn ? "" : " Send one word to guess."}`),
    !state.word && isOwn && make("button", { onclick: draw }, "Draw more"),
  ];
}

export class View {
  #scroller = document.getElementById("scroller");
  #log = document.getElementById("log");
  #pending = document.getElementById("pending");
  /** @type {Map<string, HTMLElement>} */ #shown = new Map();
  /** @type {Map<string, HTMLElement>} */ #waiting = new Map();
  /** @type {WeakMap<Node, number[]>} */ #orders = new WeakMap();
  #followsEnd = true;
  #draw;

  /** @param {() => void} draw Opens the easel. */
  constructor(draw) {
    this.#draw = draw;
    const scroller = this.#scroller;
    let lastTop = 0;
    scroller.onscroll = () => {
      // A picture that loads moves the end away too, but only the reader scrolls up.
      const isAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
      if (isAtEnd || scroller.scrollTop < lastTop) this.#followsEnd = isAtEnd;
      lastTop = scroller.scrollTop;
    };
    const observer = new ResizeObserver(() => this.#followsEnd && this.scrollToEnd());
    for (const element of [scroller, this.#log, this.#pending]) observer.observe(element);
    // What was said before this visit is not read out.
    setTimeout(() => (this.#log.ariaLive = "polite"), 2000);
  }

  scrollToEnd() {
    this.#followsEnd = true;
    this.#scroller.scrollTop = this.#scroller.scrollHeight;
  }

  reloadImages() {
    for (const element of this.#log.querySelectorAll("img")) if (element.hidden) element.src = element.getAttribute("src");
  }

  /** Adds an entry, or replaces the one with its key. @param {any} entry @param {{idPrefix: string, room?: string}} news @returns {boolean} Whether it is new. */
  show(entry, news) {
    const element = entry.from === undefined ? line("notice", entry.text) : this.#bubble(entry, news);
    const earlier = this.#shown.get(entry.key);
    earlier?.remove();
    this.#shown.set(entry.key, element);
    this.#orders.set(element, entry.order);
    const isLater = (/** @type {Node} */ other) => {
      const [item, step] = this.#orders.get(other);
      return (item - entry.order[0] || step - entry.order[1]) > 0;
    };
    let next = null;
    for (let other = this.#log.lastChild; other && isLater(other); other = other.previousSibling) next = other;
    this.#log.insertBefore(element, next);
    return !earlier;
  }

  /** @param {import("./outbox.js").Entry} entry @param {import("./outbox.js").Outbox} outbox @param {() => void} chooseFile */
  showPending(entry, outbox, chooseFile) {
    const [earlier, state] = [this.#waiting.get(entry.id), `${entry.failure} ${entry.isStored}`];
    if (!outbox.entries.has(entry.id)) {
      this.#waiting.delete(entry.id);
      return earlier?.remove();
    }
    if (earlier?.dataset.state !== state) {
      const button = (/** @type {string} */ label, /** @type {() => void} */ onclick) => make("button", { onclick }, label);
      const isMoving = entry.file && !entry.failure && !entry.isStored;
      const element = make(
        "div",
        { className: `bubble own${entry.failure ? " failed" : ""}${entry.file ? " wide" : ""}` },
        line("text", entry.text ?? `${entry.file.name} (${size(entry.file.size)})`),
        isMoving && make("progress", { max: entry.file.size || 1, value: 0, ariaLabel: `Sending ${entry.file.name}` }),
        isMoving && button("Cancel", () => outbox.remove(entry.id)),
        entry.failure && make("p", { className: "aside", role: "alert" }, `Not sent. ${entry.failure}`),
        entry.failure &&
          (outbox.needsChoosingAgain(entry) ? button("Choose it", chooseFile) : button("Try again", () => outbox.retry(entry))),
        entry.failure && button("Remove", () => outbox.remove(entry.id)),
        !entry.failure && make("p", { className: "meta" }, clock(entry.time), ...(entry.isStored ? mark("✓", "stored") : mark("…", "not sent yet"))),
      );
      element.dataset.state = state;
      if (earlier) earlier.replaceWith(element);
      else this.#pending.append(element);
      this.#waiting.set(entry.id, element);
    }
    const bar = this.#waiting.get(entry.id).querySelector("progress");
    if (bar) bar.value = outbox.progress.get(entry.id) ?? 0;
  }

  /** @param {any} entry @param {{idPrefix: string, room?: string}} news @returns {HTMLElement} */
  #bubble(entry, { idPrefix, room }) {
    const isOwn = Boolean(entry.ownID);
    const text = entry.text.startsWith("/me ") ? `* ${isOwn ? "you" : entry.from} ${entry.text.slice(4)}` : entry.text;
    const isNamed = room && !isOwn && entry.card?.kind !== "draw";
    return make(
      "div",
      { className: `bubble${isOwn ? " own" : ""}${entry.card ? " wide" : ""}` },
      line(isNamed ? "from" : "unseen", isOwn ? "You" : entry.from),
      line("quote", entry.quote),
      ...(entry.file ? fileParts(entry.file) : entry.card ? cardParts(entry, idPrefix, this.#draw) : [line("text", text)]),
      line("deleted", entry.isDeleted && "Deleted"),
      line("aside", entry.reactions.join("  ")),
      make("p", { className: "meta" }, entry.isEdited && "edited · ", clock(entry.time), ...(isOwn ? mark("✓", "stored") : [])),
    );
  }
}
