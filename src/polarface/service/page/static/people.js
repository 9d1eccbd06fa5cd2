// The People screen: everyone in the gallery.

import { addPhotos } from "./adding.js";
import { get, sleep } from "./api.js";
import { button, counted, h, heading, icon, thumbnail } from "./dom.js";
import { pagedGrid } from "./paging.js";
import { welcome } from "./welcome.js";

const TYPING_MILLISECONDS = 150;

export const addressOf = (name) => `#/person?${new URLSearchParams({ name })}`;

export function peopleScreen() {
  const search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search" });

  async function loadPage(offset, signal) {
    if (search.value) await sleep(TYPING_MILLISECONDS);
    const { people, ...counts } = await get("people", { search: search.value, offset }, signal);
    return { items: people, ...counts };
  }

  function describe({ found, total }) {
    if (!total) return null;
    if (!found) return h("p.notice", { role: "status" }, `No name contains “${search.value}”.`);
    const some = found < total && `${found.toLocaleString("en")} of `;
    return h("p.muted", { role: "status" }, some, counted(total, "person", "people"));
  }

  const grid = pagedGrid({ loadPage, card, describe });
  search.oninput = grid.restart;
  const add = button("primary", [icon("plus"), "Add a person"], addPhotos);
  return { element: h("section.stack", {}, heading("People", "", search, add), welcome(), grid) };
}

function card({ name, photos, thumbnail: picture }) {
  const label = [h("strong", {}, name), h("small", {}, counted(photos, "photo"))];
  return h("a.card.tile", { href: addressOf(name) }, thumbnail(picture), h("div", {}, label));
}
