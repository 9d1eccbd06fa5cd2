// Modal dialogs, and the field in which a person's name is typed.

import { get } from "./api.js";
import { button, fill, h, icon, reporting } from "./dom.js";

/** Show a dialog. It leaves the document when it closes, and `closed` then resolves. */
export function openDialog(title, ...content) {
  const close = button("quiet.round", icon("close"), () => dialog.close(), {
    "aria-label": "Close",
  });
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), content.flat(), close);
  dialog.closed = new Promise((resolve) => dialog.addEventListener("close", resolve));
  dialog.closed.then(() => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A form that runs `submit` once at a time, and shows its failure in place. */
export function form(submit, ...content) {
  const failure = h("p.notice.bad", { role: "alert" });
  let busy = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    fill(failure);
    try {
      await submit();
    } catch (error) {
      fill(failure, error.message);
    }
    busy = false;
  }
  return h("form", { onsubmit }, content.flat(), failure);
}

/** Ask before `act` runs. Resolves to what it returned, or to undefined if it was called off. */
export async function ask({ title, text, field, verb, danger = false }, act) {
  let acting;
  async function submit() {
    await (acting = act());
    dialog.close();
  }
  const cancel = button("", "Cancel", () => dialog.close());
  const go = h(danger ? "button.danger.primary" : "button.primary", {}, verb);
  const buttons = h("div.actions.end", {}, cancel, go);
  const dialog = openDialog(title, form(submit, text && h("p", {}, text), field?.element, buttons));
  await dialog.closed;
  return acting?.catch(() => undefined); // the form has shown the failure
}

let fields = 0;

/** A required name, with suggestions from the gallery. */
export function nameField(label, value = "") {
  const suggestions = h("datalist", { id: `names-${++fields}` });
  const suggest = reporting(async () => {
    const search = input.value;
    const { names } = await get("names", { search });
    if (search === input.value)
      fill(
        suggestions,
        names.map((name) => h("option", { value: name })),
      );
  });
  const input = h("input", {
    value,
    list: suggestions.id,
    required: true,
    pattern: ".*\\S.*",
    autocomplete: "off",
    oninput: debounced(suggest),
  });
  const initial = input.value; // without any line breaks of `value`
  return {
    element: h("label.field", {}, h("span", {}, label), input, suggestions),
    isValid: () => input.reportValidity(),
    get name() {
      return input.value === initial ? value : input.value.trim();
    },
  };
}

export function debounced(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 150);
  };
}
