// Joining, and following the conversation.
import { Easel } from "./drawing.js";
import { ask, onWake, pause, Refusal } from "./host.js";
import { Outbox } from "./outbox.js";
import { size, View } from "./view.js";

const TEXT_BYTES = 16 << 10;
const DRAFT = `draft ${location.pathname}`;
const isEncrypted = location.protocol === "https:";

/** @param {string} id @returns {any} */
const $ = (id) => document.getElementById(id);

/** @param {string} text Empty when the problem is over. */
function complain(text) {
  Object.assign($("problem"), { textContent: text, hidden: !text });
}

/** @param {() => unknown} action @returns {(event?: Event) => Promise<void>} */
const reporting = (action) => async (event) => {
  event?.preventDefault();
  complain("");
  try {
    await action();
  } catch (error) {
    complain(error.name === "QuotaExceededError" ? "Too much is waiting to be sent. Try again when that has left." : error.message);
  }
};

const easel = new Easel();
const draw = reporting(() => easel.open());
const chooseFile = () => $("files").click();
const view = new View(draw);
const outbox = new Outbox((entry) => view.showPending(entry, outbox, chooseFile));
/** The latest news; undefined before the first. */
let news;
let unread = 0;

function showTitle() {
  if (!document.hidden) unread = 0;
  document.title = `${unread ? `(${unread}) ` : ""}${$("title").textContent} · Earshot`;
}

/** @param {string} standing @param {string} [ending] */
function showStanding(standing, ending) {
  const isOver = standing === "ended" || standing === "declined";
  const shown = { join: standing === "new", waiting: standing === "waiting", composer: standing === "admitted", leave: standing === "admitted", ended: isOver };
  for (const [id, isShown] of Object.entries(shown)) $(id).hidden = !isShown;
  if (standing === "admitted") $("scroller").hidden = false;
  if (isOver) {
    const unsent = [...outbox.entries.values()].filter((entry) => !entry.isStored).length;
    $("ending").textContent = ending ?? (standing === "declined" ? "You were not let in" : "This chat has ended");
    $("ending-detail").textContent = unsent ? "What has no ✓ was not sent." : "";
    $("status").textContent = "Ended";
  }
  // On a phone, the focus in a field would raise the keyboard over the conversation.
  const hasKeyboard = !matchMedia("(pointer: coarse)").matches;
  $({ new: "name", waiting: "waiting-for", admitted: hasKeyboard ? "text" : "scroller" }[standing] ?? "ending").focus();
}

/** @param {any} latest */
function apply(latest) {
  const [before, place] = [news?.standing, latest.room ? `+${latest.room}` : latest.host];
  news = latest;
  $("title").textContent = place;
  const status = latest.standing === "admitted" ? `You are ${latest.host}'s guest` : "Nearby chat";
  // A screen reader would say it again each time that it is set.
  if ($("status").textContent !== status) $("status").textContent = status;
  $("welcome").textContent = latest.room ? `Join ${place}, as ${latest.host}'s guest` : `Chat with ${place}`;
  $("waiting-for").textContent = `Waiting for ${latest.host} to let you in`;
  $("code").textContent = latest.code ?? "";
  if (latest.standing !== before) {
    showStanding(latest.standing);
    if (latest.standing === "admitted") outbox.resume();
  }
  for (const entry of latest.entries) {
    if (view.show(entry, latest) && !entry.ownID) unread++;
    if (entry.ownID) outbox.remove(entry.ownID.slice(latest.idPrefix.length));
    if (entry.card && entry.card.state.drawer?.startsWith(latest.idPrefix)) easel.update(latest.drawing);
  }
  showTitle();
}

async function follow() {
  let [control, isCutOff] = [new AbortController(), false];
  onWake(() => {
    control.abort();
    showTitle();
  });
  while (news?.standing !== "ended" && news?.standing !== "declined") {
    control = new AbortController();
    // Without a standing the host answers at once, which is how we learn that it is back.
    const query = new URLSearchParams({ ...news?.cursor, ...(news && !isCutOff && { standing: news.standing }) });
    try {
      apply(await ask(`news?${query}`, { signal: control.signal, patience: isCutOff ? 10000 : 28000 }));
      if (isCutOff) view.reloadImages();
      isCutOff = false;
    } catch (error) {
      if (error instanceof Refusal && !error.isPassing) return showStanding("ended", error.message);
      isCutOff = true;
      if (control.signal.aborted) continue;
      // It goes on trying, since this phone's clock may be wrong, or the link may have been made longer.
      const silence = Date.now() > news?.expires ? "The link has expired" : "Out of reach. Messages wait here.";
      $("status").textContent = error instanceof Refusal ? "Catching up…" : silence;
      await pause(1000);
    }
  }
}

function fitText() {
  $("text").style.height = "auto";
  $("text").style.height = `${$("text").scrollHeight + 2}px`;
}

/** @param {Iterable<File>} files */
function sendFiles(files) {
  for (const file of files) outbox.addFile(file);
  view.scrollToEnd();
}

/** @param {Event} event @param {DataTransfer} carried */
function takeFiles(event, { files }) {
  if (files.length && news?.standing === "admitted") reporting(() => sendFiles(files))(event);
}

$("plain").hidden = isEncrypted;
$("secrecy").textContent = isEncrypted
  ? "It is encrypted. To be sure of who is at the other end, compare the certificate's fingerprint with the one that the host sees."
  : "It is not encrypted, so others on this network can read along. The host can open an encrypted link instead.";
$("join").onsubmit = reporting(async () => {
  await ask("knock", { body: $("name").value });
});
$("composer").onsubmit = reporting(() => {
  const text = $("text").value;
  if (!text.trim()) return;
  if (new Blob([text]).size > TEXT_BYTES) throw new Error("That is too long for one message. Send it in parts, or as a file.");
  outbox.addText(text);
  $("text").value = "";
  sessionStorage.removeItem(DRAFT);
  $("text").focus();
  fitText();
  view.scrollToEnd();
});
$("text").value = sessionStorage.getItem(DRAFT) ?? "";
$("text").oninput = () => {
  sessionStorage.setItem(DRAFT, $("text").value);
  fitText();
};
$("text").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("send").click();
};
$("attach").onclick = chooseFile;
$("files").onchange = reporting(() => {
  sendFiles([...$("files").files]);
  $("files").value = "";
});
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => takeFiles(event, event.dataTransfer);
document.onpaste = (event) => takeFiles(event, event.clipboardData);
$("again").onclick = reporting(async () => {
  const answer = await fetch("?again=1").catch(() => undefined);
  if (!answer?.ok) throw new Error("This link has ended. Ask for a new one.");
  outbox.clear();
  location.reload();
});
$("draw").onclick = draw;
$("leave").onclick = reporting(async () => {
  if (!confirm("Leave? If you come back, you will not see what has been said.")) return;
  $("about").close();
  await ask("leave", { body: "" });
});
$("show-about").onclick = async () => {
  $("about").showModal();
  const program = await ask("program").catch(() => undefined);
  [$("program").hidden, $("no-program").hidden] = [!program, Boolean(program)];
  if (!program) return;
  Object.assign($("program-link"), { href: `program/${program.name}`, textContent: `${program.name} (${size(program.size)})` });
  $("program-command").textContent = `sh ${program.name}`;
  $("checksum").textContent = program.sha256;
};
follow();
