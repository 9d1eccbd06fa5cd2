// Photos that are chosen or dropped.

import { button, h, icon } from "./dom.js";
import { gallery } from "./gallery.js";

// Not "image/*", which includes HEIC. An iPhone converts its photos if HEIC is not listed.
const FORMATS = "jpeg png webp avif gif bmp tiff jp2 x-portable-graymap x-portable-pixmap";

/** A button that opens the file chooser. */
export function chooser(kind, take) {
  const input = h("input", { type: "file", multiple: true, hidden: true });
  input.onchange = () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) take(files);
  };
  function open() {
    const types = FORMATS.split(" ").map((format) => `image/${format}`);
    input.accept = [...types, ...(gallery.readsHeic ? ["image/heic", "image/heif"] : [])].join();
    input.click();
  }
  return h("span.chooser", {}, button(kind, [icon("photo"), "Choose photos"], open), input);
}

/** Let files and folders be dropped on an element. */
export function acceptDrops(element, take) {
  element.ondragover = (event) => {
    event.preventDefault();
    element.classList.add("dragging");
  };
  element.ondragleave = () => element.classList.remove("dragging");
  element.ondrop = async (event) => {
    event.preventDefault();
    element.classList.remove("dragging");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesIn(entry) : item.getAsFile();
    });
    const files = (await Promise.all(found)).flat();
    if (files.length) take(files);
  };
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
      else files.push(await fileOf(entry));
    }
  }
}

/** Its `place` is its path from the folder that was dropped. */
async function fileOf(entry) {
  const file = await new Promise((...settle) => entry.file(...settle));
  return Object.assign(file, { place: entry.fullPath.split("/").slice(2).join("/") });
}

export function dropZone(symbol, hint, ...buttons) {
  const text = [h("p.invitation", {}, "Drop photos here"), h("p.muted", {}, hint)];
  return h("div.drop", {}, icon(symbol), text, h("div.actions", {}, buttons));
}
