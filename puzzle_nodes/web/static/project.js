"use strict";

// Returns a value that this phone keeps for the page's address, or only in memory if it may not.
function kept(name, usual) {
  const key = `puzzle ${location.pathname}${name}`;
  let unsaved = null;
  return {
    read() {
      try { return unsaved ?? JSON.parse(localStorage.getItem(key)) ?? usual; } catch (error) { return usual; }
    },
    write(value) {
      unsaved = null;
      try { localStorage.setItem(key, JSON.stringify(value)); } catch (error) { unsaved = value; }
    },
  };
}

// One project on the server, as this phone knows it. It is also the guide's store.
class Project {
  constructor(name, changed) {
    Object.assign(this, { name, changed, state: null, guide: null, sending: 0, changes: 0 });
    Object.assign(this, { unsent: kept(`${name}/unsent`, []), savedView: kept(`${name}/view`, {}) });
    this.view = this.savedView.read();
    this.answer = (one, other, fits) => this.change("POST", "answers", { pieces: [one, other], fits });
  }

  // A reply that set out before a change of ours would undo it on the screen.
  async poll() {
    this.flush();
    const before = this.changes, state = await call("GET", `${this.name}/state`, undefined, 15000);
    if (before === this.changes) this.take(state);
    const { revision } = this.state;
    if (revision !== (this.guide?.revision ?? null)) {
      const folder = `${this.name}/guide/${revision}`, data = revision && await call("GET", `${folder}.json`);
      const pictures = data && { map: `${folder}/map.jpg`, photos: data.photos.map((_, n) => `${folder}/${n}.jpg`) };
      this.guide = data && { revision, data, pictures };
      this.changed();
    }
  }

  take(state) {
    this.state = state;
    this.changed();
  }

  async change(method, path, body) {
    const state = await act(method, `${this.name}/${path}`, body);
    this.changes += 1;
    this.take(state);
  }

  // Returns the path for an upload, once its size is known to be within the limit.
  pathFor(path, file, replaces = "") {
    if (file.size <= this.state.mostBytes) return `${path}?${new URLSearchParams({ name: file.name, replaces })}`;
    const error = new Refusal(`${file.name}: larger than the limit of ${this.state.mostBytes / 1e6} MB`);
    complain(error.message);
    throw error;
  }

  // One bad file does not hold back the others.
  async upload(path, files, replaces) {
    const failures = [];
    this.sending += files.length;
    for (const file of files) {
      this.changed();
      try {
        await this.change("POST", this.pathFor(path, file, replaces), file);
      } catch (error) {
        failures.push(error.message);
      }
      this.sending -= 1;
    }
    complain(failures.join(" "));
    this.changed();
  }

  saveView() {
    this.savedView.write(this.view);
  }

  built() {
    return this.unsent.read().reduce((list, { pieces, built }) => withMarks(list, pieces, built), this.state.built);
  }

  mark(pieces, built) {
    this.unsent.write([...this.unsent.read(), { id: Math.random(), pieces, built }]);
    this.flush();
  }

  // Marks wait on the phone until the server has them. They name pieces, so none undoes another's.
  async flush() {
    if (this.flushing) return;
    this.flushing = true;
    try {
      for (let first; (first = this.unsent.read()[0]);) {
        const state = await call("POST", `${this.name}/built`, first, 15000);
        this.unsent.write(this.unsent.read().filter(({ id }) => id !== first.id));
        this.changes += 1;
        this.take(state);
      }
    } catch (error) {
      complain(error.message);
    }
    this.flushing = false;
  }
}

// Returns a button that asks for photos: from the camera, or from the phone's files.
function photoButton(label, take, { camera = false, multiple = false, className = "" } = {}) {
  // A phone opens its camera at once only if images alone are asked for.
  const accept = `image/*,.heic,.heif${camera ? "" : ",.avif,.pdf,.zip,video/mp4,video/quicktime,.mp4,.mov"}`;
  const input = element("input", { type: "file", accept, multiple, ariaLabel: label });
  if (camera) input.setAttribute("capture", "environment");
  input.onchange = handler(async () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) await take(files);
  });
  return element("label", { className: `button ${className}` }, label, input);
}
