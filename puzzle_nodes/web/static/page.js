"use strict";

const byId = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
const sentence = (text) => text && `${text[0].toUpperCase()}${text.slice(1)}${text.endsWith(".") ? "" : "."}`;
const LOST = "There is no connection. If the server was started again, open the address that it printed.";

// Shows a line until it is tapped, or until the next action.
function complain(text) {
  Object.assign(byId("trouble"), { textContent: text, hidden: !text, onclick: () => complain("") });
}

// Returns the reply's JSON. A body that is no file is sent as JSON. It waits for ever unless told.
async function call(method, path, body, patienceMs) {
  const json = body !== undefined && !(body instanceof Blob);
  const headers = { "Content-Type": json ? "application/json" : "application/octet-stream" };
  const signal = patienceMs && AbortSignal.timeout(patienceMs);
  const reply = await fetch(path, { method, headers, signal, body: json ? JSON.stringify(body) : body }).catch(() => null);
  if (!reply || reply.status === 403) throw new Error(LOST);
  if (reply.ok) return reply.json();
  const { error } = await reply.json().catch(() => ({ error: `the server answered ${reply.status}` }));
  throw new Error(error);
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
  if (byId("trouble").textContent !== error.message) throw error;
});

async function keepDoing(work, ms) {
  for (;; await sleep(ms)) {
    if (document.hidden) continue;
    try {
      await work();
      if (byId("trouble").textContent === LOST) complain("");
    } catch (error) {
      if (error.message === LOST && byId("trouble").hidden) complain(LOST);
    }
  }
}

// Rebuilds an element only when what it shows has changed, so that a tap is not lost.
function render(target, value, build) {
  const key = JSON.stringify(value);
  if (target.shown !== key) target.replaceChildren(...build(value));
  target.shown = key;
}

function showTab(name) {
  for (const button of byId("tabs").children) button.setAttribute("aria-pressed", button.value === name);
  for (const tab of document.querySelectorAll(".tab")) tab.hidden = tab.id !== `${name}-tab`;
}
