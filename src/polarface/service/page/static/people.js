// The People screen: everyone in the gallery.

import { get } from "./api.js";
import { debounced } from "./dialogs.js";
import { button, counted, fill, h, heading, icon, thumbnail } from "./dom.js";
import { addPhotos } from "./enrolment.js";
import { pagedGrid } from "./paging.js";
import { welcome } from "./welcome.js";

export const addressOf = (name) => `#/person?${new URLSearchParams({ name })}`;

export function peopleScreen() {
  const [count, note] = [h("span", { role: "status" }), h("div")];
  const search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search" });

  const grid = pagedGrid(async (offset) => {
    const text = search.value;
    const { people, found, total } = await get("people", { search: text, offset });
    if (text === search.value) {
      const everyone = counted(total, "person", "people");
      fill(count, found === total ? everyone : `${found.toLocaleString("en")} of ${everyone}`);
      const nobody = found === 0 && h("p.notice", {}, `No name contains “${text}”.`);
      fill(note, total === 0 ? welcome(grid.reload) : nobody);
    }
    return { cards: people.map(card), found };
  });

  search.oninput = debounced(grid.reload);
  const add = button("primary", [icon("plus"), "Add a person"], () =>
    addPhotos().then(grid.reload),
  );
  const element = h("section.stack", {}, heading("People", count, search, add), note, grid.element);
  return { element, enter: grid.reload };
}

function card({ name, photos, thumbnail: picture }) {
  const label = [h("strong", { title: name }, name), h("small", {}, counted(photos, "photo"))];
  return h("a.card.tile", { href: addressOf(name) }, thumbnail(picture), h("div", {}, label));
}
