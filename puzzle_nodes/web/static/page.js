"use strict";

const byId = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
const sentence = (text) => text && `${text[0].toUpperCase()}${text.slice(1)}${text.endsWith(".") ? "" : "."}`;
const LOST = "There is no connection. If the server was started again, open the address that it printed.";

// Shows a line until it is tapped, or until the next action.
function complain(text) {
  Object.assign(byId("trouble"), { textContent: text, hidden: !text, onclick: () => complain("") });
}

// A request that failed, as opposed to a fault in these scripts.
class Refusal extends Error {}

// Nothing may fail in silence, least of all in a browser that lacks something.
const showFault = (error) => error instanceof Refusal || complain(`This page has failed: ${error?.message ?? error}`);
window.addEventListener("error", ({ error }) => error && showFault(error));
window.addEventListener("unhandledrejection", ({ reason }) => showFault(reason));

// Returns the reply's JSON. A body that is no file is sent as JSON. It waits for ever unless told.
async function call(method, path, body, patienceMs) {
  const json = body !== undefined && !(body instanceof Blob), patience = new AbortController();
  const headers = { "Content-Type": json ? "application/json" : "application/octet-stream" };
  if (patienceMs) setTimeout(() => patience.abort(), patienceMs);
  const request = { method, headers, signal: patience.signal, body: json ? JSON.stringify(body) : body };
  const reply = await fetch(path, request).catch(() => null), content = await reply?.json().catch(() => null);
  if (reply?.ok && content) {
    if (byId("trouble").textContent === LOST) complain("");
    return content;
  }
  if (!reply || reply.ok || reply.status === 403) throw new Refusal(LOST);
  throw new Refusal(content?.error ?? `the server answered ${reply.status}`);
}

// As `call`, for what the user did. It is never repeated, and its failure is shown.
async function act(...request) {
  complain("");
  try {
    return await call(...request);
  } catch (error) {
    complain(error.message);
    throw error;
  }
}

// Wraps a handler whose failure `act` has shown.
const handler = (work) => (event) => work(event).catch((error) => {
  if (!(error instanceof Refusal)) throw error;
});

// Repeats some work while the page is in view, until it returns false.
async function keepDoing(work, ms) {
  for (;; await sleep(ms)) {
    if (document.hidden) continue;
    try {
      if ((await work()) === false) return;
    } catch (error) {
      if (error.message === LOST && byId("trouble").hidden) complain(LOST);
      showFault(error);
    }
  }
}

// Rebuilds an element only when what it shows has changed, so that a tap is not lost.
function render(target, value, build) {
  const key = JSON.stringify(value);
  if (target.shown !== key) target.replaceChildren(...build(value));
  target.shown = key;
}

// Has `target` hold just these children, and never moves one that it has. Safari drops the photo
// that someone is choosing if the input leaves the page meanwhile.
function keepChildren(target, children) {
  for (const child of [...target.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, place) => child.parentNode || target.insertBefore(child, target.children[place] ?? null));
}

function showTab(name) {
  for (const button of byId("tabs").children) button.setAttribute("aria-pressed", button.value === name);
  for (const tab of document.querySelectorAll(".tab")) tab.hidden = tab.id !== `${name}-tab`;
}
