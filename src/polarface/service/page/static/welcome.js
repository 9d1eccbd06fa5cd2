// What an empty gallery shows.

import { button, h, icon } from "./dom.js";
import { addPhotos } from "./enrolment.js";

export function welcome(whenChanged) {
  const add = () => addPhotos().then(whenChanged);
  return h(
    "div.card.welcome",
    {},
    h(
      "div",
      {},
      h("h2", {}, "Nobody is in this gallery yet"),
      h("p", {}, "Begin with one photo of someone, or drop in a batch and name the people in it."),
    ),
    h(
      "div.actions",
      {},
      button("primary", [icon("plus"), "Add the first person"], add),
      h("a.button", { href: "#/sort" }, icon("photos"), "Sort a batch"),
    ),
  );
}
