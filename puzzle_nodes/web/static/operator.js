"use strict";

const STATES = { idle: "No job is running", paused: "Paused", complete: "Complete", partial: "Finished in part", stopped: "Stopped" };
const LEAST_LIFT_MM = 6, PATIENCE_MS = 3000;
const local = { state: null, tab: "job", step: 1, moving: false, changes: 0, pick: null, upward: null, best: Infinity, stale: false };
// It lets the server wait until this page has shown the job's end, and outlasts a reload.
const PAGE = history.state ?? `${Math.random()}`;
history.replaceState(PAGE, "");

const inMinutes = (seconds) => (seconds < 90 ? `${Math.ceil(seconds)} s` :
  seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`);

function show(state = local.state) {
  local.state = state;
  const { stage, done, total, left_s: left, message, prompt, pose, nozzles, unfinished, ending } = state;
  const running = state.state === "running", busy = running || state.state === "paused";
  const words = !running ? `${STATES[state.state]}. ${sentence(message)}${unfinished ? " The last job is unfinished." : ""}` :
    prompt ? "Waiting for you." : `${stage}${total > 1 ? `: ${done} of ${total}` : ""}${left ? `, about ${inMinutes(left)} left` : ""}`;
  byId("status").textContent = `${local.stale ? "Last heard: " : ""}${words}${ending ? " The program has ended." : ""}`;
  document.body.classList.toggle("stale", local.stale);
  byId("next").textContent = state.next_piece === null ? "" : `Piece ${state.next_piece} is next.`;
  render(byId("left"), state.left, (pieces) => pieces.map(leftLine));
  Object.assign(byId("progress"), { hidden: !busy || Boolean(prompt), max: total || 1, value: done });
  byId("prompt").hidden = !prompt;
  byId("asked").textContent = prompt?.text ?? "";
  byId("none-left").hidden = !prompt?.mayRunOut;
  // No button ever takes another's place, so a second tap cannot undo the first.
  byId("start").disabled = busy || ending;
  byId("pause").disabled = !running;
  byId("resume").disabled = running || (["complete", "partial"].includes(state.state) && !unfinished);
  byId("skip").disabled = state.next_piece === null;
  byId("home").disabled = busy || ending || local.moving;
  byId("focus-head").disabled = byId("focus-up").disabled = busy || ending;
  for (const button of document.querySelectorAll(".homed")) button.disabled = !pose || local.moving;
  byId("pose").textContent = pose ? pose.map((value, n) => `${"XYZA"[n]} ${value.toFixed(1)}`).join("  ") : "Home it first.";
  render(byId("nozzle"), nozzles, () => Array.from({ length: nozzles }, (_, n) => new Option(`Nozzle ${n + 1}`, n)));
  const valve = state.valves[nozzle()];
  byId("valve-on").setAttribute("aria-pressed", valve === true);
  byId("valve-off").setAttribute("aria-pressed", valve === false);
  byId("valve").textContent = valve === undefined ? "" : `The valve is ${valve ? "on" : "off"}.`;
  if (!pose || local.moving) byId("sealed").textContent = "";
}

function leftLine({ id, why, undo }) {
  const button = element("button", { onclick: handler(() => order("job/unskip", { piece: id })) }, `Undo ${id}`);
  return element("li", { className: "row" }, element("span", {}, `Piece ${id} is left for the hand: ${why}.`), undo && button);
}

function take(state) {
  local.changes += 1;
  show(state);
}

// The server refuses an order that comes long after the time which it carries.
async function order(path, body = {}) {
  const { now } = await act("GET", "state", undefined, PATIENCE_MS);
  take(await act("POST", path, { ...body, now }));
}

async function halt(verb) {
  try {
    take(await act("POST", `job/${verb}`, {}, PATIENCE_MS));
  } catch (error) {
    if (error.message === LOST || !(error instanceof Refusal)) complain(`The ${verb} was not confirmed. Use the machine's own switch.`);
  }
}

async function move(path, body) {
  local.moving = true;
  show();
  try {
    await order(path, body);
  } finally {
    local.moving = false;
    show();
  }
}

async function showViews() {
  await Promise.all(["head", "up", "table"].map(async (name) => {
    const image = byId(name), old = image.src;
    const jpeg = await fetch(`${name}.jpg`).then((reply) => reply.status === 200 && reply.blob()).catch(() => null);
    if (!jpeg) return;
    image.src = URL.createObjectURL(jpeg);
    image.parentNode.hidden = false;
    URL.revokeObjectURL(old);
  }));
}

