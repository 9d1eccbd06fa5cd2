// A photo, and the camera, each with the names of its faces.

import { post, sleep, upload } from "./api.js";
import { boxOverlay, nameOf, pictureWith, styleOf } from "./boxes.js";
import { cameraView } from "./camera.js";
import { button, counted, fill, fillList, h, thumbnail } from "./dom.js";
import { showFace } from "./face.js";
import { live } from "./live.js";

const FRAME_MILLISECONDS = 150;
const FRESH_MILLISECONDS = 2000; // how long after a frame was taken its names may be shown
const PATIENCE_MILLISECONDS = 8000;

const layOut = (picture, side) =>
  h("div.viewer", {}, picture, h("aside.card", { "aria-label": "Faces" }, side));

/** The photo is sent once. Its faces are named again whenever the gallery changes. */
export function photoViewer(photo) {
  const [stage, title, list] = [h("div.stage"), h("div", { role: "status" }), h("ul.choices")];
  const boxes = boxOverlay((face) => showFace(photo, face));
  let found;

  async function load(signal) {
    if (!found) {
      found = await upload("detect", photo, { preview: true }, signal);
      if (found.preview) fill(stage, await pictureWith(boxes, found.preview, photo.name));
    }
    const sealed = found.faces.map((face) => face.sealed);
    const { verdicts } = await post("identify-faces", { faces: sealed }, signal);
    return found.faces
      .map((face, at) => ({ ...face, ...verdicts[at] }))
      .filter((face) => face.status !== "no_face")
      .sort((one, other) => one.box[0] - other.box[0])
      .map((face, at) => ({ ...face, place: `${at + 1}` }));
  }

  function show(faces) {
    const count = [h("h2", {}, counted(faces.length, "face"))];
    const hint = h("p.muted.fine", {}, "Choose a face to name it, or to see why.");
    fill(title, faces.length ? [count, hint] : h("p", {}, found.message));
    boxes.show(faces);
    fillList(list, faces, row);
  }

  function row(face) {
    const verdict = h("small", {}, face.name ? "Recognised" : "Name this face");
    const text = h("span", {}, h("strong", {}, nameOf(face)), verdict);
    const label = [thumbnail(face.thumbnail), text, h("span.place", {}, face.place)];
    return button(`choice.${styleOf(face)}`, label, () => showFace(photo, face));
  }

  return layOut(stage, live(h("div.stack", {}, title, list), load, show, "Looking for faces"));
}

/**
 * Nothing here is chosen while it moves: a tap takes a photo, whose faces then hold still.
 * A name is withdrawn when its frame grows old, whatever has stalled.
 */
export function cameraViewer({ take, stop }) {
  const boxes = boxOverlay(() => camera.shoot());
  const camera = cameraView({ take, stop, overlay: boxes });
  const status = h("p", { role: "status" }, "Starting the camera…");
  let expiry;

  function show(faces, text) {
    clearTimeout(expiry);
    boxes.show(faces);
    if (status.textContent !== text) fill(status, text);
  }

  async function nameFrame() {
    const staleAt = performance.now() + FRESH_MILLISECONDS;
    const frame = await camera.snapshot();
    const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
    const { faces } = await upload("identify", frame, {}, signal);
    if (!camera.running) return;
    const left = staleAt - performance.now();
    if (left <= 0) return show([], "The server is too slow for live names. Take a photo instead.");
    show(faces, inView(faces));
    expiry = setTimeout(() => show([], "Waiting for a new answer…"), left);
  }

  async function keepNaming() {
    do {
      const pause = sleep(FRAME_MILLISECONDS);
      if (!camera.running) show([], "Waiting for the camera…");
      else if (!document.hidden) await nameFrame().catch((error) => show([], error.message));
      await pause;
    } while (camera.isConnected);
  }

  keepNaming();
  const hint = h("p.muted.fine", {}, "To name someone, or to see why, take a photo.");
  return layOut(camera, h("div.stack", {}, h("h2", {}, "In view"), status, hint));
}

function inView(faces) {
  const names = faces.flatMap((face) => face.name ?? []).sort();
  const unknown = faces.length - names.length;
  const all = unknown ? [...names, counted(unknown, "unknown face")] : names;
  return new Intl.ListFormat("en").format(all) || "Nobody";
}
