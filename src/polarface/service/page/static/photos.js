// The Photos screen: the scanned photos that show all of the chosen people, the newest first.

import { get } from "./api.js";
import { archiveScreen } from "./archive.js";
import { button, counted, fill, fillList, h, heading, icon } from "./dom.js";
import { live } from "./live.js";
import { pagedGrid } from "./paging.js";
import { openPhoto } from "./photo.js";
import { dateOf } from "./times.js";

const PICTURES_AT_ONCE = 3; // a browser has few connections, and other requests need some

const asQuery = (names) => names.map((name) => ["name", name]);
export const photosOf = (...names) => `#/photos?${new URLSearchParams(asQuery(names))}`;

export function photosScreen() {
  let [chosen, everyone, scanned] = [[], [], null];
  const [chips, none] = [h("ul.chips", { "aria-label": "People" }), h("p.notice")];
  const year = h("input", { type: "number", min: 1800, max: 9999, placeholder: "Year" });

  function chip(name) {
    const toggle = () => {
      const names = chosen.includes(name) ? chosen.filter((x) => x !== name) : [...chosen, name];
      location.hash = photosOf(...names);
    };
    return button("small", name, toggle);
  }

  function showChips() {
    fillList(chips, [...new Set([...everyone, ...chosen])], chip);
    for (const each of chips.querySelectorAll("button")) {
      each.ariaPressed = chosen.includes(each.textContent);
    }
    fill(none, scanned === 0 && "No photos have been scanned. Run “polarface scan” on the server.");
  }

  function loadPage(offset, signal) {
    const until = year.validity.valid ? year.value : "";
    return get(
      "archive/photos",
      [...asQuery(chosen), ["until", until], ["offset", offset]],
      signal,
    );
  }

  function describe({ found }) {
    const who = chosen.length > 0 && ` of ${new Intl.ListFormat("en").format(chosen)}`;
    return h("p.muted", { role: "status" }, counted(found, "photo"), who, chosen[1] && " together");
  }

  function card({ id, time }) {
    const frame = h("div.thumbnail");
    const open = () =>
      openPhoto(
        id,
        grid.items().map((each) => each.id),
      );
    inTurn(async () => {
      if (!frame.isConnected) return;
      const { picture, message } = await get("archive/picture", { id, small: true }).catch(
        (x) => x,
      );
      fill(frame, picture ? h("img", { src: picture, alt: "" }) : icon("photo"));
      frame.title = message ?? "";
    });
    return button("card.tile.photo", [frame, h("small", {}, dateOf(time))], open);
  }

  const grid = pagedGrid({ loadPage, card, describe, ofArchive: true });
  year.oninput = () => year.validity.valid && grid.restart();
  function showPeople(answer) {
    ({ people: everyone, photos: scanned } = answer);
    showChips();
  }
  const people = live(
    h("div.stack", {}, none, chips),
    (signal) => get("archive/people", {}, signal),
    showPeople,
  );
  people.ofArchive = true;

  const content = h("section.stack");
  const { element, status, enter } = archiveScreen("Photos", content);
  const until = h("label.field.year", {}, h("span", {}, "Up to"), year);
  const summary = "Choose one person, or several to see them together.";
  fill(content, heading("Photos", summary, until), people, status, grid);
  return {
    element,
    enter(query) {
      const names = query.getAll("name");
      const isNew = JSON.stringify(names) !== JSON.stringify(chosen);
      chosen = names;
      showChips();
      if (isNew) grid.restart();
      enter();
    },
  };
}

const lanes = Array.from({ length: PICTURES_AT_ONCE }, () => Promise.resolve());

function inTurn(task) {
  lanes.push(lanes.shift().then(task));
}
