// The dialogs that add faces to a person: from files, from the camera, or faces already found.

import { additions } from "./additions.js";
import { cameraView } from "./camera.js";
import { openDialog } from "./dialogs.js";
import { button, counted, fill, h, icon, progress, thumbnail } from "./dom.js";
import { acceptDrops, chooser, dropZone } from "./files.js";
import { toast } from "./notices.js";
import { whoIsThis } from "./who.js";

/** Take photos from files or the camera, for `person` or for someone to be chosen. */
export async function addPhotos(person) {
  const batch = newBatch({ person, fromPhotos: true });
  const source = h("div");
  const take = (files) => batch.take(files.map((file) => ({ file })));

  function showFiles() {
    const start = button("", [icon("camera"), "Use the camera"], showCamera);
    const hint = "One clear photo is enough. In a group photo, you choose the face.";
    fill(source, dropZone("photo", hint, chooser("primary", take), start));
  }

  function showCamera() {
    fill(source, cameraView({ take: (photo) => take([photo]), stop: showFiles }));
  }

  showFiles();
  const done = button("", "Done", () => dialog.close());
  const content = [batch.who, source, batch.list, h("div.actions.end", {}, done)];
  const dialog = openDialog(person ? "Add photos" : "Add a person", content);
  await acceptDrops(dialog, take).closed;
  await batch.finish();
}

/** Ask whose this face is, under `content`, and add it. */
export async function nameFace(face, { title, content }) {
  const batch = newBatch({ whenSettled: () => dialog.close(), like: face });
  const dialog = openDialog(title, content, batch.who, batch.list);
  dialog.classList.add("naming");
  batch.take([{ face }]);
  await dialog.closed;
  await batch.finish();
}

/**
 * The person, the rows and their progress. Nothing goes on after `finish`.
 *
 * People who resemble the face `like` are suggested. With `fromPhotos`, the first face that is
 * found serves for that, and is shown above the question.
 */
function newBatch({ person, like, fromPhotos, whenSettled }) {
  const [who, subject, status] = [h("div.stack"), h("div.subject"), h("div.batch")];
  const { rows, ...list } = additions({ whenChanged, whenLost: askForPerson });
  const inState = (...states) => rows.filter((row) => states.includes(row.state));
  const [meter, stop] = [h("div", { role: "status" }), button("", "Stop", list.stop)];
  let [control, face] = [null, like];

  function askForPerson(why) {
    control = whoIsThis(setPerson, { like: () => ({ face: face?.sealed }) });
    fill(who, why && h("p.notice.bad", { role: "alert" }, why), subject, control);
    list.setPerson(null);
  }

  function setPerson(chosen) {
    control = null;
    const text = h("p", {}, h("small", {}, chosen.isNew ? "New person" : "Adding to"), chosen.name);
    const change = button("", "Change", askForPerson, { "aria-label": "Change the person" });
    fill(who, h("div.chosen", {}, thumbnail(chosen.thumbnail), text, change));
    list.setPerson(chosen);
  }

  function whenChanged() {
    const [working, open] = [inState("working").length, inState("group", "doubted").length];
    const waiting = `${counted(open, "photo needs", "photos need")} your answer.`;
    if (working) fill(meter, progress(`${working} to go`, rows.length - working, rows.length));
    else fill(meter, open > 0 && rows.length > 1 && waiting);
    if (working ? !stop.isConnected : stop.isConnected) fill(status, meter, working > 0 && stop);

    const unnamed = inState("unnamed")[0]?.face;
    if (fromPhotos && unnamed && unnamed !== face) {
      face = unnamed;
      fill(subject, thumbnail(face.thumbnail, "The face in question"));
      control?.refresh();
    }
    if (inState("added", "held", "skipped").length === rows.length) whenSettled?.();
  }

  /** Stop, and say what was added. */
  async function finish() {
    await list.stop();
    const added = inState("added").toSorted((one, other) => one.order - other.order);
    const names = new Intl.ListFormat("en").format(new Set(added.map((row) => row.name)));
    const held = inState("held").length;
    const left = fromPhotos
      ? rows.length - added.length - held
      : inState("failed", "doubted").length;
    const sentences = [
      added.length > 0 && `Added ${counted(added.length, "photo")} of ${names}.`,
      held > 0 && `${counted(held, "photo was", "photos were")} there already.`,
      left > 0 && `${counted(left, "photo was", "photos were")} not added.`,
    ].filter(Boolean);
    const edits = added.map((row) => row.edit);
    const picture = added.at(-1)?.face.thumbnail;
    if (sentences.length) toast(sentences.join(" "), { edits, picture });
  }

  if (person) setPerson(person);
  else askForPerson();
  return { who, list: [fill(status, meter), list.element], take: list.take, finish };
}
