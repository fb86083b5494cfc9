"use strict";

// Returns a card for a piece that was looked up. It names the region, and the place on request.
function foundCard(project, { id, alike, turn, inPicture, picture }) {
  const face = picture && element("img", { src: picture, className: "piece", alt: "The piece" });
  const words = element("p", {}), card = element("div", { className: "card" }, face, words);
  const { data, pictures } = project.guide ?? {}, entry = id === null ? null : data?.pieces[id];
  if (turn === null || !(inPicture || entry)) {
    words.textContent = entry ? pieceInWords(data, id) :
      `This piece is in none of the photos${project.state.picture ? ", and has no sure place on the box" : ""}.`;
    return card;
  }
  const canvas = element("canvas", {}), image = new Image();
  const draw = (exact) => {
    const [x, y, size] = inPicture ? inPicture.map((share) => share * image.width) : [...entry.at, data.size];
    const ninth = ninthOf([x, y], inPicture ? [0, 0, image.width, image.height] : data.placed);
    const pen = canvas.getContext("2d"), scale = 800 / image.width;
    Object.assign(canvas, { width: 800, height: image.height * scale });
    pen.scale(scale, scale);
    pen.drawImage(image, 0, 0);
    if (exact) ring(pen, [x, y], 0.7 * size, 2 / scale);
    else highlight(pen, ninth.path, 2 / scale);
    if (exact && face) face.style.transform = `rotate(${-turn}deg)`;
    words.textContent = !exact ? `It goes at the ${ninth.name} of the ${inPicture ? "box's picture" : mapName(data)}.` :
      `${entry ? `It is piece ${[id, ...alike].join(" or ")}. ` : ""}${turnInWords(turn)}. ${inPicture ? "It goes in the ring." : placeInWords(data, id)} ${twinsInWords(entry ?? {}) ?? ""}`;
  };
  const button = element("button", { className: "main" }, "Show the exact place");
  button.onclick = () => {
    draw(true);
    button.remove();
  };
  image.onload = () => {
    draw(false);
    card.append(canvas, button);
  };
  image.src = inPicture ? `${project.name}/photos/${project.state.picture.number}.jpg` : pictures.map;
  return card;
}

async function findPieces(project, [file]) {
  byId("found").replaceChildren(element("p", {}, "Looking\u2026"));
  try {
    const { pieces } = await act("POST", `${project.name}/${project.pathFor("find", file)}`, file);
    await project.poll();
    byId("found").replaceChildren(...pieces.map((piece) => foundCard(project, piece)));
  } catch (error) {
    byId("found").replaceChildren();
    throw error;
  }
}
