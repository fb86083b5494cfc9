"use strict";

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Returns a new element. Children that are strings stay text.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

// A picture that can be dragged, pinched, scrolled and tapped.
class Pane {
  constructor(canvas, mark, tap) {
    Object.assign(this, { canvas, mark, x: 0, y: 0, scale: 1, image: null, goal: null, fitted: true });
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
    const button = (label, sign, onclick) => element("button", { ariaLabel: label, onclick }, sign);
    canvas.after(element("div", { className: "zoom" },
      button("Zoom in", "+", () => this.zoom(1.6)),
      button("Zoom out", "\u2212", () => this.zoom(1 / 1.6)),
      button("Show all", "\u25a1", () => this.look(null))));
    new ResizeObserver(() => (this.fitted ? this.look(this.goal) : this.redraw())).observe(canvas);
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
    Object.assign(this, { goal, fitted: true });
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
    this.fitted = false;
    this.redraw();
  }

  redraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => {
      const { canvas } = this, pen = canvas.getContext("2d"), zoom = this.scale * devicePixelRatio;
      canvas.width = canvas.clientWidth * devicePixelRatio;
      canvas.height = canvas.clientHeight * devicePixelRatio;
      if (!this.image) return;
      pen.setTransform(zoom, 0, 0, zoom, canvas.width / 2 - this.x * zoom, canvas.height / 2 - this.y * zoom);
      pen.drawImage(this.image, 0, 0);
      const [left, top] = this.under([-60, -60]);
      const [right, bottom] = this.under([canvas.clientWidth + 60, canvas.clientHeight + 60]);
      this.mark(pen, 1 / this.scale, ([x, y], reach = 0) =>
        x + reach > left && x - reach < right && y + reach > top && y - reach < bottom);
    });
  }
}

// The drawing functions take `px`, the size of one of the screen's pixels in the picture.
function highlight(pen, path, px) {
  for (const [colour, width] of [["#000", 6], ["#ffe45c", 3.5]]) {
    Object.assign(pen, { strokeStyle: colour, lineWidth: width * px });
    pen.stroke(path);
  }
}

function ring(pen, [x, y], radius, px) {
  const path = new Path2D();
  path.arc(x, y, Math.max(radius, 8 * px), 0, 2 * Math.PI);
  highlight(pen, path, px);
}

const NINTHS = ["top left", "top", "top right", "left", "middle", "right", "bottom left", "bottom", "bottom right"];

// Returns the name and the outline of the ninth of [left, top, width, height] that holds a point.
function ninthOf([x, y], [left, top, width, height]) {
  const [col, row] = [(x - left) / width, (y - top) / height].map((share) => clamp(Math.floor(3 * share), 0, 2));
  const path = new Path2D();
  path.rect(left + col * width / 3, top + row * height / 3, width / 3, height / 3);
  return { name: NINTHS[3 * row + col], path };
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

// A shape is x, y, x, y, ... from a point.
function trace(path, [x, y], shape) {
  path.moveTo(x + shape[0], y + shape[1]);
  for (let n = 2; n < shape.length; n += 2) path.lineTo(x + shape[n], y + shape[n + 1]);
  path.lineTo(x + shape[0], y + shape[1]);
  return path;
}
