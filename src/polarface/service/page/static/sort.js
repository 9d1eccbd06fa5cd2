// The Sort screen: a batch of photos, their faces in groups, and a name for each group.

import { nameFaces } from "./adding.js";
import { get, post, upload } from "./api.js";
import { button, counted, fill, h, heading, progress, thumbnail } from "./dom.js";
import { acceptDrops, chooser, dropZone } from "./files.js";
import { live } from "./live.js";

const MOST_FACES = 2000; // the server groups no more
const UPLOADS_AT_ONCE = 2;
const FACES_SHOWN = 4;

export function sortScreen() {
  const [body, controls] = [h("div.stack"), h("div.actions")];
  const summary = "Group the faces in many photos by person, then name each group.";
  const element = h("section.stack", {}, heading("Sort", summary, controls), body);
  let current = null;

  function reset() {
    current = null;
    fill(controls);
    const hint = "Or a whole folder. Nothing is added to the gallery until you name a group.";
    const zone = dropZone("photos", hint, chooser("primary", sort));
    fill(body, acceptDrops(zone, sort));
  }

  async function sort(photos) {
    current = photos;
    const isCurrent = () => current === photos;
    const show = (...content) => isCurrent() && fill(body, ...content);
    const showProgress = (...state) => show(h("div.card.padded", {}, progress(...state)));
    fill(controls, button("", "Start again", reset));

    const { found, skipped } = await findFaces(photos, showProgress, isCurrent);
    const faces = found.flat();
    if (!isCurrent()) return;
    showProgress(`Grouping ${counted(faces.length, "face")}`);
    const sealed = found.map((own) => own.map((face) => face.sealed));
    const { groups, message } = await post("group", { photos: sealed }).catch((error) => error);
    if (!groups) return show(h("p.notice.bad", { role: "alert" }, message));

    const totals = `${counted(faces.length, "face")} from ${counted(found.length, "photo")}`;
    const advice = groups.length > 0 && " Untick any face that does not belong.";
    const cards = groups.map((group, index) =>
      card(
        group.name,
        group.faces.map((at) => faces[at]),
        index + 1,
      ),
    );
    show(
      h("p", { role: "status" }, `${totals}, in ${counted(groups.length, "group")}.`, advice),
      skipped.length > 0 && skippedList(skipped),
      h("div.groups", {}, cards),
    );
  }

  reset();
  return { element };
}

/** Resolves to the faces of each photo that has any, and the reason for each other photo. */
async function findFaces(photos, showProgress, isWanted) {
  const [found, skipped, waiting] = [[], [], photos.entries()];
  let [done, faces] = [0, 0];

  async function findIn(photo) {
    const tooMany = `${photo.name}: this batch is full, at ${counted(MOST_FACES, "face")}. Sort it in the next.`;
    if (faces >= MOST_FACES) throw new Error(tooMany);
    const answer = await upload("detect", photo);
    const sure = answer.faces.filter((face) => face.sure);
    if (!sure.length) throw new Error(`${photo.name}: ${answer.message}`);
    if ((faces += sure.length) > MOST_FACES) throw new Error(tooMany);
    return sure.map((face) => ({ ...face, photo }));
  }

  async function work() {
    for (const [index, photo] of waiting) {
      if (!isWanted()) return;
      showProgress(
        `Finding faces: ${done} of ${counted(photos.length, "photo")}`,
        done,
        photos.length,
      );
      await findIn(photo).then(
        (own) => (found[index] = own),
        (error) => skipped.push(error.message),
      );
      done += 1;
    }
  }

  await Promise.all(Array.from({ length: UPLOADS_AT_ONCE }, work));
  return { found: found.filter(Boolean), skipped };
}

function skippedList(reasons) {
  const summary = h(
    "summary",
    {},
    `${counted(reasons.length, "photo was", "photos were")} left out`,
  );
  return h(
    "details.notice",
    {},
    summary,
    h(
      "ul",
      {},
      reasons.map((reason) => h("li", {}, reason)),
    ),
  );
}

function card(knownName, faces, number) {
  const ticks = faces.map(({ photo }) =>
    h("input", { type: "checkbox", checked: true, "aria-label": photo.name }),
  );
  const choices = faces.map((face, at) =>
    h("label.tick", { title: face.photo.name }, thumbnail(face.thumbnail), ticks[at]),
  );

  // Added faces stay on show but are locked, so the rest can be ticked and given another name.
  async function name() {
    const chosen = faces.filter((_, at) => ticks[at].checked && !ticks[at].disabled);
    fill(note, !chosen.length && "Tick the faces to add.");
    if (!chosen.length) return;
    const pictures = chosen.slice(0, FACES_SHOWN).map((face) => thumbnail(face.thumbnail));
    const added = await nameFaces(chosen, {
      title: `Name ${counted(chosen.length, "face")}`,
      content: h("div.faces", {}, pictures),
      whenUndone: () => lock(added, false),
    });
    lock(added, true);
  }

  function lock(some, locked) {
    for (const face of some) ticks[faces.indexOf(face)].disabled = locked;
    fill(note, ticks.every((tick) => tick.disabled) && "All added.");
  }

  const note = h("span.muted", { role: "status" });
  return h(
    "section.card.padded.stack",
    { "aria-label": `Group ${number}` },
    h(
      "div.actions",
      {},
      h("h2", {}, `Group ${number}`),
      h("small", {}, counted(faces.length, "face")),
      knownName && badge(knownName),
    ),
    h("div.ticks", {}, choices),
    h("div.actions", {}, button("primary", "Name these faces", name), note),
  );
}

function badge(name) {
  const text = h("span.badge", {}, `Looks like ${name}`);
  const load = (signal) => get("photos", { name }, signal);
  return live(text, load, ({ exists }) => (text.hidden = !exists));
}