function setFocus(upward) {
  Object.assign(local, { upward, best: Infinity });
  byId("focus-head").setAttribute("aria-pressed", upward === false);
  byId("focus-up").setAttribute("aria-pressed", upward === true);
  byId("focus").hidden = true;
}

async function showFocus() {
  const { upward } = local;
  if (local.tab !== "setup" || upward === null) return;
  try {
    const { width, picture } = await call("POST", "focus", { upward });
    if (upward !== local.upward) return;
    local.best = Math.min(local.best, width);
    byId("sharpness").textContent = `Edges are ${width.toFixed(1)} pixels wide. The best was ${local.best.toFixed(1)}.`;
    byId("live").src = picture;
    if (!byId("focus").hidden) return;
    await byId("live").decode();
    byId("focus").hidden = false;
    byId("focus").scrollIntoView({ block: "nearest" });
  } catch (error) {
    complain(error.message);
    setFocus(null);
  }
}

const nozzle = () => Number(byId("nozzle").value);
const answer = (noneLeft) => order("answer", { id: local.state.prompt.id, noneLeft });
const actions = {
  start: async () => {
    const setAside = local.state.unfinished;
    const question = setAside ? "The last job is unfinished, and Resume goes on with it. Set it aside, and begin a new one?" : "Begin a new job?";
    if (confirm(`${question} The machine will move by itself.`)) await order("job/start", { setAside });
  },
  resume: async () => (local.state.state === "paused" || confirm("Go on with the last job? The machine will home, and move by itself.")) &&
    order("job/resume"),
  pause: () => halt("pause"),
  stop: () => halt("stop"),
  skip: () => order("job/skip", { piece: local.state.next_piece }),
  done: () => answer(false),
  "none-left": () => answer(true),
  home: () => move("home"),
  "valve-on": () => move("valve", { nozzle: nozzle(), on: true }),
  "valve-off": () => move("valve", { nozzle: nozzle(), on: false }),
  sense: async () => {
    byId("sealed").textContent = (await act("POST", "sensor", { nozzle: nozzle() })).sealed ? "Sealed" : "Open";
  },
  "take-pick": async () => {
    local.pick = local.state.pose[2];
    byId("heights").textContent = `Under job in the configuration:\npick_z_mm: ${local.pick.toFixed(2)}`;
  },
  "take-lift": async () => {
    const lift = local.state.pose[2] - local.pick;
    if (local.pick === null) return complain("Take the height of a piece first.");
    if (lift < LEAST_LIFT_MM - 0.005) return complain(`${lift.toFixed(1)} mm is too low to clear a piece that lies on another.`);
    complain("");
    byId("heights").textContent = `Under job in the configuration:\npick_z_mm: ${local.pick.toFixed(2)}\nlift_mm: ${lift.toFixed(2)}`;
  },
  "focus-head": async () => setFocus(local.upward === false ? null : false),
  "focus-up": async () => setFocus(local.upward === true ? null : true),
};
for (const [id, work] of Object.entries(actions)) byId(id).onclick = handler(work);
byId("nozzle").onchange = () => {
  byId("sealed").textContent = "";
  show();
};

for (const size of [0.1, 1, 10, 50]) {
  const button = element("button", { ariaPressed: size === local.step }, `${size} mm`);
  button.onclick = () => {
    local.step = size;
    for (const each of byId("step-sizes").children) each.setAttribute("aria-pressed", each === button);
  };
  byId("step-sizes").append(button);
}
for (const sign of [1, -1]) {
  for (const axis of "xyza") {
    const jog = () => move("jog", { axis, tenths: sign * Math.round(10 * Math.min(local.step, axis === "z" ? 1 : Infinity)) });
    byId("pad").append(element("button", { className: "homed", onclick: handler(jog) }, axis.toUpperCase() + (sign > 0 ? "+" : "\u2212")));
  }
}
for (const button of byId("tabs").children) button.onclick = () => showTab((local.tab = button.value));
showTab(local.tab);
keepDoing(async () => {
  const before = local.changes;
  try {
    const state = await call("GET", `state?page=${PAGE}`, undefined, PATIENCE_MS);
    local.stale = false;
    if (before === local.changes || state.ending) show(state);
    if (state.ending) await showViews();
    return !state.ending;
  } catch (error) {
    local.stale = true;
    if (local.state) show();
    throw error;
  }
}, 400);
keepDoing(async () => (local.tab === "job" ? showViews().then(() => !local.state?.ending) : undefined), 500);
keepDoing(showFocus, 200);
