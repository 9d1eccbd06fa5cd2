// One person's screen: their photos, and every edit of them.

import { get, NAME_TAKEN, post } from "./api.js";
import { ask, nameField, openDialog } from "./dialogs.js";
import { button, counted, fill, h, heading, icon, thumbnail, toast } from "./dom.js";
import { addPhotos } from "./enrolment.js";
import { pagedGrid } from "./paging.js";
import { addressOf } from "./people.js";

const FINAL = "This cannot be undone.";

export function personScreen() {
  const [title, count] = [h("span"), h("span")];
  let name;
  let photoCount;

  const grid = pagedGrid(async (offset) => {
    const { photos, found } = await get("photos", { name, offset }).catch((error) => {
      if (error.code) location.replace("#/people");
      throw error;
    });
    photoCount = found;
    fill(count, counted(found, "photo"));
    return { cards: photos.map((photo, index) => card(photo, offset + index + 1)), found };
  });

  function card({ id, thumbnail: picture }, number) {
    const action = (kind, verb, act) =>
      button(`small.quiet${kind}`, verb, () => act(id), {
        "aria-label": `${verb} photo ${number}`,
      });
    const actions = h(
      "div.actions",
      {},
      action("", "Move", move),
      action(".danger", "Remove", removePhoto),
    );
    return h("div.card.tile", {}, thumbnail(picture, `Photo ${number}`), actions);
  }

  async function rename(question) {
    const field = nameField(question.label, question.value);
    const renamed = await ask({ ...question, field }, () =>
      post("rename", { name, new_name: field.name }).catch((error) => {
        if (error.code !== NAME_TAKEN) throw error;
        return NAME_TAKEN;
      }),
    );
    if (renamed !== NAME_TAKEN)
      return finish(renamed, `Renamed to ${field.name}.`, addressOf(field.name));
    const text = `${field.name} is already in the gallery, and will get every photo of ${name}. ${FINAL}`;
    const merged = await ask({ title: "Merge these two?", text, verb: "Merge", danger: true }, () =>
      post("rename", { name, new_name: field.name, merge: true }),
    );
    return finish(merged, `Merged into ${field.name}.`, addressOf(field.name));
  }

  async function removePerson() {
    const text = `Their name and ${counted(photoCount, "photo")} will be erased from the gallery. ${FINAL}`;
    const question = { title: `Remove ${name}?`, text, verb: "Remove", danger: true };
    await finish(
      await ask(question, () => post("remove-person", { name })),
      `Removed ${name}.`,
      "#/people",
    );
  }

  async function move(id) {
    const field = nameField("Whose is it?");
    const edit = await ask({ title: "Move this photo", field, verb: "Move" }, () =>
      post("move-photo", { id, new_name: field.name }),
    );
    await finish(edit, `Moved to ${field.name}.`, photoCount === 1 && addressOf(field.name));
  }

  async function removePhoto(id) {
    const last = photoCount === 1;
    const text = last ? `It is the only one, so ${name} will be removed too. ${FINAL}` : FINAL;
    const question = { title: "Remove this photo?", text, verb: "Remove", danger: true };
    await finish(
      await ask(question, () => post("remove-photo", { id })),
      "Removed the photo.",
      last && "#/people",
    );
  }

  /** After an edit that was not called off, go to `address` or stay. */
  async function finish(edit, message, address) {
    if (!edit) return;
    toast(message);
    if (edit.undone_by_sync.length) await warnOfSync(edit.undone_by_sync);
    if (address && address !== location.hash) location.replace(address);
    else await grid.reload();
  }

  const actions = [
    button("primary", [icon("plus"), "Add photos"], () => addPhotos(name).then(grid.reload)),
    button("", "Rename", () =>
      rename({ title: `Rename ${name}`, label: "New name", value: name, verb: "Rename" }),
    ),
    button("", "Merge", () =>
      rename({ title: `Merge ${name}`, label: "Into whom?", verb: "Continue" }),
    ),
    button("danger", "Remove", removePerson),
  ];
  const back = h("a.back", { href: "#/people" }, "‹ All people");
  return {
    element: h("section.stack", {}, back, heading(title, count, actions), grid.element),
    enter(query) {
      name = query.get("name") ?? "";
      fill(title, name);
      fill(count);
      grid.clear();
      return grid.reload();
    },
  };
}

function warnOfSync(folders) {
  const text = "Syncing one of these folders would undo the change. Make it there too.";
  const list = h(
    "ul",
    {},
    folders.map((folder) => h("li", {}, folder)),
  );
  const ok = h(
    "div.actions.end",
    {},
    button("primary", "OK", () => dialog.close()),
  );
  const dialog = openDialog("The photos are still in a folder", h("p", {}, text), list, ok);
  return dialog.closed;
}
