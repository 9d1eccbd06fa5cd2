// The Recognise screen: a photo or the camera, with a box and a name on each face.

import { get, upload } from "./api.js";
import { button, counted, fill, h, heading, icon, progress, reporting, thumbnail } from "./dom.js";
import { showFace } from "./face.js";
import { acceptDrops, chooser, dropZone, openCamera } from "./inputs.js";
import { welcome } from "./welcome.js";

const FRAME_MILLISECONDS = 150;
const nameOf = (face) => face.name ?? "Unknown";

export function recogniseScreen() {
  const [banner, body, picture] = [h("div"), h("div"), h("div.picture")];
  const [boxes, list, state] = [h("div.boxes"), h("div.face-list"), h("div", { role: "status" })];
  const controls = h("div.actions");
  const summary = "See who is in a photo, or in front of the camera. The photo is not kept.";
  const element = h("section.stack", {}, heading("Recognise", summary, controls), banner, body);
  let source = null; // the photo or the camera; an answer about an earlier one is dropped
  let shown = { photo: null, faces: [] };

  const choose = (kind) => chooser(kind, "Choose a photo", showPhoto, { multiple: false });
  const startCamera = () => button("", [icon("camera"), "Use the camera"], showCamera);

  function reset() {
    setSource(null);
    fill(controls);
    const hint = "JPEG, PNG and most other formats. Dark or tilted faces are fine.";
    fill(body, dropZone("photo", "Drop a photo here", hint, choose("primary"), startCamera()));
  }

  function setSource(next) {
    source?.stop?.();
    source = next;
  }

  function layOut(next, media, cameraButton) {
    setSource(next);
    draw(null, []);
    fill(state, progress("Looking for faces"));
    fill(picture, media, boxes);
    fill(controls, choose(""), cameraButton);
    const side = h("aside.card.stack", { "aria-label": "Faces" }, state, list);
    fill(body, h("div.viewer", {}, h("div.stage", {}, picture), side));
  }

  async function showPhoto([photo]) {
    layOut(photo, null, startCamera());
    const answer = await upload("identify", photo, { preview: true }).catch((error) => error);
    if (source !== photo) return;
    if (answer.preview) showMedia(h("img", { src: answer.preview, alt: photo.name }));
    draw(photo, answer.faces ?? [], answer.message);
  }

  async function showCamera() {
    const camera = await openCamera();
    if (!element.isConnected) return camera.stop();
    const stop = button("", "Stop the camera", reset);
    layOut(camera, null, stop);
    showMedia(camera.video);
    stop.focus();
    while (source === camera) {
      const pause = new Promise((resume) => setTimeout(resume, FRAME_MILLISECONDS));
      if (!document.hidden && !document.querySelector("dialog")) {
        const frame = await camera.snapshot();
        const answer = await upload("identify", frame).catch((error) => error);
        const message = answer.faces ? "No face in view." : answer.message;
        if (source === camera) draw(frame, answer.faces ?? [], message);
      }
      await pause;
    }
  }

  function showMedia(media) {
    // The boxes are placed in shares of the picture, so it must have the media's shape.
    media.onload = media.onresize = () => {
      const ratio =
        media.naturalWidth / media.naturalHeight || media.videoWidth / media.videoHeight;
      picture.style.setProperty("--ratio", ratio);
    };
    media.onload();
    fill(picture, media, boxes);
  }

  function draw(photo, found, whyNone) {
    const faces = found.toSorted((one, other) => one.box[0] - other.box[0]);
    shown = { photo, faces };
    const title = faces.length ? counted(faces.length, "face") : (whyNone ?? "");
    if (state.firstChild?.firstChild?.textContent !== title) {
      const hint = h("p.muted.fine", {}, "Choose a face to see why.");
      fill(state, faces.length ? [h("h2", {}, title), hint] : h("p.notice", {}, title));
    }
    updateButtons(boxes, (box, face) => {
      const [left, top, width, height] = face.box.map((share) => `${100 * share}%`);
      Object.assign(box.style, { left, top, width, height });
      box.tabIndex = -1; // the list is the keyboard's way to the same faces
      box.firstChild.textContent = nameOf(face);
    });
    updateButtons(list, (row, face) => {
      const verdict = h("small", {}, face.name ? "Recognised" : "Name this face");
      const text = h("span", {}, h("strong", {}, nameOf(face)), verdict);
      fill(row.firstChild, thumbnail(face.thumbnail), text);
    });
  }

  /** Reuse the buttons from frame to frame, so that focus and a click in progress survive. */
  function updateButtons(parent, update) {
    while (parent.children.length > shown.faces.length) parent.lastChild.remove();
    for (const [index, face] of shown.faces.entries()) {
      if (!parent.children[index]) parent.append(button("", h("span"), () => open(index)));
      parent.children[index].className = face.name ? "known" : "unknown";
      update(parent.children[index], face);
    }
  }

  async function open(index) {
    const { photo, faces } = shown;
    if (!(await showFace(photo, faces[index]))) return;
    await checkForEmptyGallery();
    if (source === photo) await showPhoto([photo]);
  }

  const checkForEmptyGallery = reporting(async () => {
    const { total } = await get("names");
    fill(banner, total === 0 && welcome(checkForEmptyGallery));
  });

  reset();
  acceptDrops(element, showPhoto);
  return { element, enter: checkForEmptyGallery, leave: () => source?.stop && reset() };
}
