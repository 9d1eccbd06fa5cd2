// A grid that loads a page at a time, so that its cost does not depend on the gallery's size.

import { button, fill, h, reporting } from "./dom.js";

/** `load(offset)` resolves to {cards, found}. More load as the end comes into view. */
export function pagedGrid(load) {
  const grid = h("ul.grid");
  const more = button("", "Show more", () => loadFrom(grid.children.length), { hidden: true });
  let latest;

  async function loadFrom(offset) {
    more.hidden = true;
    const request = (latest = load(offset));
    const { cards, found } = await request;
    if (request !== latest) return;
    if (offset === 0) fill(grid);
    grid.append(...cards.map((card) => h("li", {}, card)));
    more.hidden = grid.children.length >= found;
  }

  const whenSeen = ([entry]) => entry.isIntersecting && !more.hidden && more.click();
  new IntersectionObserver(whenSeen, { rootMargin: "200px" }).observe(more);
  const element = h("div.stack", {}, grid, h("div.actions.centred", {}, more));
  return { element, reload: reporting(() => loadFrom(0)), clear: () => fill(grid) };
}
