// What the page says outside any screen: the last action with its Undo, and standing warnings.

import { button, failure, fill, h, icon, thumbnail } from "./dom.js";
import { check, gallery, undo } from "./gallery.js";

const TOAST_MILLISECONDS = 8000;
const NO_MODELS =
  "The server does not have its face models yet, so it recognises far fewer people. " +
  "It keeps trying to download them, which needs the internet.";

const [toasts, warnings] = ["#toast", "#warnings"].map((each) => document.querySelector(each));
let timer;
let undoableAt = null; // the revision at which the toast's Undo holds

/**
 * Say what was just done. With `edits`, the answers of `edit`, it offers to undo them for as long
 * as the gallery stays as they left it.
 */
export function toast(message, { edits = [], picture, whenUndone } = {}) {
  async function takeBack() {
    takingBack.disabled = true;
    try {
      await undo(edits.map((each) => each.undo));
      whenUndone?.();
      toast("Undone.");
    } catch (error) {
      toast(`Not undone. ${error.message}`, error.code ? {} : { edits, whenUndone });
    }
  }
  const takingBack = button("", "Undo", takeBack);
  const close = button("quiet.round", icon("close"), dismiss, { "aria-label": "Dismiss" });

  dismiss();
  if (edits.at(-1)?.revision === gallery.revision) undoableAt = gallery.revision;
  else timer = setTimeout(dismiss, TOAST_MILLISECONDS + 60 * message.length);
  const actions = h("div.actions", {}, undoableAt && takingBack, close);
  fill(toasts, h("div", {}, picture && thumbnail(picture), h("p", {}, message), actions));
}

function dismiss() {
  clearTimeout(timer);
  undoableAt = null;
  fill(toasts);
}

let warned;

function warn() {
  const { failure: cause, models } = gallery;
  if (warned === (warned = `${cause} ${models}`)) return;
  fill(
    warnings,
    cause && failure(`${cause} What you see may be out of date.`, "Try again", check),
    models === "missing" && h("p.notice.warning", {}, NO_MODELS),
  );
}

gallery.addEventListener("change", () => {
  if (undoableAt && undoableAt !== gallery.revision) dismiss();
  warn();
});
