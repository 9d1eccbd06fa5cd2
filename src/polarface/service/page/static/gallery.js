// The one place that knows which revision of the gallery is current. Every edit passes through it.

import { get, health, post, sleep } from "./api.js";

const POLL_MILLISECONDS = 2000;

/** Sends "change" when any of these fields changes. `failure` says why the last check failed. */
export const gallery = Object.assign(new EventTarget(), {
  revision: null,
  sightings: null, // the revision of the store of sightings
  opensArchive: false,
  people: null,
  readsHeic: false,
  models: null,
  failure: null,
});

let latest = 0; // only the newest question's answer counts

function update(fields) {
  if (Object.entries(fields).every(([key, value]) => gallery[key] === value)) return;
  Object.assign(gallery, fields).dispatchEvent(new Event("change"));
}

/** Ask the server, since other tabs, commands and programs change the gallery too. */
export async function check() {
  const turn = ++latest;
  const fields = await Promise.all([get("state"), health()]).then(
    ([{ reads_heic: readsHeic, opens_archive: opensArchive, ...state }, { models }]) => ({
      ...state,
      readsHeic,
      opensArchive,
      models,
    }),
    (error) => ({ failure: error.message }),
  );
  if (turn === latest) update({ failure: null, ...fields });
}

/** Check whenever the page is in view. That also finds out if the session has ended. */
export async function keepChecking() {
  const checkIfSeen = () => !document.hidden && check();
  document.addEventListener("visibilitychange", checkIfSeen);
  for (;;) {
    await sleep(POLL_MILLISECONDS);
    await checkIfSeen();
  }
}

/** Change the gallery. Resolves to the route's answer, whose `undo` is a step for `undo`. */
export async function edit(route, values) {
  try {
    const answer = await post(route, values);
    latest += 1;
    const { revision, people, sightings = gallery.sightings } = answer;
    update({ revision, people, sightings });
    return answer;
  } catch (error) {
    check(); // the edit may have been made, and only its answer lost
    throw error;
  }
}

/** Take back edits. The server refuses if the gallery is no longer as this page knows it. */
export const undo = (steps) => edit("undo", { revision: gallery.revision, steps });
