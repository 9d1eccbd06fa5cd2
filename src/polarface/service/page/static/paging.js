// A live grid that loads a page at a time, so that its cost does not depend on the gallery's size.

import { button, failure, fill, fillList, h } from "./dom.js";
import { live } from "./live.js";

/**
 * `loadPage(offset, signal)` resolves to {items, found}, and `card(item)` draws one item.
 * `describe(page)` returns what stands above the grid. More load as the end comes into view.
 * With `byHand`, only a button loads more. `list` is the grid's element, and `ofArchive` is as in `live`.
 * A reload keeps as many items as are shown, and `restart` goes back to one page.
 */
export function pagedGrid({ loadPage, card, describe, list = "ul.grid", byHand, ofArchive }) {
  const [top, grid, end] = [h("div.stack"), h(list), h("div.actions.centred")];
  const more = button("", "Show more", extend);
  let items = [];

  async function load(signal) {
    const loaded = [];
    for (;;) {
      const page = await loadPage(loaded.length, signal);
      loaded.push(...page.items);
      const isEnough = loaded.length >= Math.min(items.length, page.found);
      if (isEnough || !page.items.length) return { ...page, items: loaded };
    }
  }

  function show(page) {
    ({ items } = page);
    fill(top, describe(page));
    fillList(grid, items, card);
    fill(end, items.length < page.found && more);
  }

  async function extend() {
    const [{ signal }, earlier] = [view, items];
    try {
      const page = await loadPage(earlier.length, signal);
      if (items === earlier) show({ ...page, items: [...earlier, ...page.items] });
    } catch (error) {
      if (!signal.aborted) fill(end, failure(error.message, "Try again", extend));
    }
  }

  const whenSeen = (entries) => entries.at(-1).isIntersecting && extend();
  if (!byHand) new IntersectionObserver(whenSeen, { rootMargin: "200px" }).observe(more);
  const view = live(h("div.stack", {}, top, grid, end), load, show);

  function restart() {
    items = [];
    view.reload();
  }

  return Object.assign(view, { restart, ofArchive, items: () => items });
}
