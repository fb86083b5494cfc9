"use strict";

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const turnInWords = (turn) => (Math.abs(turn) < 3 ? "It needs no turn" :
  `Turn it ${Math.abs(turn)}\u00b0 ${turn > 0 ? "counter-clockwise" : "clockwise"}`);

// The map of a part of a puzzle, or of its islands, says nothing of where they lie in the whole.
const mapName = (data) => (data.whole ? "puzzle" : "map");

const twinsInWords = ({ twins }) =>
  twins && (twins.length ? `It may swap with its twin, piece ${twins.join(" or ")}.` : "It may swap with a twin.");

// Says where a piece goes. `beside` is a piece that is laid before it, or -1.
function placeInWords(data, id, beside = -1) {
  const { cell, where, island, pictured } = data.pieces[id];
  const within = data.islands > 1 ? `island ${island}, ` : "";
  if (cell) {
    const near = beside >= 0 && data.pieces[beside].cell;
    const side = near && (cell[0] !== near[0] ? (cell[0] > near[0] ? "below" : "above") :
      cell[1] > near[1] ? "right of" : "left of");
    return `It goes in ${within}row ${cell[0]}, column ${cell[1]}${near ? `, ${side} piece ${beside}` : ""}.`;
  }
  if (where) return `It goes ${within && `in ${within}`}${where}.`;
  if (pictured) return "It goes where the map shows it, going by the box.";
  return within ? `It starts island ${island}.` : "";
}

function pieceInWords(data, id, beside) {
  const { spot, turn, why, todo, down, group, back } = data.pieces[id];
  const source = spot ? `in ${data.photos[spot[0]]}` : "";
  if (down) return `Piece ${id} goes here; turn it over. It lies face down ${source}. ${placeInWords(data, id)}`;
  const name = `Piece ${id}${source && ", "}${source}.`;
  if (why) return `${name} It has no place: ${why}. ${todo}`;
  return [
    name,
    group && "It is a built part.",
    back && "This is its back, so flip it left to right.",
    `${turnInWords(turn)}.`,
    placeInWords(data, id, beside),
    twinsInWords(data.pieces[id]),
    ...(group ? [] : data.doubts.filter(({ pieces }) => pieces.includes(id)).map(({ words }) => words)),
  ].filter(Boolean).join(" ");
}

// Returns the list of what is left to a person. `answer` is absent where nothing can solve again.
function looseEnds(data, leftOut, show, answer) {
  const button = (label, onclick, className = "") => element("button", { onclick, className }, label);
  const card = (...children) => element("div", { className: "card" }, ...children);
  const line = (text) => element("p", {}, text);
  const doubt = ({ pieces: [one, other], words, picture }) => {
    const row = element("div", { className: "row" }, button("Show", () => show(one)));
    const reply = (fits) => () => answer(one, other, fits).then(
      () => row.replaceChildren("Noted. Solving again."), () => {});
    if (answer) row.prepend(button("Fits", reply(true), "main"), button("Does not", reply(false)));
    return card(picture && element("img", { src: picture, alt: "The two pieces as they would join" }),
      line(words),
      !answer && line(`Try it, and add "join ${one} ${other}" or "apart ${one} ${other}" to the hints.`), row);
  };
  const left = (id) => card(line(`Piece ${id}: ${data.pieces[id].why}.`), line(data.pieces[id].todo),
    button("Show", () => show(id)));
  const part = (title, cards) => (cards.length ? [element("h2", {}, title), ...cards] : []);
  const missing = data.missing ? `At least ${counted(data.missing, "piece")} ${data.missing > 1 ? "are" : "is"} in no photo.` :
    "These pieces make no whole puzzle yet, and it is not known how many are missing.";
  const all = [
    ...part("Missing", data.whole ? [] : [line(`${missing} Look for more, and photograph them.`)]),
    ...part("Doubts", data.doubts.map(doubt)),
    ...part("Left out", leftOut.map(left)),
    ...part("About the photos", data.notes.map(line)),
  ];
  return [line(data.summary), ...(all.length ? all : [line("Nothing is left out or in doubt.")])];
}
