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
 * as the gallery stays as they left it. With `takeBack`, it offers that until the next message.
 */
export function toast(message, { edits = [], picture, whenUndone, takeBack } = {}) {
  async function undoEdits() {
    try {
      await undo(edits.map((each) => each.undo));
      whenUndone?.();
      toast("Undone.");
    } catch (error) {
      toast(`Not undone. ${error.message}`, error.code ? {} : { edits, whenUndone });
    }
  }
  const takingBack = button("", "Undo", () => {
    takingBack.disabled = true;
    (takeBack || undoEdits)();
  });
  const close = button("quiet.round", icon("close"), dismiss, { "aria-label": "Dismiss" });

  dismiss();
  if (edits.at(-1)?.revision === gallery.revision) undoableAt = gallery.revision;
  else if (!takeBack) timer = setTimeout(dismiss, TOAST_MILLISECONDS + 60 * message.length);
  const actions = h("div.actions", {}, (undoableAt || takeBack) && takingBack, close);
  fill(toasts, h("div", {}, picture && thumbnail(picture), h("p", {}, message), actions));
}

/** A modal dialog puts the rest of the page out of reach, so a wide one holds the message. */
export function holdToasts(dialog) {
  dialog.append(toasts);
  dialog.addEventListener("close", () => warnings.after(toasts));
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
