// The dialog that shows a scanned photo with its faces marked, and corrects them.

import { get } from "./api.js";
import { asPerson, tag } from "./archive.js";
import { boxOverlay, nameOf, pictureWith, styleOf } from "./boxes.js";
import { ask, openDialog } from "./dialogs.js";
import { attempts, button, failure, fill, fillList, h, icon, thumbnail } from "./dom.js";
import { live } from "./live.js";
import { holdToasts } from "./notices.js";
import { dateOf } from "./times.js";
import { whoIsThis } from "./who.js";

/** `others` are the ids of the photos that the arrows go through. */
export function openPhoto(id, others = [id]) {
  const place = h("div");
  let at = others.indexOf(id);

  function step(by) {
    at = (at + by + others.length) % others.length;
    fill(place, viewer(others[at]));
  }

  const arrow = (name, label, by) =>
    button("round", icon(name), () => step(by), { "aria-label": label });
  const arrows = h("div.actions", {}, arrow("previous", "Previous", -1), arrow("next", "Next", 1));
  step(0);
  const dialog = openDialog("Photo", place, others.length > 1 && arrows);
  dialog.classList.add("wide");
  holdToasts(dialog);
  dialog.onkeydown = ({ key }) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (by && others.length > 1) step(by);
  };
}

function viewer(id) {
  const [stage, about, list] = [h("div.stage"), h("div"), h("ul.choices")];
  const boxes = boxOverlay(correct);

  async function loadPicture() {
    try {
      const { picture } = await get("archive/picture", { id });
      fill(stage, await pictureWith(boxes, picture, ""));
    } catch (error) {
      fill(stage, failure(error.message, "Try again", loadPicture));
    }
  }

  function show({ path, time, faces }) {
    const placed = faces
      .toSorted((one, other) => one.box[0] - other.box[0])
      .map((face, index) => ({ ...face, place: `${index + 1}` }));
    fill(about, h("h3", {}, dateOf(time)), h("p.muted.fine", {}, path));
    boxes.show(placed.filter((face) => !face.ignored));
    fillList(list, placed, row);
  }

  loadPicture();
  const view = live(
    h("div.stack", {}, about, list),
    (signal) => get("archive/photo", { id }, signal),
    show,
  );
  view.ofArchive = true;
  return h("div.viewer", {}, stage, h("aside", { "aria-label": "Faces" }, view));
}

function row(face) {
  const status = face.name ? (face.confirmed ? "Confirmed" : "A guess") : "Name this face";
  const text = [h("strong", {}, nameOf(face)), h("small", {}, face.ignored ? "Ignored" : status)];
  const label = [thumbnail(face.thumbnail), h("span", {}, text), h("span.place", {}, face.place)];
  return button(`choice.${styleOf(face)}`, label, () => correct(face));
}

function correct({ id, name, confirmed, ignored, thumbnail: picture }) {
  ask("This face", (settle) => {
    const state = h("div");
    const attempt = attempts(state);
    const say = (what, describe) => settle(() => tag([id], what, describe));
    const give = (person) => say(asPerson(person), (answer) => `Named this face ${answer.name}.`);
    const answer = (kind, label, act) => button(kind, label, () => attempt(act));
    const buttons = [
      name && !confirmed && answer("primary", `Yes, it is ${name}`, () => give({ name })),
      name &&
        answer("", `Not ${name}`, () => say({ not_name: name }, () => `This is not ${name}.`)),
      !ignored && answer("", "Ignore", () => say({ ignore: true }, () => "Ignored this face.")),
    ];
    return [
      h("div.verdict", {}, thumbnail(picture, "This face"), h("div.actions", {}, buttons)),
      state,
      whoIsThis(give, { like: () => ({ first: name }) }),
    ];
  });
}
