// Photos that are dropped on the Review screen, on their way to the server.

import { post, upload } from "./api.js";
import { ask, confirmButtons } from "./dialogs.js";
import { button, counted, fill, h, progress } from "./dom.js";
import { check, edit } from "./gallery.js";

const UPLOADS_AT_ONCE = 2;

/** `take(files)` may be called at any time. `showWaiting({dropped})` offers to discard those. */
export function dropQueue() {
  const [meter, trouble, kept] = [h("div", { role: "status" }), h("div.stack"), h("div")];
  const waiting = [];
  let [total, done, faces, lanes] = [0, 0, 0, 0];
  let [failed, useless] = [[], []]; // {file, message}: what may work next time, and what will not

  async function take(files) {
    if (!lanes) [total, done, faces, useless] = [0, 0, 0, []];
    try {
      const paths = files.map((file) => file.place ?? file.name);
      const { wanted } = await post("archive/wanted", { paths });
      waiting.push(...files.filter((_, at) => wanted[at]));
      total += wanted.filter(Boolean).length;
    } catch (error) {
      for (const file of files) fail(file, error);
    }
    while (lanes < UPLOADS_AT_ONCE) work();
  }

  const fail = (file, error) => failed.push({ file, message: `${file.name}: ${error.message}` });

  async function work() {
    lanes += 1;
    await null; // so that every lane has started before one can end
    for (let file; (file = waiting.shift()); done += 1) {
      show();
      try {
        const { faces: added, message } = await upload("archive/drop", file);
        faces += added;
        if (message) useless.push({ file, message });
      } catch (error) {
        fail(file, error);
      }
    }
    lanes -= 1;
    show();
    check();
  }

  function retry() {
    take(failed.splice(0).map(({ file }) => file));
  }

  function list(kind, items, what, ...actions) {
    const summary = h("summary", {}, `${counted(items.length, "photo")} ${what}`);
    const lines = h(
      "ul",
      {},
      items.map(({ message }) => h("li", {}, message)),
    );
    return (
      items.length > 0 &&
      h(`details.notice${kind}`, { open: Boolean(kind) }, summary, lines, actions)
    );
  }

  function show() {
    const label = `Finding faces: ${done} of ${counted(total, "photo")}`;
    const summary = `Added ${counted(faces, "new face")} from ${counted(total, "file")}.`;
    fill(meter, lanes ? progress(label, done, total) : h("p", {}, summary));
    fill(
      trouble,
      list(".bad", failed, "could not be sent", button("", "Try again", retry)),
      list("", useless, "gave no face"),
    );
  }

  function discard(count) {
    const text = `${counted(count, "face")} from dropped photos will be erased. This cannot be undone.`;
    ask("Discard the dropped faces?", (settle) => [
      h("p", {}, text),
      confirmButtons("danger.primary", "Discard", () => settle(() => edit("archive/discard", {}))),
    ]);
  }

  function showWaiting({ dropped }) {
    const text = h("span", {}, `${counted(dropped, "face")} from dropped photos, not yet named.`);
    const action = button("", "Discard", () => discard(dropped));
    fill(kept, dropped > 0 && h("div.notice.remedy", {}, text, action));
  }

  // Photos that have not been sent would be lost.
  addEventListener("beforeunload", (event) => lanes && event.preventDefault());
  return { element: [meter, trouble, kept], take, showWaiting };
}
