// The cards of Review, and their parts. Each is given {ids, name?, thumbnail?}: faces, and who they
// may be.

import { post } from "./api.js";
import { asPerson, tag, withShortcuts } from "./archive.js";
import { attempts, button, counted, failure, fill, h, pair, thumbnail } from "./dom.js";
import { openPhoto } from "./photo.js";
import { momentOf } from "./times.js";
import { askWho } from "./who.js";

const FACES_AT_ONCE = 24;
const unticked = new Set(); // a card is drawn anew when its group changes

export const loadFaces = async (ids) => (await post("archive/faces", { ids })).faces;
const theseFaces = (ids) => counted(ids.length, "face");

/** The buttons that answer for `chosen()`, and the place where their failure is shown. */
export function answers({ name }, chosen, picture, toIgnore = chosen) {
  const state = h("div");
  const attempt = attempts(state);

  function action(kind, label, key, act, ids = chosen) {
    const run = () =>
      attempt(async () => {
        if (!ids().length) throw new Error("Tick at least one face.");
        await act(ids());
      });
    return button(kind, label, run, { "aria-keyshortcuts": key });
  }

  const give = (ids, person) =>
    tag(ids, asPerson(person), (answer) => `Named ${theseFaces(ids)} ${answer.name}.`);
  const refuse = (ids) =>
    tag(ids, { not_name: name }, () => `Marked ${theseFaces(ids)} as not ${name}.`);
  const ignore = (ids) => tag(ids, { ignore: true }, () => `Ignored ${theseFaces(ids)}.`);
  function ask(ids) {
    const like = () => ({ first: name });
    askWho(`Name ${theseFaces(ids)}`, picture(), { like }, (person) => give(ids, person));
  }
  return {
    state,
    yes: (label) => action("primary", label, "Y", (ids) => give(ids, { name })),
    no: (label) => action("", label, "N", refuse),
    who: (kind, label) => action(kind, label, "W", ask),
    ignore: (kind) => action(kind, "Ignore", "I", ignore, toIgnore),
  };
}

/** Faces with ticks. Only those that have been shown can be named: a name is taken as a fact. */
export function ticks(ids, { captioned } = {}) {
  const [grid, end, shown] = [h("div.ticks"), h("div.actions"), []];
  let asked = 0;

  function tick(face) {
    const onchange = () => (box.checked ? unticked.delete(face.id) : unticked.add(face.id));
    const checked = !unticked.has(face.id);
    const title = captioned ? `${momentOf(face.time)} · ${face.file}` : face.file;
    const box = h("input", { type: "checkbox", checked, onchange, "aria-label": title });
    const caption = captioned && h("small", {}, title);
    return h("label.tick", { title }, thumbnail(face.thumbnail), box, caption);
  }

  async function extend() {
    const from = asked;
    asked += FACES_AT_ONCE;
    try {
      const faces = await loadFaces(ids.slice(from, asked));
      shown.push(...faces);
      grid.append(...faces.map(tick));
      const left = ids.length - asked;
      fill(
        end,
        left > 0 && button("quiet.small", `Show more (${left.toLocaleString("en")} left)`, extend),
      );
    } catch (error) {
      asked = from;
      fill(end, failure(error.message, "Try again", extend));
    }
  }

  extend();
  const ticked = () => shown.filter((face) => !unticked.has(face.id));
  return {
    elements: [grid, end],
    chosen: () => ticked().map((face) => face.id),
    notUnticked: () => ids.filter((id) => !unticked.has(id)),
    picture: () => ticked()[0]?.thumbnail,
  };
}

export function card(kind, label, ...content) {
  return withShortcuts(h(`div.card.${kind}`, { role: "group", "aria-label": label }, content));
}

export function groupCard(item) {
  const faces = ticks(item.ids);
  const { state, who, ignore } = answers(item, faces.chosen, faces.picture, faces.notUnticked);
  const badge = item.name && h("span.badge", {}, `Looks like ${item.name}`);
  return card(
    "padded.stack",
    `Group of ${theseFaces(item.ids)}`,
    h("div.actions", {}, h("h3", {}, theseFaces(item.ids)), badge),
    faces.elements,
    state,
    h("div.actions", {}, who("primary", "Name these faces"), ignore("")),
  );
}

export function guessesCard(item) {
  const faces = ticks(item.ids);
  const { state, yes, no, who } = answers(item, faces.chosen, faces.picture);
  const text = h("p", {}, item.name, h("small", {}, counted(item.ids.length, "guess", "guesses")));
  return card(
    "padded.stack",
    `Guesses of ${item.name}`,
    h("div.chosen", {}, thumbnail(item.thumbnail), text),
    faces.elements,
    state,
    h("div.actions", {}, yes("Confirm"), no("Not them"), who("", "Someone else")),
  );
}

/** One face, drawn by `draw(picture)`, with a link to its photo if there is one. */
function oneFace(item, draw) {
  const element = h("div.one", {}, draw(null));
  let face;

  async function load() {
    try {
      [face] = await loadFaces(item.ids);
      const open = () => openPhoto(face.photo);
      const file = face?.photo
        ? button("quiet.small.file", face.file, open)
        : h("small", {}, face?.file);
      fill(element, draw(face?.thumbnail), file);
    } catch (error) {
      fill(element, failure(error.message, "Try again", load));
    }
  }

  load();
  return {
    element,
    ...answers(
      item,
      () => item.ids,
      () => face?.thumbnail,
    ),
  };
}

export function questionCard(item) {
  const draw = (picture) => pair({ thumbnail: picture, name: "This face" }, item);
  const { element, state, yes, no, who, ignore } = oneFace(item, draw);
  const question = `Is this ${item.name}?`;
  const buttons = [yes("Yes"), no("No"), who("quiet.small", "Someone else"), ignore("quiet.small")];
  // The buttons come first, so that the focus keeps its place among them in the next card.
  return card(
    "question",
    question,
    h("h3", {}, question),
    h("div.actions", {}, buttons),
    state,
    element,
  );
}

export function singleCard(item) {
  const { element, state, who, ignore } = oneFace(item, (picture) => thumbnail(picture));
  const buttons = [who("small", "Name"), ignore("quiet.small")];
  return card("question", "Unknown face", h("div.actions", {}, buttons), state, element);
}
