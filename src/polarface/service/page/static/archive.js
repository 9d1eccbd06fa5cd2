// What Review, Photos and Visits share: the page key, tags and their undoing, and the server's upkeep.

import { post } from "./api.js";
import { fill, h, progress, counted } from "./dom.js";
import { check, edit, gallery } from "./gallery.js";
import { toast } from "./notices.js";
import { signInScreen } from "./signin.js";

const done = []; // the ids of each tag that this tab has made, the last at the end

/** Tag faces, and offer to undo it. `describe(answer)` says what was done. */
export async function tag(ids, what, describe) {
  const answer = await edit("archive/tag", { ids, ...what });
  if (answer.ids.length) done.push(answer.ids);
  toast(describe(answer), { takeBack: answer.ids.length > 0 && undoLastTag });
}

export const asPerson = ({ name, isNew = false }) => ({ person: { name, new: isNew } });

/** A failure that the server reports would only repeat, so that tag is given up. */
export async function undoLastTag() {
  const ids = done.pop();
  if (!ids) return toast("There is nothing to undo.");
  try {
    await edit("archive/tag", { ids, undo: true });
    toast("Undone.", { takeBack: done.length > 0 && undoLastTag });
  } catch (error) {
    if (error.code === undefined) done.push(ids);
    toast(`Not undone. ${error.message}`);
  }
}

/** Make the keys press the buttons within an element that have them as `aria-keyshortcuts`. */
export function withShortcuts(element) {
  element.addEventListener("keydown", (event) => {
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
    if (!isPlain || event.target.matches("input:not([type=checkbox])")) return;
    const pressed = [...element.querySelectorAll("[aria-keyshortcuts]")].find(
      (each) =>
        each.ariaKeyShortcuts === event.key.toUpperCase() && each.closest(".keyed") === element,
    );
    if (pressed) event.preventDefault();
    pressed?.click();
  });
  element.classList.add("keyed");
  return element;
}

/**
 * A screen that shows `content` only to a browser that was signed in for the archive.
 * While it is in view, it keeps the server searching and grouping. `whenWorked` gets each answer.
 */
export function archiveScreen(title, content, whenWorked) {
  const [element, status] = [h("div"), h("div.upkeep")];
  let [isWorking, workedAt, isOpen] = [false, null, null];
  const revisions = (state) => `${state.revision} ${state.sightings}`;

  async function work() {
    if (isWorking || !isOpen || !element.isConnected || workedAt === revisions(gallery)) return;
    isWorking = true;
    try {
      const answer = await post("archive/work", {});
      workedAt = answer.left ? null : revisions(answer);
      fill(status, answer.left > 0 && progress(`Still checking ${counted(answer.left, "face")}`));
      whenWorked?.(answer);
      await check();
    } catch (error) {
      workedAt = revisions(gallery);
      fill(status, h("p.notice.bad", { role: "alert" }, error.message));
    }
    isWorking = false;
    setTimeout(work);
  }

  function show() {
    if (isOpen !== (isOpen = gallery.opensArchive)) {
      fill(element, isOpen ? content : signInScreen(check, null, title).element);
    }
    setTimeout(work);
  }

  gallery.addEventListener("change", show);
  return { element, status, enter: show };
}
