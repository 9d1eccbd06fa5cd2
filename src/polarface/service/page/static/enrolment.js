// Adding faces to the gallery, with progress and the reason for each refusal.

import { upload } from "./api.js";
import { form, nameField, openDialog } from "./dialogs.js";
import { button, counted, fill, h, icon, progress, thumbnail } from "./dom.js";
import { acceptDrops, chooser, dropZone, openCamera } from "./inputs.js";

/** Enrol faces ({photo, number?, thumbnail?}) and report in `place`. Returns those accepted. */
export async function enrol(name, faces, place) {
  const [state, refusals] = [h("div", { role: "status" }), h("ul.refusals")];
  const counts = { enrolled: 0, unchanged: 0 };
  const accepted = [];
  fill(place, state, refusals);

  function summarise() {
    const { enrolled, unchanged } = counts;
    const added = enrolled > 0 && `Added ${counted(enrolled, "photo")} of ${name}. `;
    const held =
      unchanged > 0 && `${counted(unchanged, "photo was", "photos were")} there already.`;
    fill(state, h("p.notice.good", {}, added, held));
  }

  async function add(face, force) {
    const query = { name, force, ...(face.number && { face: face.number }) };
    const answer = await upload("enroll", face.photo, query).catch((error) => error);
    if (!answer.message) {
      counts[answer.status] += 1;
      accepted.push(face);
      return;
    }
    async function insist() {
      row.remove();
      await add(face, true);
      summarise();
    }
    const row = h(
      "li.notice.bad",
      {},
      face.thumbnail && thumbnail(face.thumbnail),
      h("span", {}, answer.message),
      answer.can_force && button("small", "Add anyway", insist),
    );
    refusals.append(row);
  }

  for (const [done, face] of faces.entries()) {
    fill(state, progress(`Adding photo ${done + 1} of ${faces.length}`, done, faces.length));
    await add(face, false);
  }
  summarise();
  return accepted;
}

/** Take photos of one person from files or the camera. Resolves when the dialog closes. */
export async function addPhotos(knownName) {
  const field = knownName === undefined ? nameField("Name") : null;
  const [source, report] = [h("div"), h("div")];
  let camera;
  let work;

  function take(photos) {
    if (field?.isValid() === false) return;
    const name = knownName ?? field.name;
    const faces = photos.map((photo) => ({ photo }));
    work = Promise.resolve(work).then(() => enrol(name, faces, report));
  }

  function showFiles() {
    camera?.stop();
    const choose = chooser("primary", "Choose photos", take);
    // The chooser opens only once there is a name to file its photos under.
    choose.addEventListener(
      "click",
      (event) => field?.isValid() === false && event.stopPropagation(),
      true,
    );
    const start = button("", [icon("camera"), "Use the camera"], showCamera);
    const hint = "One is enough. Each should show this person alone, from the front.";
    fill(source, dropZone("photo", "Drop photos here", hint, choose, start));
  }

  async function showCamera() {
    try {
      const opened = await openCamera();
      camera?.stop();
      camera = opened;
    } catch (error) {
      fill(report, h("p.notice.bad", { role: "alert" }, error.message));
      return;
    }
    if (!dialog.open) return camera.stop();
    const shoot = async () => take([await camera.snapshot()]);
    const shutter = button("primary", [icon("camera"), "Take photo"], shoot);
    const actions = h("div.actions.centred", {}, shutter, button("", "Use files", showFiles));
    fill(source, h("div.stack", {}, camera.video, actions));
    shutter.focus();
  }

  showFiles();
  const done = h(
    "div.actions.end",
    {},
    button("", "Done", () => dialog.close()),
  );
  const title = field ? "Add a person" : `Add photos of ${knownName}`;
  const next = () => source.querySelector("button").focus();
  const dialog = openDialog(title, field && form(next, field.element), source, report, done);
  await acceptDrops(dialog, take).closed;
  camera?.stop();
  const wasWorking = report.querySelector("progress");
  await work;
  if (wasWorking) openDialog(title, report);
}
