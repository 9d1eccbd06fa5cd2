// One person's screen: their photos, and the buttons that edit them.

import { addPhotos } from "./adding.js";
import { get } from "./api.js";
import { button, counted, fill, h, heading, icon, thumbnail } from "./dom.js";
import { merge, movePhoto, removePerson, removePhoto, rename } from "./edits.js";
import { pagedGrid } from "./paging.js";
import { photosOf } from "./photos.js";

export function personScreen() {
  const [title, actions] = [h("span"), h("div.actions")];
  const scanned = h("a.button", {}, icon("photos"), "Find their photos");
  let person = {}; // {name, thumbnail?, photo?}, the last two of their first photo

  async function loadPage(offset, signal) {
    const { photos, ...rest } = await get("photos", { name: person.name, offset }, signal);
    return { items: photos.map((photo, at) => ({ ...photo, number: offset + at + 1 })), ...rest };
  }

  function describe({ exists, found, items: [first] }) {
    Object.assign(person, { thumbnail: first?.thumbnail, photo: first?.id });
    actions.hidden = !exists;
    if (exists) return h("p.muted", {}, counted(found, "photo"));
    return h("p.notice", { role: "status" }, `${person.name} is no longer in the gallery.`);
  }

  function card(photo) {
    const action = (kind, verb, act) =>
      button(`small.quiet${kind}`, verb, () => act(person, photo), {
        "aria-label": `${verb} photo ${photo.number}`,
      });
    const buttons = [action("", "Move", movePhoto), action(".danger", "Remove", removePhoto)];
    const picture = thumbnail(photo.thumbnail, `Photo ${photo.number}`);
    return h("div.card.tile", {}, picture, h("div.actions", {}, buttons));
  }

  fill(
    actions,
    button("primary", [icon("plus"), "Add photos"], () => addPhotos({ ...person, isNew: false })),
    scanned,
    button("", "Rename", () => rename(person)),
    button("", "Merge", () => merge(person)),
    button("danger", "Remove", () => removePerson(person)),
  );
  const grid = pagedGrid({ loadPage, card, describe });
  const back = h("a.back", { href: "#/people" }, "‹ All people");
  return {
    element: h("section.stack", {}, back, heading(title, "", actions), grid),
    tab: "#/people",
    enter(query) {
      const name = query.get("name") ?? "";
      if (name === person.name) return;
      person = { name };
      fill(title, name);
      scanned.href = photosOf(name);
      grid.restart();
    },
  };
}
