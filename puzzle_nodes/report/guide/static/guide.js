"use strict";

const GUIDE_MARKUP = `
<header><h1 id="summary"></h1><button id="open-todo"></button><button id="open-key">Key</button></header>
<nav><button id="explore">Explore</button><button id="steps">Step by step</button>
<input id="find" inputmode="numeric" placeholder="No." aria-label="Piece number">
<select id="mark" aria-label="Mark as built"><option value="">Mark</option>
<option value="piece">This piece is built</option><option value="earlier">All steps before it are</option>
<option value="border">The border is built</option><option value="island">Its island is built</option>
<option value="not-piece">This piece is not built</option><option value="not-all">Nothing is built</option>
<option value="undo" id="undo-option"></option></select></nav>
<div class="pane" id="map-pane"><canvas id="map" aria-label="The solved puzzle"></canvas></div>
<div class="pane" id="photo-pane"><canvas id="photo" aria-label="A photo of the pieces"></canvas>
<select id="photos" aria-label="Photo"></select></div>
<footer><canvas id="turned" width="144" height="144" aria-label="The piece, turned"></canvas>
<p id="words" aria-live="polite"></p><button id="reveal" class="main">Show me</button>
<button id="undo" hidden>Undo</button><div id="stepper"><button id="back">Back</button><button id="next" class="main">Next</button></div></footer>
<dialog id="todo"><form method="dialog"><button>Close</button></form><div id="loose-ends"></div></dialog>
<dialog id="legend"><form method="dialog"><button>Close</button></form><h2>Key</h2>
<p>Striped shapes are holes. Pieces with an orange rim have no sure place, and those with a green rim go
into a built part. A dashed line is a doubt, and a blue dot marks a piece that may swap with its twin.
Rows and columns count from 1. Step by step, what is not built yet is shaded.</p>
<label class="row"><input type="checkbox" id="nudge"> Only nudge me: name the region first</label></dialog>`;

