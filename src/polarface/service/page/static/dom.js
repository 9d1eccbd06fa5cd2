// Building elements. Text always goes in as text nodes, so a name is never read as markup.

/** Make an element from "tag.class.class", its properties and its children. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("aria-") || key === "role" || key === "list")
      element.setAttribute(key, value);
    else element[key] = value;
  }
  return fill(element, ...children);
}

/** Replace an element's children. Those that are null or false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

const ICONS = {
  camera: "M3 8h4l2-3h6l2 3h4v11H3zM12 9.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7z",
  close: "M6 6l12 12M18 6L6 18",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4 21c0-4 4-6 8-6s8 2 8 6",
  photo: "M3 5h18v14H3zM3 16l5-5 5 5 3-3 5 5M16 9h.01",
  photos: "M7 3h14v12H7zM3 7v12h14M7 13l4-4 6 6M17 7h.01",
  plus: "M12 5v14M5 12h14",
};

export function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(make("path")).setAttribute("d", ICONS[name]);
  return svg;
}

/** A button that shows any failure of its action. */
export function button(kind, label, action, properties = {}) {
  const onclick = reporting(action);
  return h(kind ? `button.${kind}` : "button", { type: "button", onclick, ...properties }, label);
}

export function reporting(action) {
  return async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      toast(error.message, "bad");
    }
  };
}

export function heading(title, summary, ...actions) {
  return h(
    "div.heading",
    {},
    h("div", {}, h("h1", { tabIndex: -1 }, title), h("p.muted", {}, summary)),
    h("div.actions", {}, actions.flat()),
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

let toastTimer;

export function toast(message, kind = "good") {
  const place = document.querySelector("#toast");
  fill(place, h(`p.${kind}`, {}, message));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(place), 3000 + 60 * message.length);
}
