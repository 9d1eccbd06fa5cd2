// Renaming, merging, moving and removing: what each asks, and what it says afterwards.
// A person is {name, thumbnail?, photo?}, and a photo is {id, thumbnail}.

import { get } from "./api.js";
import { ask, confirmButtons, openDialog } from "./dialogs.js";
import { button, counted, fill, h, pair, thumbnail } from "./dom.js";
import { edit, gallery } from "./gallery.js";
import { live } from "./live.js";
import { toast } from "./notices.js";
import { addressOf } from "./people.js";
import { askWho } from "./who.js";

const FINAL = "This cannot be undone.";

export const rename = (person) =>
  askForName(person, `Rename ${person.name}`, {
    label: "New name",
    value: person.name,
    fresh: (name) => `Rename to “${name}”`,
  });

export const merge = (person) =>
  askForName(person, `Merge ${person.name}`, { label: "Who is the same person?", fresh: null });

/** A new name renames the person, and someone who is there already takes them in. */
async function askForName(person, title, options) {
  const { name, photo } = person;
  const send = (to) => edit("rename", { name, person: { name: to.name, new: to.isNew } });
  const who = { ...options, without: name, like: () => !options.value && { photo } };
  const { to, renamed } =
    (await askWho(title, person.thumbnail, who, async (to) => ({
      to,
      renamed: to.isNew && (await send(to)),
    }))) ?? {};
  if (!to) return;
  if (renamed) return finish(renamed, `Renamed ${name} to ${renamed.name}.`, name);
  const merged = await ask("Are these one person?", (settle) => [
    pair(person, to),
    h("p", {}, `${to.name} will get every photo of ${name}.`),
    confirmButtons("primary", `Merge into ${to.name}`, () => settle(() => send(to))),
  ]);
  if (merged) finish(merged, `Merged ${name} into ${merged.name}.`, name);
}

export async function movePhoto({ name }, { id, thumbnail: picture }) {
  const who = { without: name, like: () => ({ photo: id }) };
  const moved = await askWho("Move this photo", picture, who, (to) =>
    edit("move-photo", { id, person: { name: to.name, new: to.isNew } }),
  );
  if (moved) finish(moved, `Moved the photo to ${moved.name}.`, name, picture);
}

export async function removePerson({ name }) {
  const describe = ({ found, photos: [first] }) => [
    first?.thumbnail,
    `The name ${name} and ${counted(found, "photo")} will be erased from the gallery` +
      `${gallery.sightings ? ", with their faces in scanned photos" : ""}. ${FINAL}`,
  ];
  const send = () => edit("remove-person", { name });
  const removed = await confirmErasure(`Remove ${name}?`, name, describe, send);
  if (!removed) return;
  const { erased, still_named: named } = removed;
  const sightings = erased ? ` and ${counted(erased, "sighting")}` : "";
  const advice = ` The XMP of ${counted(named, "photo")} still names them: run “polarface export”.`;
  finish(removed, `Removed ${name}${sightings}.${named ? advice : ""}`, name);
}

export async function removePhoto({ name }, { id, thumbnail: picture }) {
  const last = `It is the only one, so ${name} will be removed too. `;
  const describe = ({ found }) => [picture, (found === 1 ? last : "") + FINAL];
  const send = () => edit("remove-photo", { id });
  const removed = await confirmErasure("Remove this photo?", name, describe, send);
  if (removed) finish(removed, "Removed the photo.", name);
}

/** The button appears only with the person's photos as they are now. */
function confirmErasure(title, name, describe, send) {
  return ask(title, (settle) => {
    const [facts, content] = [h("div.verdict"), h("div.stack", { hidden: true })];
    fill(
      content,
      facts,
      confirmButtons("danger.primary", "Remove", () => settle(send)),
    );
    function show(photos) {
      const [picture, text] = describe(photos);
      fill(facts, thumbnail(picture), h("p", {}, text));
    }
    return live(content, (signal) => get("photos", { name }, signal), show);
  });
}

/** Say what was done to `name`. If they are gone, their screen gives way to what follows them. */
function finish(answer, message, name, picture) {
  const [before, after] = [addressOf(name), answer.name ? addressOf(answer.name) : "#/people"];
  const go = (from, to) => answer.gone && location.hash === from && location.replace(to);
  go(before, after);
  const whenUndone = () => go(after, before);
  toast(message, { edits: answer.undo ? [answer] : [], picture, whenUndone });
  if (answer.undone_by_sync.length) warnOfSync(answer.undone_by_sync);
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
  dialog.classList.add("lasting");
}
