"use strict";

// The guide in a single file keeps its progress in the browser.
(() => {
  const source = document.getElementById("data"), key = `puzzle-guide-${source.dataset.key}`;
  // Some viewers of local files have no storage, and then the address keeps the progress.
  let unsaved = decodeURIComponent(location.hash.slice(1));
  const read = () => {
    let text = unsaved;
    try { text = localStorage.getItem(key); } catch (error) { /* the address has it */ }
    try { return { built: [], ...JSON.parse(text) }; } catch (error) { return { built: [] }; }
  };
  // Each change is made to what is stored now, so that an older tab loses none of a newer's.
  const change = (values) => {
    unsaved = JSON.stringify({ ...read(), ...values });
    try { localStorage.setItem(key, unsaved); } catch (error) {
      try { history.replaceState(null, "", `#${unsaved}`); } catch (refused) { /* it is not kept */ }
    }
  };
  const store = {
    view: { ...read().view },
    saveView: () => change({ view: store.view }),
    built: () => read().built,
    mark: (ids, built) => change({ built: withMarks(read().built, ids, built) }),
  };
  const pictures = {
    map: document.getElementById("picture").getAttribute("href"),
    photos: [...document.querySelectorAll("#sheets img")].map((image) => image.src),
  };
  const root = document.getElementById("guide");
  document.body.className = "live";
  root.hidden = false;
  const guide = (window.guide = mountGuide(root, JSON.parse(source.textContent), pictures, store));
  window.onstorage = window.onfocus = () => guide.refresh();
})();
