// What an empty gallery shows.

import { addPhotos } from "./adding.js";
import { button, h, icon } from "./dom.js";
import { gallery } from "./gallery.js";

export function welcome() {
  const element = h(
    "div.card.welcome",
    { hidden: true },
    h(
      "div",
      {},
      h("h2", {}, "Nobody is in this gallery yet"),
      h("p", {}, "Begin with one photo of someone, or drop in a batch and name the people in it."),
    ),
    h(
      "div.actions",
      {},
      button("primary", [icon("plus"), "Add the first person"], addPhotos),
      h("a.button", { href: "#/review" }, icon("photos"), "Review a batch"),
    ),
  );
  gallery.addEventListener("change", () => (element.hidden = gallery.people !== 0));
  return element;
}
