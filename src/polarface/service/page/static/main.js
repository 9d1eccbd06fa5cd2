// Shows the screen that the address names: #/people, #/person?name=… and so on.

import { isSignedIn, signIn, signOut } from "./api.js";
import { fill, focusNear, progress } from "./dom.js";
import { check, gallery, keepChecking } from "./gallery.js";
import { peopleScreen } from "./people.js";
import { personScreen } from "./person.js";
import { photosScreen } from "./photos.js";
import { recogniseScreen } from "./recognise.js";
import { reviewScreen } from "./review.js";
import { signInScreen } from "./signin.js";
import { visitsScreen } from "./visits.js";

const LINK = "#sign-in=";
const [main, nav, exit] = ["main", "nav", "#sign-out"].map((each) => document.querySelector(each));

// A screen is {element, tab?, start?, enter?(query), leave?()}: `tab` is the link that stands for
// it, and `start` gets the focus. Each is made once, so it keeps its work.
const screens = new Map([
  ["#/recognise", recogniseScreen()],
  ["#/people", peopleScreen()],
  ["#/person", personScreen()],
  ["#/review", reviewScreen()],
  ["#/photos", photosScreen()],
  ["#/visits", visitsScreen()],
]);
const places = new WeakMap(); // by screen: its query, scroll position and focus when it was left
let current, currentQuery;

/** Sign in by the link that the server printed. Returns why that failed, if it did. */
async function followLink() {
  const token = location.hash.slice(LINK.length);
  history.replaceState(null, "", "#/recognise");
  try {
    await signIn(token);
    if (gallery.revision) await check(); // this session may open more than the last one
  } catch (error) {
    return error.code ? "That link has been used, or has expired. Enter the key." : error.message;
  }
}

async function show() {
  const failure = location.hash.startsWith(LINK) ? await followLink() : null;
  if (isSignedIn() && !gallery.revision && !gallery.failure) {
    fill(main, progress("Loading"));
    await check();
    keepChecking();
  }
  const [path, query = ""] = location.hash.split("?");
  const name = screens.has(path) ? path : "#/recognise";
  const screen = isSignedIn() ? screens.get(name) : signInScreen(show, failure);
  nav.hidden = exit.hidden = !isSignedIn();
  for (const link of nav.children) {
    link.ariaCurrent = link.hash === (screen.tab ?? name) ? "page" : null;
  }
  for (const dialog of document.querySelectorAll("dialog:not(.lasting)")) dialog.close();
  screen.enter?.(new URLSearchParams(query));
  if (screen !== current) switchTo(screen, query);
  [current, currentQuery] = [screen, query];
}

function switchTo(screen, query) {
  if (current) {
    const focused = main.contains(document.activeElement) ? document.activeElement : null;
    places.set(current, { query: currentQuery, top: scrollY, focused });
    current.leave?.();
  }
  fill(main, screen.element);
  const { top = 0, focused } = places.get(screen)?.query === query ? places.get(screen) : {};
  focusNear(focused?.isConnected ? focused : (screen.start ?? main.querySelector("h1")));
  scrollTo({ top });
}

history.scrollRestoration = "manual";
exit.onclick = signOut;
addEventListener("hashchange", show);
// A photo that is dropped beside its target must not replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
show();
