// The one control for "who is this?". Typing only searches: a person is always chosen by a button.

import { post, sleep } from "./api.js";
import { ask } from "./dialogs.js";
import { attempts, button, counted, fill, fillList, h, icon, thumbnail } from "./dom.js";
import { live } from "./live.js";

const TYPING_MILLISECONDS = 150;

/**
 * `choose({name, isNew, thumbnail})` is called with the choice, and its failure is shown.
 *
 * `like()` gives {face} (sealed) or {photo} (an id), whose likeliest people come first, or {first},
 * a name that does. `without` is a name to leave out. `fresh(name)` labels the choice of a new name; null leaves it out.
 */
export function whoIsThis(choose, options) {
  const { label = "Who is this?", value = "", like, without, fresh = newPerson } = options;
  const input = h("input", {
    type: "text",
    value,
    placeholder: "Type a name",
    autocomplete: "off",
    autocapitalize: "words",
    spellcheck: false,
  });
  const [list, note, state] = [h("ul.choices"), h("p.muted.fine", { role: "status" }), h("div")];
  const attempt = attempts(state);
  const typed = () => input.value.trim();

  const createLabel = h("strong");
  const create = button("choice", [h("div.thumbnail", {}, icon("plus")), createLabel], () =>
    typed() ? attempt(() => choose({ name: typed(), isNew: true })) : input.focus(),
  );

  function choice({ name, photos, thumbnail: picture, recognised }) {
    const details = [recognised && "Looks like this face", counted(photos, "photo")];
    const small = h("small", {}, details.filter(Boolean).join(" · "));
    const text = h("span", {}, h("strong", {}, name), small);
    return button("choice", [thumbnail(picture), text], () =>
      attempt(() => choose({ name, isNew: false, thumbnail: picture })),
    );
  }

  async function load(signal) {
    if (typed()) await sleep(TYPING_MILLISECONDS);
    return post("suggest", { search: typed(), without, ...like?.() }, signal);
  }

  function show({ people, more, taken }) {
    fillList(list, people, choice);
    create.hidden = !fresh || taken !== null || (value !== "" && [without, ""].includes(typed()));
    fill(
      note,
      more > 0 && `${counted(more, "other person", "other people")}: type to find them. `,
      fresh && taken && `“${taken}” is taken. For someone else, add a surname or an initial.`,
      !fresh && !people.length && typed() && `Nobody else has “${typed()}” in their name.`,
    );
  }

  const view = live(h("div.suggestions", {}, list, create, note), load, show);
  const field = h("label.field", {}, h("span", {}, label), input);
  const element = h("div.who", { onkeydown }, field, state, view);

  function refresh() {
    fill(createLabel, fresh?.(typed()));
    view.reload();
  }

  /** The arrows move among the choices, and Enter in the field moves to the first. */
  async function onkeydown(event) {
    const enter = event.key === "Enter" && event.target === input;
    const step = enter ? 1 : { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.isComposing) return;
    event.preventDefault();
    for (let load; load !== view.loaded; ) await (load = view.loaded); // one may replace another
    const stops = [input, ...view.querySelectorAll("button")].filter((x) => x.checkVisibility());
    stops[stops.indexOf(event.target) + step]?.focus();
  }

  create.hidden = true;
  input.oninput = refresh;
  input.select();
  refresh();
  return Object.assign(element, { refresh });
}

const newPerson = (name) => (name ? `New person “${name}”` : "New person");

/** The control in a dialog, under a picture. Resolves to what `act(person)` returned, if it ran. */
export function askWho(title, picture, options, act = (person) => person) {
  return ask(title, (settle) => [
    picture && h("div.subject", {}, thumbnail(picture, "The face in question")),
    whoIsThis((person) => settle(() => act(person)), options),
  ]);
}
