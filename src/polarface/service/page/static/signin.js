// The screen that asks for the API key.

import { signIn } from "./api.js";
import { form } from "./dialogs.js";
import { h } from "./dom.js";

export function signInScreen(whenSignedIn, failure) {
  const key = h("input", { type: "password", required: true, autocomplete: "current-password" });
  async function submit() {
    const credential = key.value.trim();
    if (!/^[ -~]+$/.test(credential)) throw new Error("This is not the server's API key.");
    await signIn(credential);
    whenSignedIn();
  }
  const element = h(
    "section.card.sign-in.stack",
    {},
    h("h1", {}, "Sign in"),
    h("p.muted", {}, "Open the link that the server printed when it started, or enter its key."),
    failure && h("p.notice.bad", { role: "alert" }, failure),
    form(
      submit,
      h("label.field", {}, h("span", {}, "API key"), key),
      h("button.primary", {}, "Sign in"),
    ),
    h(
      "p.muted.fine",
      {},
      "The key is in the .key file beside the gallery, or in POLARFACE_API_KEY.",
    ),
  );
  return { element, enter: () => key.focus() };
}
