// Modal dialogs.

import { attempts, button, focusNear, h, icon } from "./dom.js";
import { toast } from "./notices.js";

/** Show a dialog. It leaves the document when it closes, and `closed` then resolves. */
export function openDialog(title, ...content) {
  const close = button("quiet.round", icon("close"), () => dialog.close(), {
    "aria-label": "Close",
  });
  const heading = h("h2", { tabIndex: -1 }, title);
  const dialog = h("dialog", { "aria-label": title }, h("div.title", {}, heading, close), content);
  dialog.closed = new Promise((resolve) => dialog.addEventListener("close", resolve));
  dialog.closed.then(() => {
    dialog.remove();
    if (document.activeElement === document.body) focusNear(document.querySelector("h1"));
  });
  // The second half of a double tap lands on whatever has just appeared, which nobody chose.
  dialog.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), true);
  document.body.append(dialog);
  dialog.showModal();
  // On a touch screen, the keyboard would cover the suggestions.
  const field =
    !matchMedia("(pointer: coarse)").matches && dialog.querySelector("input[type=text]");
  focusNear(field || heading);
  return dialog;
}

/**
 * Open a dialog whose content is `make(settle)`. `settle(action)` runs an action, then closes it.
 * Resolves to what the action returned, or to undefined if the dialog was closed without one.
 */
export async function ask(title, make) {
  let acting;
  async function settle(action) {
    acting = Promise.resolve(action());
    acting.catch((error) => dialog.open || toast(error.message)); // an open one shows it itself
    await acting;
    dialog.close();
  }
  const dialog = openDialog(title, make(settle));
  await dialog.closed;
  return acting?.catch(() => undefined);
}

/** Cancel, and a button that does `action`. */
export function confirmButtons(kind, verb, action) {
  const state = h("div");
  const attempt = attempts(state);
  const cancel = button("", "Cancel", () => cancel.closest("dialog").close());
  const go = button(kind, verb, () => attempt(action));
  return [state, h("div.actions.end", {}, cancel, go)];
}
