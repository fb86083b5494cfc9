"use strict";

const puzzle = new Project("puzzle", show), gaps = new Project("gaps", show);
const GUIDES = { guide: puzzle, "gaps-guide": gaps };
let mounted = null;

const currentTab = () => location.hash.slice(1) || "photos";
const plainButton = (label, work) => element("button", { onclick: handler(work) }, label);
const [addBox, replaceBox] = ["Add the box", "Replace the box"].map((label) => photoButton(label, (files) => puzzle.upload("picture", files)));
const removeBox = plainButton("Remove the box", () => puzzle.change("DELETE", `photos/${puzzle.state.picture.number}`));

// A card is made once, for it holds an input. Its `update` shows what has been found since.
function photoCard(project, { number, file, name }) {
  const contents = element("b", {}), remarks = element("div", {});
  const card = element("div", { className: "card", number },
    element("p", {}, contents, " in ", element("bdi", {}, file), name !== file && element("bdi", {}, ` (${name})`)),
    element("img", { src: `${project.name}/photos/${number}.jpg`, loading: "lazy", alt: "" }), remarks,
    element("p", { className: "row" }, photoButton("Retake", (files) => project.upload("photos", files, number)),
      plainButton("Remove", () => project.change("DELETE", `photos/${number}`))));
  card.update = ({ pieces, groups, advice = [] }) => {
    render(contents, [pieces, groups], () => [pieces === undefined ? "Waiting" :
      [groups && counted(groups, "joined group"), (pieces || !groups) && counted(pieces, "piece")].filter(Boolean).join(" and ")]);
    render(remarks, advice, () => advice.map((line) => element("p", { className: "advice" }, sentence(line))));
    return card;
  };
  return card;
}

function removedCard(project, { number, name, box, erasable }) {
  const erase = async () => confirm(`Delete ${name} for good?`) && project.change("DELETE", `removed/${number}`);
  return element("div", { className: "card row" },
    element("img", { src: `${project.name}/photos/${number}.jpg`, loading: "lazy", alt: "", className: "piece" }),
    element("p", {}, box && "The box: ", element("bdi", {}, name)),
    plainButton("Put back", () => project.change("POST", `removed/${number}`)), erasable && plainButton("Delete for good", erase));
}

function showPhotos(project) {
  const { photos, removed, summary } = project.state, list = byId(`${project.name}-photos`);
  const cards = new Map([...list.children].map((card) => [card.number, card]));
  keepChildren(list, [...photos].reverse().map((photo) => (cards.get(photo.number) ?? photoCard(project, photo)).update(photo)));
  byId(`${project.name}-count`).textContent = photos.length ? `${counted(photos.length, "photo")}. ${summary ?? ""}` : "";
  render(byId(`${project.name}-removed`), removed, () => (removed.length ?
    [element("h2", {}, "Removed or retaken"), ...[...removed].reverse().map((photo) => removedCard(project, photo))] : []));
}

function showBox({ picture, located, working, answers, grid }) {
  const use = working || located === null ? "" : located ? `${counted(located, "piece")} found in it.` :
    "None of the pieces was found in it, so it is ignored.";
  render(byId("box-picture"), picture, () => (picture ? [element("img", { src: `puzzle/photos/${picture.number}.jpg`, alt: "The box" })] : []));
  byId("box-words").textContent = picture ? use : "A photo of the lid helps to place pieces, but is never needed.";
  addBox.hidden = Boolean(picture);
  replaceBox.hidden = removeBox.hidden = !picture;
  const answer = (words, path, body) =>
    element("p", { className: "row" }, words, plainButton("Take back", () => puzzle.change("DELETE", path, body)));
  render(byId("answers"), [answers, grid], () => [
    ...(answers.length || grid ? [element("h2", {}, "Your answers")] : []),
    ...(grid ? [answer(`The puzzle is ${grid.join(" by ")} pieces.`, "grid")] : []),
    ...answers.map(([one, other, fits]) => answer(`${one} and ${other} ${fits ? "fit" : "do not fit"}.`, "answers", { pieces: [one, other] })),
  ]);
}

function showGuide(project) {
  byId("guide").hidden = !project?.guide;
  if (!project?.guide) return;
  byId("guide-tab").hidden = true;
  if (mounted?.guide === project.guide) return window.guide.refresh();
  const doubting = mounted?.project === project && byId("todo").open;
  mounted = { project, guide: project.guide };
  window.guide = mountGuide(byId("guide"), project.guide.data, project.guide.pictures, project);
  if (doubting) byId("open-todo").click();
}

function show() {
  const tab = currentTab(), project = tab.startsWith("gaps") ? gaps : puzzle;
  showTab(tab === "gaps-guide" ? "gaps" : tab);
  if (!project.state) return;
  if (tab === "gaps-guide" && gaps.guide) byId("gaps-tab").hidden = true;
  const { working, failure } = project.state, [stage, done, total] = working || [];
  const status = project.sending ? `Reading ${counted(project.sending, "photo")}\u2026` :
    working ? `${stage}${total > 1 ? `: ${done} of ${total}` : ""}\u2026` : failure;
  Object.assign(byId("status"), { textContent: status, hidden: !status });
  showPhotos(project);
  if (project === puzzle) showBox(puzzle.state);
  byId("open-gaps").hidden = !gaps.guide;
  showGuide(GUIDES[tab]);
}

for (const project of [puzzle, gaps]) {
  const send = (files) => project.upload("photos", files);
  byId(`${project.name}-add`).append(
    photoButton("Take a photo", send, { camera: true, className: "main" }),
    photoButton("Choose photos", send, { multiple: true }));
  keepDoing(() => project.poll(), 700);
}
byId("box-buttons").append(...[addBox, replaceBox, removeBox].map((button) => Object.assign(button, { hidden: true })));
byId("find-add").append(
  photoButton("Photograph a piece", (files) => findPieces(puzzle, files), { camera: true, className: "main" }),
  photoButton("Choose a photo", (files) => findPieces(puzzle, files)));
for (const button of byId("tabs").children) button.onclick = () => (location.hash = button.value);
byId("open-gaps").onclick = () => (location.hash = "gaps-guide");
window.onhashchange = show;
show();
