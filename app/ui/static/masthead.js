// What stands beside the tabs: the name, the manual, the account, and the takes that wait for it.

import { cameByLink } from "./address.js";
import { post, sleep } from "./api.js";
import { counted, find, make, setText } from "./dom.js";
import { openTake } from "./navigation.js";
import { LatestRequest } from "./requests.js";

const TAGLINE = "One object, in every camera";
const BETWEEN_FETCHES_MS = 2000;

/** @param {string} path */
const address = (path) => new URL(path, import.meta.url).href;

// `lifetime` is what a demo says of how long it keeps a visitor's work.
/** @param {string | null} account @param {string} role @param {string} lifetime */
export function showMasthead(account, role, lifetime) {
  const logo = make("img", { src: address("icon.svg"), alt: "" });
  const brand = make("div", { id: "brand", title: TAGLINE }, logo, make("h1", {}, "Crossview"));
  const manual = make("a", { href: address("../manual/docs/annotating.md"), target: "_blank" }, "Manual");
  const note = lifetime ? make("p", { id: "lifetime", role: "note", title: lifetime }, lifetime) : "";
  const end = make(
    "div",
    { id: "masthead" },
    make("p", { id: "tagline" }, TAGLINE),
    note,
    ...(lifetime ? [] : inbox()),
    manual,
  );
  if (account) {
    const who = make("b", { title: `You are logged in as ${role}.` }, account);
    const form = { id: "account", method: "post", action: address("../../logout") };
    end.append(make("form", form, who, make("button", {}, "Log out")));
  }
  find(document, "#tabs").prepend(brand, end);
}

function inbox() {
  const list = make("div", { id: "sent-back", popover: "", role: "dialog", "aria-label": "Sent back to you" });
  const back = make("button", { id: "inbox-back", hidden: "", popovertarget: list.id });
  const review = make("button", { id: "inbox-review", hidden: "", title: "Open the next take that is done" });
  /** @type {number[]} */
  let waiting = [];
  let opened = 0;
  let shown = "";
  review.addEventListener("click", () => {
    opened = waiting[(waiting.indexOf(opened) + 1) % waiting.length];
    openTake({ take_id: opened, comments: true });
  });

  /** @param {Inbox["sent_back"][number]} take @param {number} index */
  function entry({ id, name, comments }, index) {
    const onclick = () => {
      list.hidePopover();
      openTake({ take_id: id, comments: true });
    };
    const button = make(
      "button",
      { onclick },
      make("span", {}, name),
      make("small", {}, counted(comments, "open comment")),
    );
    button.autofocus = !index;
    return button;
  }

  const fetches = new LatestRequest(async () => {
    const found = await post("team/inbox").catch(() => null);
    if (found && JSON.stringify(found) !== shown) {
      waiting = found.to_review;
      [back.hidden, review.hidden] = [!found.sent_back_count, !waiting.length];
      setText(back, `${found.sent_back_count.toLocaleString()} sent back`);
      setText(review, `${waiting.length.toLocaleString()} to review`);
      list.replaceChildren(make("h2", {}, "Sent back to you"), ...found.sent_back.map(entry));
      if (back.hidden) list.hidePopover();
      else if (!shown && !cameByLink) list.showPopover();
      shown = JSON.stringify(found);
    }
    await sleep(BETWEEN_FETCHES_MS);
  });
  addEventListener("crossview:changed", () => fetches.ask(true));
  fetches.ask(true);
  return [back, list, review];
}
