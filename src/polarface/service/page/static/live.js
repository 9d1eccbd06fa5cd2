// A part of the page that shows something from the gallery, and never an old answer.

import { failure, fill, h, progress } from "./dom.js";
import { gallery } from "./gallery.js";

/**
 * Make a view of `content`. `load(signal)` asks the server, and `show(answer)` fills `content`.
 *
 * It loads when it enters the document and whenever the gallery changes. Meanwhile the old
 * content is faded out but keeps its place and its focus. A failure offers another try.
 * A view whose `ofArchive` is set also follows the sightings, which change too often to fade it.
 */
export function live(content, load, show, waiting = "Loading") {
  const view = h("live-view", { content, load, show, waiting, status: h("div.status") });
  return fill(view, view.status, content);
}

class LiveView extends HTMLElement {
  #revision; // that the content is for, or will be; undefined if it is for none
  #request = new AbortController();
  #sightings; // likewise
  #follow = () => {
    if (this.#revision !== gallery.revision) this.reload();
    else if (this.ofArchive && this.#sightings !== gallery.sightings) this.#refresh();
  };

  /** Resolves when the latest load has ended. */
  loaded = Promise.resolve();

  /** Aborts when the content goes out of date. */
  get signal() {
    return this.#request.signal;
  }

  connectedCallback() {
    gallery.addEventListener("change", this.#follow);
    this.#follow();
  }

  disconnectedCallback() {
    gallery.removeEventListener("change", this.#follow);
    if (this.ariaBusy === "true") this.#discard();
  }

  /** Load again, as when the question has changed. */
  reload() {
    this.#discard();
    if (this.isConnected) this.loaded = this.#load(this.signal);
  }

  /** A load that is under way is not given up, or a running scan might let none finish. */
  #refresh() {
    if (this.ariaBusy === "true") return;
    this.#discard();
    this.classList.remove("stale");
    this.loaded = this.#load(this.signal, null);
  }

  #discard() {
    this.#request.abort();
    this.#request = new AbortController();
    this.#revision = undefined;
    this.classList.add("stale");
  }

  async #load(signal, waiting = this.waiting) {
    [this.#revision, this.#sightings] = [gallery.revision, gallery.sightings];
    this.ariaBusy = "true";
    fill(this.status, waiting && progress(waiting));
    try {
      const answer = await this.load(signal);
      if (signal.aborted) return;
      this.content.hidden = false;
      this.show(answer);
      this.classList.remove("stale");
      fill(this.status);
    } catch (error) {
      if (signal.aborted) return;
      this.#revision = undefined;
      this.content.hidden = true;
      fill(
        this.status,
        failure(error.message, "Try again", () => this.reload()),
      );
    }
    this.ariaBusy = "false";
    if (this.#revision !== undefined && this.isConnected) this.#follow();
  }
}

customElements.define("live-view", LiveView);
