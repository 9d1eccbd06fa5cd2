// Building elements. Text always goes in as text nodes, so a name is never read as markup.

/** Make an element from "tag.class.class", its properties and its children. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("aria-") || key === "role") element.setAttribute(key, value);
    else element[key] = value;
  }
  return fill(element, ...children);
}

/** Replace an element's children. Those that are null or false are left out. */
export function fill(element, ...children) {
  const focused = document.activeElement;
  const hadFocus = element.contains(focused);
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  if (hadFocus) focusNear(element.contains(focused) ? focused : element);
  return element;
}

/** Show one child for each item. Unchanged items keep theirs, and the focus keeps its place. */
export function fillList(list, items, make) {
  const controls = (child) => [...(child?.querySelectorAll("a, button") ?? [])];
  const focused = document.activeElement;
  const place = [...list.children].findIndex((child) => child.contains(focused));
  const control = controls(list.children[place]).indexOf(focused);

  const old = new Map([...list.children].map((child) => [child.key, child]));
  const wanted = new Map(items.map((item) => [JSON.stringify(item), item]));
  for (const [key, child] of old) if (!wanted.has(key)) child.remove();
  for (const [index, [key, item]] of [...wanted].entries()) {
    const child = old.get(key) ?? h("li", { key }, make(item));
    if (list.children[index] !== child) list.insertBefore(child, list.children[index]);
  }

  if (place < 0) return;
  const successor = controls(list.children[place] ?? list.lastChild)[control];
  focusNear(focused.isConnected ? focused : (successor ?? list));
}

/** Focus an element without scrolling, or else the nearest one around it that is shown. */
export function focusNear(element) {
  if (!element) return;
  if (!element.checkVisibility()) return focusNear(element.parentElement);
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

const ICONS = {
  camera: "M3 8h4l2-3h6l2 3h4v11H3zM12 9.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7z",
  close: "M6 6l12 12M18 6L6 18",
  next: "M9 5l7 7-7 7",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4 21c0-4 4-6 8-6s8 2 8 6",
  photo: "M3 5h18v14H3zM3 16l5-5 5 5 3-3 5 5M16 9h.01",
  photos: "M7 3h14v12H7zM3 7v12h14M7 13l4-4 6 6M17 7h.01",
  plus: "M12 5v14M5 12h14",
  previous: "M15 5l-7 7 7 7",
  swap: "M4 8h15l-4-4M20 16H5l4 4",
};

export function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(make("path")).setAttribute("d", ICONS[name]);
  return svg;
}

export function button(kind, label, action, properties = {}) {
  const onclick = () => action();
  return h(kind ? `button.${kind}` : "button", { type: "button", onclick, ...properties }, label);
}

export function heading(title, summary, ...actions) {
  return h(
    "div.heading",
    {},
    h("div", {}, h("h1", { tabIndex: -1 }, title), summary && h("p.muted", {}, summary)),
    h("div.actions", {}, actions),
  );
}

export function thumbnail(source, alt = "") {
  return source ? h("img.thumbnail", { src: source, alt }) : h("div.thumbnail", {}, icon("person"));
}

/** A labelled progress bar. Without a total, it only shows that work goes on. */
export function progress(label, done, total) {
  const bar = h("progress", total ? { value: done, max: total } : {});
  return h("label.progress", {}, h("span", {}, label), bar);
}

export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

/** Faces side by side, each {thumbnail, name}. */
export function pair(...faces) {
  const figure = ({ thumbnail: source, name }) =>
    h("figure", {}, thumbnail(source), h("figcaption", {}, name));
  return h("div.pair", {}, faces.map(figure));
}

/** What went wrong, with a button that may mend it. */
export function failure(message, label, action) {
  const text = h("span", { role: "alert" }, message);
  return h("div.notice.bad.remedy", {}, text, button("", label, action));
}

/** Returns `attempt(action)`, which runs one action at a time and shows its failure in `place`. */
export function attempts(place) {
  let busy = false;
  return async (action) => {
    if (busy) return;
    busy = true;
    fill(place, progress("Working"));
    try {
      await action();
      fill(place);
    } catch (error) {
      fill(place, h("p.notice.bad", { role: "alert" }, error.message));
      place.scrollIntoView({ block: "nearest" });
    }
    busy = false;
  };
}
