// What a tab does first: asks which project it shows, and for whom. Also says when that no longer holds.

import { followAddress } from "./address.js";
import { LoggedOut, messageOf, post, Replaced, server, sleep, Unreachable } from "./api.js";
import { find, make } from "./dom.js";
import { showMasthead } from "./masthead.js";
import { keep, lasting } from "./storage.js";

const BEFORE_OTHER_TABS_MS = 1000;
const LAST_VISIT = "crossview:visit";

// A demo that is starting, or is full, says so until it lets the visitor in.
/** @param {HTMLElement} root */
export async function join(root) {
  const notice = make("p", { class: "cv-waiting", role: "status" });
  for (;;) {
    try {
      const project = await post("project");
      notice.remove();
      if (!server.project) enter(project);
      return project;
    } catch (error) {
      const passing = error instanceof Unreachable;
      notice.replaceChildren(messageOf(error), ...(passing ? [make("progress")] : []));
      root.append(notice);
      await sleep(passing ? 1000 : 30_000);
    }
  }
}

/** @param {Project} project */
function enter({ key, account, role, lifetime }) {
  server.project = key;
  server.heard = showStanding;
  document.body.dataset.role = role;
  const expired = lifetime && forgetOtherVisit(key) ? "Your last visit has expired. " : "";
  showMasthead(account, role, expired + (lifetime ?? ""));
  followAddress();
  setTimeout(loadOtherTabs, BEFORE_OTHER_TABS_MS);
}

// So that they open at once, and also while the server is away.
function loadOtherTabs() {
  for (const { id } of document.querySelectorAll("#tabs > .tabitem")) import(`./${id.replace("tab-", "")}/main.js`);
}

// Returns whether there was one.
/** @param {string} key */
function forgetOtherVisit(key) {
  const last = lasting[LAST_VISIT] ?? key;
  keep(lasting, LAST_VISIT, key);
  if (last === key) return false;
  for (const name of Object.keys(lasting)) if (name.startsWith(`crossview:${last}:`)) delete lasting[name];
  return true;
}

// After an ended login one can work on, since edits are kept. A project that has gone is covered.
/** @param {Error | null} failure */
function showStanding(failure) {
  const shown = document.getElementById("standing");
  if (!failure) return shown?.remove();
  const gone = failure instanceof Replaced;
  if (!(gone || failure instanceof LoggedOut) || shown?.textContent.startsWith(failure.message)) return;
  shown?.remove();
  const reload = make("button", { onclick: () => location.reload() }, gone ? "Start again" : "Log in");
  const banner = make(
    "dialog",
    { id: "standing", role: "alert", closedby: "none" },
    make("p", {}, failure.message),
    reload,
  );
  find(document, "#tabs").append(banner);
  if (gone) banner.showModal();
  else banner.open = true;
}
