// Draw and guess. A picture is 128 by 56 dots, kept as braille cells: see docs/chat-protocol.md.
import { ask } from "./host.js";

const [WIDTH, HEIGHT] = [128, 56];
const BITS = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {string} id @returns {any} */
const $ = (id) => document.getElementById(id);
/** @param {number} x @param {number} y @returns {[cell: number, bit: number]} */
const place = (x, y) => [(y >> 2) * (WIDTH / 2) + (x >> 1), BITS[y % 4][x % 2]];

/** The dots, each as `y * WIDTH + x`. @param {string} text @returns {Set<number>} */
export function readPicture(text) {
  const dots = new Set();
  for (let dot = 0; dot < WIDTH * HEIGHT; dot++) {
    const [cell, bit] = place(dot % WIDTH, Math.floor(dot / WIDTH));
    if (parseInt(text.slice(2 * cell, 2 * cell + 2), 16) & bit) dots.add(dot);
  }
  return dots;
}

/** @param {Set<number>} dots @returns {string} */
function writePicture(dots) {
  const cells = new Uint8Array((WIDTH * HEIGHT) / 8);
  for (const dot of dots) {
    const [cell, bit] = place(dot % WIDTH, Math.floor(dot / WIDTH));
    cells[cell] |= bit;
  }
  return [...cells].map((cell) => cell.toString(16).padStart(2, "0")).join("");
}

/** @param {HTMLCanvasElement} canvas @param {Iterable<number>} dots @param {string} colour */
export function paint(canvas, dots, colour = "#15191e") {
  const [context, scale] = [canvas.getContext("2d"), canvas.width / WIDTH];
  context.fillStyle = colour;
  for (const dot of dots) {
    context.beginPath();
    context.arc(((dot % WIDTH) + 0.5) * scale, (Math.floor(dot / WIDTH) + 0.5) * scale, 0.8 * scale, 0, 2 * Math.PI);
    context.fill();
  }
}

/** The dialog in which the guest draws. */
export class Easel {
  #game = { word: "", ink: 0, picture: "" };
  /** What has not been sent, stroke by stroke. @type {number[][]} */ #strokes = [];
  /** @type {Set<number>} */ #dots = new Set();
  #pen = { x: WIDTH / 2, y: HEIGHT / 2, isDown: false, isShown: false };

  constructor() {
    const canvas = $("canvas");
    const follow = (/** @type {PointerEvent} */ event) => {
      const box = canvas.getBoundingClientRect();
      this.#pen.isShown = false;
      this.#move(((event.clientX - box.left) / box.width) * WIDTH, ((event.clientY - box.top) / box.height) * HEIGHT);
    };
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#pen.isDown = false;
      follow(event);
      this.#lower();
    };
    canvas.onpointermove = (event) => event.buttons && event.isPrimary && follow(event);
    canvas.onpointerup = canvas.onpointercancel = () => (this.#pen.isDown = false);
    // Chromium takes a quick stroke for a fling, and would spend the next tap on stopping that.
    canvas.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
    canvas.onkeydown = (event) => {
      if (event.key !== " " && !ARROWS[event.key]) return;
      event.preventDefault();
      this.#pen.isShown = true;
      if (ARROWS[event.key]) this.#move(this.#pen.x + ARROWS[event.key][0], this.#pen.y + ARROWS[event.key][1]);
      else if (this.#pen.isDown) this.#pen.isDown = false;
      else this.#lower();
    };
    $("undo").onclick = () => {
      this.#pen.isDown = false;
      this.#strokes.pop();
      this.#gather();
    };
    $("close-easel").onclick = () => $("easel").close();
    $("give-up").onclick = () => this.#finish("game/end", "");
    $("send-picture").onclick = () => this.#finish("game/picture", writePicture(this.#dots));
  }

  /** Takes up the guest's game, or starts one. */
  async open() {
    this.update(await ask("game/start", { body: "" }));
    $("easel-problem").textContent = "";
    $("easel").showModal();
  }

  /** Wrong guesses bring more ink, and a right one ends the game. @param {{word: string, ink: number, picture: string} | undefined} game */
  update(game) {
    if (game?.word !== this.#game.word) this.#strokes = [];
    this.#game = game ?? { word: "", ink: 0, picture: "" };
    if (!game) return $("easel").close();
    $("word").textContent = `Draw: ${game.word}`;
    this.#gather();
  }

  /** @param {string} path @param {string} body */
  async #finish(path, body) {
    try {
      await ask(path, { body });
      this.#strokes = [];
      $("easel").close();
    } catch (error) {
      $("easel-problem").textContent = error.message;
    }
  }

  #lower() {
    this.#pen.isDown = true;
    this.#strokes.push([]);
    this.#move(this.#pen.x, this.#pen.y);
  }

  /** @param {number} toX @param {number} toY */
  #move(toX, toY) {
    const { x, y, isDown } = this.#pen;
    const end = { x: Math.min(Math.max(Math.floor(toX), 0), WIDTH - 1), y: Math.min(Math.max(Math.floor(toY), 0), HEIGHT - 1) };
    const steps = Math.max(Math.abs(end.x - x), Math.abs(end.y - y), 1);
    for (let step = 0; isDown && step <= steps && this.#dots.size < this.#game.ink; step++) {
      const dot = Math.round(y + ((end.y - y) * step) / steps) * WIDTH + Math.round(x + ((end.x - x) * step) / steps);
      if (!this.#dots.has(dot)) this.#strokes.at(-1)?.push(dot);
      this.#dots.add(dot);
    }
    Object.assign(this.#pen, end);
    this.#show();
  }

  #gather() {
    this.#dots = new Set([...readPicture(this.#game.picture), ...this.#strokes.flat()]);
    this.#show();
  }

  #show() {
    const canvas = $("canvas");
    canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
    paint(canvas, this.#dots);
    if (this.#pen.isShown) paint(canvas, [this.#pen.y * WIDTH + this.#pen.x], "#d32f2f");
    Object.assign($("ink"), { max: this.#game.ink, value: this.#game.ink - this.#dots.size });
    $("undo").disabled = $("send-picture").disabled = this.#strokes.length === 0;
  }
}
