"use strict";
(() => {
  const $ = (id) => document.getElementById(id);
  const data = JSON.parse($("data").textContent);
  const sheets = document.querySelectorAll("#sheets img");
  const onSheet = data.photos.map(() => []);
  data.pieces.forEach((piece, id) => piece && piece.spot && onSheet[piece.spot[0]].push(id));
  const stepOf = new Map(data.steps.map(([id], step) => [id, step]));
  const state = { stepping: false, step: 0, piece: -1, photo: 0 };

  // A picture that can be dragged, pinched, scrolled and tapped.
  class Pane {
    constructor(canvas, mark, tap) {
      Object.assign(this, { canvas, mark, x: 0, y: 0, scale: 1, image: null, goal: null });
      const fingers = new Map();
      let travel = 0;
      canvas.onpointerdown = (event) => {
        canvas.setPointerCapture(event.pointerId);
        travel = fingers.size ? Infinity : 0;
        fingers.set(event.pointerId, [event.offsetX, event.offsetY]);
      };
      canvas.onpointermove = (event) => {
        const from = fingers.get(event.pointerId);
        if (!from) return;
        const to = [event.offsetX, event.offsetY];
        const other = [...fingers.values()].find((at) => at !== from);
        fingers.set(event.pointerId, to);
        travel += distance(from, to);
        this.x -= (to[0] - from[0]) / this.scale / fingers.size;
        this.y -= (to[1] - from[1]) / this.scale / fingers.size;
        if (!other) return this.zoom(1);
        const middle = [(to[0] + other[0]) / 2, (to[1] + other[1]) / 2];
        this.zoom((distance(to, other) + 1) / (distance(from, other) + 1), middle);
      };
      canvas.onpointerup = canvas.onpointercancel = (event) => {
        if (fingers.delete(event.pointerId) && travel < 10 && event.type === "pointerup") {
          tap(this.under([event.offsetX, event.offsetY]));
        }
      };
      canvas.onwheel = (event) => {
        event.preventDefault();
        const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
        this.zoom(Math.exp(-pixels / 400), [event.offsetX, event.offsetY]);
      };
      const [closer, farther, all] = canvas.parentNode.querySelectorAll(".zoom button");
      closer.onclick = () => this.zoom(1.6);
      farther.onclick = () => this.zoom(1 / 1.6);
      all.onclick = () => this.look(null);
      new ResizeObserver(() => this.look(this.goal)).observe(canvas);
    }

    show(source) {
      if (this.source === source) return;
      const image = new Image();
      image.onload = () => {
        if (this.source !== source) return;
        this.image = image;
        this.look(this.goal);
      };
      Object.assign(this, { source, image: null });
      image.src = source;
    }

    get whole() {
      const { clientWidth, clientHeight } = this.canvas;
      return Math.min(clientWidth / this.image.width, clientHeight / this.image.height);
    }

    under([x, y]) {
      const { clientWidth, clientHeight } = this.canvas;
      return [this.x + (x - clientWidth / 2) / this.scale, this.y + (y - clientHeight / 2) / this.scale];
    }

    // Shows all, or goes just near enough to a goal of [x, y, size] for it to be made out.
    look(goal) {
      this.goal = goal;
      if (!this.image || !this.canvas.clientWidth) return;
      this.scale = Math.max(this.whole, goal ? Math.max(40 / goal[2], this.kept || 0) : 0);
      const centred = goal && this.scale > this.whole;
      [this.x, this.y] = centred ? goal : [this.image.width / 2, this.image.height / 2];
      if (!goal) this.kept = 0;
      this.redraw();
    }

    zoom(factor, about = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]) {
      if (!this.image) return;
      const before = this.under(about);
      this.kept = this.scale = clamp(this.scale * factor, this.whole, Math.max(6, this.whole));
      const after = this.under(about);
      this.x = clamp(this.x + before[0] - after[0], 0, this.image.width);
      this.y = clamp(this.y + before[1] - after[1], 0, this.image.height);
      this.redraw();
    }

    redraw() {
      cancelAnimationFrame(this.frame);
      this.frame = requestAnimationFrame(() => {
        if (!this.image) return;
        const { canvas } = this, pen = canvas.getContext("2d"), zoom = this.scale * devicePixelRatio;
        canvas.width = canvas.clientWidth * devicePixelRatio;
        canvas.height = canvas.clientHeight * devicePixelRatio;
        pen.setTransform(zoom, 0, 0, zoom, canvas.width / 2 - this.x * zoom, canvas.height / 2 - this.y * zoom);
        pen.drawImage(this.image, 0, 0);
        const [left, top] = this.under([-60, -60]);
        const [right, bottom] = this.under([canvas.clientWidth + 60, canvas.clientHeight + 60]);
        this.mark(pen, 1 / this.scale, ([x, y], reach = 0) =>
          x + reach > left && x - reach < right && y + reach > top && y - reach < bottom);
      });
    }
  }

  const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const spotOf = (id) => data.pieces[id].spot.slice(1);
  const nearest = (items, place, at, reach) => {
    const gaps = items.map((item) => distance(place(item), at));
    const best = gaps.reduce((least, gap, n) => (gap < gaps[least] ? n : least), 0);
    return gaps[best] < reach ? items[best] : undefined;
  };

  // A shape is x, y, x, y, ... from a point.
  function trace(path, [x, y], shape) {
    path.moveTo(x + shape[0], y + shape[1]);
    for (let n = 2; n < shape.length; n += 2) path.lineTo(x + shape[n], y + shape[n + 1]);
    path.lineTo(x + shape[0], y + shape[1]);
    return path;
  }

  const probe = document.createElement("canvas").getContext("2d");
  const covers = (origin, shape, at) => probe.isPointInPath(trace(new Path2D(), origin, shape), ...at);
  const reachOf = (shape) => shape.reduce(
    (most, x, n) => (n % 2 ? most : Math.max(most, Math.hypot(x, shape[n + 1]))), 0);

  // A piece's number may stand at one end of it, so its ring has a middle of its own.
  function circleRound([x, y], shape) {
    const middle = [0, 1].map((axis) => {
      const along = shape.filter((_, n) => n % 2 === axis);
      return (Math.min(...along) + Math.max(...along)) / 2;
    });
    return [[x + middle[0], y + middle[1]], reachOf(shape.map((value, n) => value - middle[n % 2]))];
  }

  function ring(pen, [x, y], radius, px) {
    for (const [colour, width] of [["#000", 7], ["#ffe45c", 4]]) {
      Object.assign(pen, { strokeStyle: colour, lineWidth: width * px });
      pen.beginPath();
      pen.arc(x, y, Math.max(radius, 8 * px), 0, 2 * Math.PI);
      pen.stroke();
    }
  }

  function numbers(pen, ids, place, px) {
    Object.assign(pen, { font: `600 ${12 * px}px sans-serif`, textAlign: "center", lineJoin: "round" });
    Object.assign(pen, { textBaseline: "middle", fillStyle: "#fff", strokeStyle: "#000", lineWidth: 3 * px });
    for (const id of ids) {
      const [x, y] = place(id);
      pen.strokeText(id, x, y);
      pen.fillText(id, x, y);
    }
  }

  const everyId = data.pieces.flatMap((piece, id) => piece ? [id] : []);
  const placeOf = (id) => data.pieces[id].at;
  const reaches = data.pieces.map((piece) => (piece && piece.shape ? reachOf(piece.shape) : 0.8 * data.size));
  const loose = everyId.filter((id) => !data.pieces[id].built);
  const built = everyId.filter((id) => data.pieces[id].built).sort((a, b) => reaches[a] - reaches[b]);
  const pieceAt = (ids, at) => ids.find((id) => data.pieces[id].shape &&
    distance(placeOf(id), at) <= reaches[id] && covers(placeOf(id), data.pieces[id].shape, at));

  const map = new Pane($("map"), (pen, px, shown) => {
    const ids = everyId.filter((id) => shown(placeOf(id)));
    if (state.stepping) {
      pen.fillStyle = "#30363ed0";
      pen.beginPath();
      for (const id of everyId.filter((id) => stepOf.get(id) > state.step)) {
        const { at, shape } = data.pieces[id], [x, y] = at;
        if (!shown(at, reaches[id])) continue;
        if (shape) trace(pen, at, shape);
        else pen.rect(x - 0.53 * data.size, y - 0.53 * data.size, 1.06 * data.size, 1.06 * data.size);
      }
      pen.fill();
    }
    Object.assign(pen, { strokeStyle: "#ff35d6", lineWidth: 2.5 * px });
    pen.setLineDash([6 * px, 4 * px]);
    pen.beginPath();
    for (const [one, other] of data.doubts) {
      pen.moveTo(...placeOf(one));
      pen.lineTo(...placeOf(other));
    }
    pen.stroke();
    pen.setLineDash([]);
    // The few pieces that go into a built part stand apart, so their numbers never crowd.
    if (data.size > (built.length ? 12 : 38) * px) numbers(pen, ids, placeOf, px);
    if (state.piece >= 0 && !data.pieces[state.piece].built) {
      const { at, shape } = data.pieces[state.piece];
      ring(pen, ...(shape ? circleRound(at, shape) : [at, reaches[state.piece]]), px);
    }
  }, (at) => {
    const inside = pieceAt(loose, at);
    const hole = inside === undefined && (
      data.holes.find((each) => each[2].length && covers(each, each[2], at)) ||
      nearest(data.holes, (each) => each, at, data.size / 2));
    const id = inside ?? nearest(loose, placeOf, at, data.size) ?? pieceAt(built, at);
    if (hole) {
      choose(-1);
      const cell = hole[2].length ? "" : ` at row ${hole[2]}, column ${hole[3]}`;
      $("words").textContent = `A hole${cell}. No piece surely fits it.`;
    } else if (id !== undefined) choose(id, map);
  });

  const photo = new Pane($("photo"), (pen, px) => {
    const ids = onSheet[state.photo];
    if (spotOf(ids[0])[2] > 22 * px) numbers(pen, ids, spotOf, px);
    const turned = $("turned").getContext("2d");
    turned.canvas.width += 0;
    if (!ids.includes(state.piece)) return;
    const [x, y, radius] = spotOf(state.piece);
    ring(pen, [x, y], 1.05 * radius, px);
    turned.translate(72, 72);
    turned.rotate(-(data.pieces[state.piece].turn || 0) * Math.PI / 180);
    turned.scale(70 / radius, 70 / radius);
    turned.drawImage(photo.image, -x, -y);
  }, (at) => {
    const ids = onSheet[state.photo], id = nearest(ids, spotOf, at, Infinity);
    if (distance(spotOf(id), at) < 1.5 * spotOf(id)[2]) choose(id, photo);
  });

  function describe(id) {
    const { spot, cell, turn, why, where, island, built } = data.pieces[id];
    let words = `Piece ${id}${spot ? `, in ${data.photos[spot[0]]}` : ""}. `;
    if (why) return `${words}It has no place: ${why}.`;
    if (built) words += "It is a built part. ";
    words += Math.abs(turn) < 3 ? "It needs no turn" :
      `Turn it ${Math.abs(turn)}\u00b0 ${turn > 0 ? "counter-clockwise" : "clockwise"}`;
    if (cell) {
      words += `. It goes in ${cell[0] ? `island ${cell[0]}, ` : ""}row ${cell[1]}, column ${cell[2]}`;
      const other = data.steps[stepOf.get(id)][1], beside = other < 0 ? null : data.pieces[other].cell;
      if (beside) {
        const side = cell[1] !== beside[1] ? (cell[1] > beside[1] ? "below" : "above") :
          cell[2] > beside[2] ? "right of" : "left of";
        words += `, ${side} piece ${other}`;
      }
    } else if (where) words += `. It goes ${island ? `in island ${island}, ` : ""}${where}`;
    else if (island) words += `. It starts island ${island}`;
    if (built) return `${words}.`;
    const doubts = data.doubts.filter((doubt) => doubt[0] === id || doubt[1] === id);
    return doubts.reduce(
      (text, [a, b, chance]) => `${text} A joint with piece ${a + b - id} is doubtful (${chance}%).`,
      `${words}.`,
    );
  }

  function showPhoto(number) {
    $("photos").value = state.photo = number;
    photo.show(sheets[number].src);
  }

  // Rings a piece in both panes, and brings it into view in those that were not tapped.
  function choose(id, tapped) {
    state.piece = id;
    $("find").value = id < 0 ? "" : id;
    const counted = state.stepping && stepOf.get(id) === state.step;
    $("words").textContent = id < 0 ? "Tap a piece on the map or in a photo." :
      (counted ? `Step ${state.step + 1} of ${data.steps.length}. ` : "") + describe(id);
    const spot = id >= 0 && data.pieces[id].spot;
    if (spot) showPhoto(spot[0]);
    if (spot && tapped !== photo) photo.look([spot[1], spot[2], 2 * spot[3]]);
    if (id >= 0 && tapped !== map) map.look(data.pieces[id].built ? null : [...placeOf(id), data.size]);
    map.redraw();
    photo.redraw();
  }

  const KEY = `puzzle-guide-${$("data").dataset.key}`;

  function go(stepping, step) {
    state.stepping = stepping && data.steps.length > 0;
    state.step = clamp(step || 0, 0, Math.max(0, data.steps.length - 1));
    $("explore").setAttribute("aria-pressed", !state.stepping);
    $("steps").setAttribute("aria-pressed", state.stepping);
    $("stepper").hidden = !state.stepping;
    $("back").disabled = state.step === 0;
    $("next").disabled = state.step === data.steps.length - 1;
    choose(state.stepping ? data.steps[state.step][0] : state.piece);
    // Some viewers of local files have no storage, so the address keeps the place too.
    const place = `${state.stepping ? "step" : "explore"}-${state.step + 1}`;
    try { localStorage.setItem(KEY, place); } catch (error) {
      try { history.replaceState(null, "", `#${place}`); } catch (refused) { /* it is not kept */ }
    }
  }

  function remembered() {
    try { return localStorage.getItem(KEY) || ""; } catch (error) { return location.hash.slice(1); }
  }

  $("explore").onclick = () => go(false, state.step);
  $("steps").onclick = () => go(true, state.step);
  $("steps").disabled = !data.steps.length;
  $("back").onclick = () => go(true, state.step - 1);
  $("next").onclick = () => go(true, state.step + 1);
  $("find").onchange = ({ target }) => data.pieces[target.value] && choose(Number(target.value));
  $("photos").onchange = ({ target }) => {
    showPhoto(Number(target.value));
    photo.look(null);
  };
  document.onkeydown = ({ key, target }) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (move && state.stepping && !target.matches("input, select")) go(true, state.step + move);
  };

  $("photos").append(...data.photos.map((name, number) => new Option(name, number)));
  document.body.className = "live";
  $("app").hidden = false;
  $("app").className = sheets.length ? "" : "bare";
  $("photo-pane").hidden = $("turned").hidden = !sheets.length;
  map.show($("picture").getAttribute("href"));
  if (sheets.length) showPhoto(0);
  const [mode, step] = remembered().split("-");
  go(mode === "step", step - 1);
})();
