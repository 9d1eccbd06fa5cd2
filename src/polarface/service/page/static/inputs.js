// Where photos come from: files that are chosen or dropped, and the camera.

import { button, h, icon, reporting } from "./dom.js";

/** A button that opens the file chooser. */
export function chooser(kind, label, take, { multiple = true } = {}) {
  const input = h("input", { type: "file", accept: "image/*,.heic", multiple, hidden: true });
  input.onchange = reporting(() => {
    const files = [...input.files];
    input.value = "";
    return files.length && take(files);
  });
  return h(
    "span.chooser",
    {},
    button(kind, [icon("photo"), label], () => input.click()),
    input,
  );
}

/** Let files and folders be dropped on an element. */
export function acceptDrops(element, take) {
  element.ondragover = (event) => {
    event.preventDefault();
    element.classList.add("dragging");
  };
  element.ondragleave = () => element.classList.remove("dragging");
  element.ondrop = reporting(async (event) => {
    event.preventDefault();
    element.classList.remove("dragging");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesIn(entry) : item.getAsFile();
    });
    const files = (await Promise.all(found)).flat();
    if (files.length) await take(files);
  });
  return element;
}

async function filesIn(folder) {
  const reader = folder.createReader();
  const files = [];
  for (;;) {
    const entries = await new Promise((...settle) => reader.readEntries(...settle));
    if (!entries.length) return files;
    for (const entry of entries.filter(({ name }) => !name.startsWith("."))) {
      if (entry.isDirectory) files.push(...(await filesIn(entry)));
      else files.push(await new Promise((...settle) => entry.file(...settle)));
    }
  }
}

export function dropZone(symbol, title, hint, ...buttons) {
  const text = [h("h2", {}, title), h("p.muted", {}, hint)];
  return h("div.drop", {}, icon(symbol), text, h("div.actions", {}, buttons));
}

const CAMERA_FAILURES = {
  NotAllowedError: "The browser may not use the camera. Allow it in this site's settings.",
  NotFoundError: "No camera was found. Connect one, or choose a photo.",
};

/** Start the camera. Call `stop` when it is no longer shown. */
export async function openCamera() {
  if (!navigator.mediaDevices) {
    throw new Error("Browsers give the camera only to https:// pages and to localhost.");
  }
  const wanted = { video: { width: { ideal: 1280 }, facingMode: "user" } };
  const stream = await navigator.mediaDevices.getUserMedia(wanted).catch(({ name }) => {
    throw new Error(CAMERA_FAILURES[name] ?? "The camera did not start. Close what else uses it.");
  });
  const video = h("video", { srcObject: stream, muted: true, playsInline: true, autoplay: true });
  await video.play();
  return {
    video,
    stop: () => stream.getTracks().forEach((track) => track.stop()),
    async snapshot() {
      const canvas = h("canvas", { width: video.videoWidth, height: video.videoHeight });
      canvas.getContext("2d").drawImage(video, 0, 0);
      const jpeg = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.92));
      return new File([jpeg], "Camera");
    },
  };
}