// Fills `root` with the guide. `pictures` has the addresses of the map and the photos.
// `store` has built(), the pieces in the order that they were marked; mark(ids, built); a `view`
// that outlasts this guide; saveView(); and perhaps answer(one, other, fits).
function mountGuide(root, data, pictures, store) {
  root.innerHTML = GUIDE_MARKUP;
  const $ = (id) => root.querySelector(`#${id}`);
  const { pieces, steps } = data, { view } = store;
  const everyId = pieces.flatMap((piece, id) => (piece ? [id] : []));
  const onSheet = data.photos.map(() => []);
  everyId.forEach((id) => pieces[id].spot && onSheet[pieces[id].spot[0]].push(id));
  const order = steps.map(([id]) => id), stepOf = new Map(order.map((id, step) => [id, step]));
  // `current` is the piece of the step, and `piece` the one that is ringed.
  const state = { current: -1, piece: -1, photo: 0, built: new Set(), nudged: null, explored: false };

  const placeOf = (id) => pieces[id].at, spotOf = (id) => pieces[id].spot.slice(1);
  const nearest = (items, place, at, reach) => {
    const gaps = items.map((item) => distance(place(item), at));
    const best = gaps.reduce((least, gap, n) => (gap < gaps[least] ? n : least), 0);
    return gaps[best] < reach ? items[best] : undefined;
  };
  const probe = document.createElement("canvas").getContext("2d");
  const covers = ({ at, shape }, point) => shape && probe.isPointInPath(trace(new Path2D(), at, shape), ...point);
  const reaches = pieces.map((piece) => (piece?.shape ? 1.5 * Math.max(...piece.shape.map(Math.abs)) : data.size));
  const loose = everyId.filter((id) => !pieces[id].group);
  const groups = everyId.filter((id) => pieces[id].group).sort((a, b) => reaches[a] - reaches[b]);
  const pieceAt = (ids, at) => ids.find((id) => distance(placeOf(id), at) <= reaches[id] && covers(pieces[id], at));
  const mapNinth = (id) => ninthOf(placeOf(id), data.placed);
  const photoNinth = (id) => ninthOf(spotOf(id), [0, 0, ...data.photoSizes[pieces[id].spot[0]]]);

  const map = new Pane($("map"), (pen, px, shown) => {
    if (view.stepping) {
      pen.fillStyle = "#30363ed0";
      pen.beginPath();
      for (const id of order.filter((id) => !state.built.has(id) && id !== state.current)) {
        const { at, shape, group } = pieces[id], side = 1.06 * data.size;
        if (group || !shown(at, reaches[id])) continue;
        if (shape) trace(pen, at, shape);
        else pen.rect(at[0] - side / 2, at[1] - side / 2, side, side);
      }
      pen.fill();
    }
    Object.assign(pen, { strokeStyle: "#ff35d6", lineWidth: 2.5 * px });
    pen.setLineDash([6 * px, 4 * px]);
    pen.beginPath();
    for (const { pieces: [one, other] } of data.doubts) {
      pen.moveTo(...placeOf(one));
      pen.lineTo(...placeOf(other));
    }
    pen.stroke();
    pen.setLineDash([]);
    const piece = pieces[state.piece];
    if (state.nudged === map) return highlight(pen, mapNinth(state.piece).path, px);
    if (piece?.shape && !piece.group && data.size > 24 * px) highlight(pen, trace(new Path2D(), piece.at, piece.shape), px);
    else if (piece && !piece.group) ring(pen, piece.at, 0.6 * data.size, px);
    // The few pieces that go into a built part stand apart, so their numbers never crowd.
    if (!state.nudged && data.size > (groups.length ? 12 : 38) * px) {
      numbers(pen, everyId.filter((id) => !pieces[id].down && shown(placeOf(id))), placeOf, px);
    }
  }, (at) => {
    const inside = pieceAt(loose, at);
    const hole = inside === undefined &&
      (data.holes.find((each) => covers(each, at)) || nearest(data.holes, (each) => each.at, at, data.size / 2));
    const id = inside ?? nearest(loose, placeOf, at, data.size) ?? pieceAt(groups, at);
    if (hole) {
      choose(-1);
      const cell = hole.cell ? ` at row ${hole.cell[0]}, column ${hole.cell[1]}` : "";
      $("words").textContent = `A hole${cell}. No piece surely fits it.`;
    } else if (id !== undefined) pick(id, map);
  });

  const photo = new Pane($("photo"), (pen, px) => {
    const ids = onSheet[state.photo], turned = $("turned").getContext("2d");
    turned.canvas.width += 0;
    if (state.nudged === photo) return highlight(pen, photoNinth(state.piece).path, px);
    if (ids.includes(state.piece)) {
      const [x, y, radius] = spotOf(state.piece), { turn, back } = pieces[state.piece];
      ring(pen, [x, y], 1.05 * radius, px);
      turned.translate(72, 72);
      turned.rotate(-(turn || 0) * Math.PI / 180);
      turned.scale((back ? -70 : 70) / radius, 70 / radius);
      if (!state.nudged) turned.drawImage(photo.image, -x, -y);
    }
    if (spotOf(ids[0])[2] > 22 * px) numbers(pen, ids, spotOf, px);
  }, (at) => {
    const id = nearest(onSheet[state.photo], spotOf, at, Infinity);
    if (distance(spotOf(id), at) < 1.5 * spotOf(id)[2]) pick(id, photo);
  });

  function showPhoto(number) {
    $("photos").value = state.photo = number;
    photo.show(pictures.photos[number]);
  }

  function wordsFor(id) {
    const built = order.filter((each) => state.built.has(each)).length;
    const count = `${built.toLocaleString("en")} of ${order.length.toLocaleString("en")} built.`;
    if (id < 0 && view.stepping) {
      const rest = data.whole ? " The puzzle is complete." : ' "To do" lists what is left.';
      return `Done! Every step is built.${rest}`;
    }
    if (id < 0) return `Tap a piece or a gap on the map, or a piece in a photo.${built ? ` ${count}` : ""}`;
    if (state.nudged === map) return `Piece ${id} goes at the ${mapNinth(id).name} of the ${mapName(data)}.`;
    if (state.nudged) return `Its piece is at the ${photoNinth(id).name} of ${data.photos[state.photo]}.`;
    const step = view.stepping && id === state.current ? `Step ${stepOf.get(id) + 1} of ${order.length}. ` : "";
    return step + pieceInWords(data, id, steps[stepOf.get(id)]?.[1]);
  }

  // Rings a piece in both panes, and brings it into view in those that were not tapped.
  function choose(id, tapped, nudged = null) {
    Object.assign(state, { piece: id, nudged });
    const spot = pieces[id]?.spot;
    if (spot) showPhoto(spot[0]);
    if (spot && tapped !== photo) photo.look(nudged === photo ? null : [spot[1], spot[2], 2 * spot[3]]);
    if (id >= 0 && tapped !== map) map.look(pieces[id].group || nudged === map ? null : [...placeOf(id), data.size]);
    $("find").value = id < 0 || nudged === photo ? "" : id;
    $("words").textContent = wordsFor(id);
    $("reveal").hidden = !nudged;
    $("undo").hidden = true;
    $("photo").hidden = id >= 0 && !spot;
    $("turned").hidden = !spot;
    $("next").textContent = id === state.current || state.current < 0 ? "Next" : "Resume";
    map.redraw();
    photo.redraw();
  }

  function pick(id, tapped) {
    const other = tapped === map ? pieces[id].spot && photo : stepOf.has(id) && map;
    state.explored = true;
    choose(id, tapped, (view.nudge && !view.stepping && !pieces[id].group && other) || null);
  }

  // Returns the first piece that is not built, from a step on and then from the start.
  const unbuiltFrom = (step) => [...order.slice(step), ...order].find((id) => !state.built.has(id)) ?? -1;

  // `trail` has the pieces that Next has marked since the last jump, for Back to take off.
  function goTo(current, trail = []) {
    Object.assign(state, { current, explored: false });
    Object.assign(view, { current, trail: trail.slice(-50) });
    store.saveView();
    showMode();
  }

  function showMode() {
    $("explore").setAttribute("aria-pressed", !view.stepping);
    $("steps").setAttribute("aria-pressed", view.stepping);
    $("stepper").hidden = !view.stepping;
    $("next").disabled = state.current < 0;
    $("back").disabled = state.current === order[0] && !view.trail.length;
    choose(view.stepping ? state.current : state.piece);
  }

  // Follows the store. Each phone keeps its own step, until someone builds that piece.
  function refresh() {
    const before = state.built, built = store.built().filter((id) => stepOf.has(id)), { current } = state;
    if (String(built) === String([...before])) return;
    state.built = new Set(built);
    if (current < 0 || (state.built.has(current) && !before.has(current))) {
      view.current = state.current = unbuiltFrom(stepOf.get(current) ?? 0);
      if (view.stepping) return showMode();
    }
    if (state.piece < 0 && !view.stepping) choose(-1);
    map.redraw();
  }

  function mark(ids, built) {
    store.mark(ids, built);
    refresh();
  }

  function setMode(stepping) {
    view.stepping = stepping && order.length > 0;
    if (stepping && state.explored && stepOf.has(state.piece)) goTo(state.piece);
    else goTo(state.current, view.trail);
  }

  function next() {
    const { current, piece } = state;
    if (current < 0 || piece !== current) return showMode();
    mark([current], true);
    goTo(unbuiltFrom(stepOf.get(current)), [...view.trail, current]);
  }

  function back() {
    const last = view.trail.at(-1);
    if (last === undefined) return goTo(order.at(Math.max(stepOf.get(state.current) ?? order.length, 1) - 1));
    mark([last], false);
    goTo(last, view.trail.slice(0, -1));
  }

  const leftOut = everyId.filter((id) => pieces[id].why && !pieces[id].down);
  const own = (ids) => (stepOf.has(state.piece) ? ids() : null);
  const parts = {
    piece: () => own(() => [state.piece]),
    earlier: () => own(() => order.slice(0, stepOf.get(state.piece))),
    island: () => own(() => order.filter((id) => pieces[id].island === pieces[state.piece].island)),
    border: () => order.filter((id) => pieces[id].border),
    all: () => (confirm("Unmark every piece?") ? [...state.built] : []),
  };
  const markedInWords = ({ ids, built }) => `${built ? "Marked" : "Unmarked"} ${counted(ids.length, "piece")}`;

  // `view.undo` has the pieces that the last choice from the menu changed, and the step before it.
  function offerUndo(undo) {
    view.undo = undo;
    store.saveView();
    Object.assign($("undo-option"), { disabled: !undo, textContent: undo ? `Undo: ${markedInWords(undo).toLowerCase()}` : "Undo" });
  }

  function undo() {
    const { ids, built, current } = view.undo;
    offerUndo(null);
    mark(ids, !built);
    goTo(unbuiltFrom(stepOf.get(current) ?? 0));
  }

  $("undo").onclick = undo;
  $("mark").onchange = ({ target }) => {
    const choice = target.value, built = !choice.startsWith("not-"), { current } = state;
    target.value = "";
    if (choice === "undo") return undo();
    const ids = parts[choice.replace("not-", "")]()?.filter((id) => state.built.has(id) !== built);
    if (ids?.length) {
      mark(ids, built);
      offerUndo({ ids, built, current });
      if (!built) goTo(order.find((id) => ids.includes(id)));
      $("undo").hidden = false;
    }
    if (ids && view.stepping) return;
    $("words").textContent = ids ? `${markedInWords({ ids, built })}.` : "Choose a placed piece first.";
  };
  $("explore").onclick = () => setMode(false);
  $("steps").onclick = () => setMode(true);
  $("back").onclick = back;
  $("next").onclick = next;
  $("reveal").onclick = () => choose(state.piece);
  $("find").onchange = ({ target }) => {
    const text = target.value.trim(), id = /^#?\d+$/.test(text) ? Number(text.replace("#", "")) : -1;
    if (pieces[id]) pick(id);
    else if (text) $("words").textContent = `There is no piece ${text}. The numbers run from ${everyId[0]} to ${everyId.at(-1)}.`;
  };
  $("photos").onchange = ({ target }) => {
    if (state.nudged || $("photo").hidden) choose(-1);
    showPhoto(Number(target.value));
    photo.look(null);
  };
  $("nudge").onchange = ({ target }) => {
    view.nudge = target.checked;
    store.saveView();
  };
  $("open-key").onclick = () => $("legend").showModal();
  $("open-todo").onclick = () => {
    const show = (id) => {
      $("todo").close();
      pick(id);
    };
    $("loose-ends").replaceChildren(...looseEnds(data, leftOut, show, store.answer));
    $("todo").showModal();
  };
  document.onkeydown = ({ key, target }) => {
    if (view.stepping && !root.hidden && !target.matches("input, select")) ({ ArrowLeft: back, ArrowRight: next })[key]?.();
  };

  const tasks = leftOut.length + data.doubts.length + data.notes.length + Number(!data.whole);
  $("summary").textContent = data.summary;
  $("open-todo").textContent = tasks ? `To do (${tasks})` : "To do";
  $("photos").append(...data.photos.map((name, number) => new Option(name, number)));
  $("nudge").checked = view.nudge;
  $("steps").disabled = !order.length;
  $("mark").querySelector("[value=border]").disabled = !parts.border().length;
  $("photo-pane").hidden = !data.photos.length;
  root.className = data.photos.length ? "" : "bare";
  view.stepping = Boolean(view.stepping && order.length);
  offerUndo(view.undo);
  map.show(pictures.map);
  if (data.photos.length) showPhoto(0);
  const marked = store.built().filter((id) => stepOf.has(id));
  state.built = new Set(marked);
  const begun = marked.length || view.stepping;
  goTo(unbuiltFrom((begun ? stepOf.get(view.current) : 0) ?? stepOf.get(marked.at(-1)) ?? 0), view.trail?.filter((id) => stepOf.has(id)));
  return { refresh, pick, choose, map };
}

// Returns the list of built pieces after some are marked, or unmarked.
function withMarks(list, ids, built) {
  const named = new Set(ids);
  return [...list.filter((id) => !named.has(id)), ...(built ? ids : [])];
}
