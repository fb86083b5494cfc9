"use strict";

const puzzle = new Project("puzzle", show), gaps = new Project("gaps", show);
const GUIDES = { guide: puzzle, "gaps-guide": gaps };
let mounted = null;

const currentTab = () => location.hash.slice(1) || "photos";
const plainButton = (label, work) => element("button", { onclick: handler(work) }, label);

function photoCard(project, { number, file, name, pieces, groups, advice = [] }) {
  const contents = pieces === undefined ? "Waiting" :
    [groups && counted(groups, "built part"), (pieces || !groups) && counted(pieces, "piece")].filter(Boolean).join(" and ");
  const remove = async () => confirm(`Remove ${file}?`) && project.change("DELETE", `photos/${number}`);
  return element("div", { className: "card" },
    element("p", {}, element("b", {}, contents), " in ", element("bdi", {}, file), name !== file && element("bdi", {}, ` (${name})`)),
    element("img", { src: `${project.name}/photos/${number}.jpg`, loading: "lazy", alt: "" }),
    ...advice.map((line) => element("p", { className: "advice" }, sentence(line))),
    element("p", { className: "row" },
      photoButton("Retake", (files) => project.upload("photos", files, number)), plainButton("Remove", remove)));
}

function showPhotos(project) {
  const { photos, summary } = project.state, list = byId(`${project.name}-photos`);
  const cards = new Map([...list.children].map((card) => [card.key, card]));
  render(list, [...photos].reverse(), (all) => all.map((photo) => {
    const key = JSON.stringify(photo);
    return cards.get(key) ?? Object.assign(photoCard(project, photo), { key });
  }));
  byId(`${project.name}-count`).textContent = photos.length ? `${counted(photos.length, "photo")}. ${summary ?? ""}` : "";
}

function showBox({ picture, located, working, answers }) {
  const send = (files) => puzzle.upload("picture", files);
  const use = working || located === null ? "" : located ? `${counted(located, "piece")} found in it.` :
    "None of the pieces was found in it, so it is ignored.";
  render(byId("box"), [picture, use], () => (picture ? [element("div", { className: "card" },
    element("img", { src: `puzzle/photos/${picture.number}.jpg`, alt: "The box" }), element("p", {}, use),
    element("p", { className: "row" }, photoButton("Replace the box", send),
      plainButton("Remove the box", () => puzzle.change("DELETE", `photos/${picture.number}`))))] :
    [element("p", {}, "A photo of the lid helps to place pieces, but is never needed."), photoButton("Add the box", send)]));
  render(byId("answers"), answers, () => [
    ...(answers.length ? [element("h2", {}, "Your answers")] : []),
    ...answers.map(([one, other, fits]) => element("p", { className: "row" },
      `${one} and ${other} ${fits ? "fit" : "do not fit"}.`,
      plainButton("Take back", () => puzzle.change("DELETE", "answers", { pieces: [one, other] })))),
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
byId("find-add").append(
  photoButton("Photograph a piece", (files) => findPieces(puzzle, files), { camera: true, className: "main" }),
  photoButton("Choose a photo", (files) => findPieces(puzzle, files)));
for (const button of byId("tabs").children) button.onclick = () => (location.hash = button.value);
byId("open-gaps").onclick = () => (location.hash = "gaps-guide");
window.onhashchange = show;
show();
