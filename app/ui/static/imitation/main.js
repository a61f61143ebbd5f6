// Starts the Imitation tab.

import { post } from "../api.js";
import { find } from "../dom.js";
import { connect } from "../keys.js";
import { takeLinkedComparison } from "../navigation.js";
import { LatestRequest } from "../requests.js";
import { onReturn, Status } from "../status.js";
import { join } from "../visit.js";
import { actionsFor } from "./actions.js";
import { showCaption } from "./caption.js";
import { Details } from "./details.js";
import { dialogsFor } from "./dialogs.js";
import { followPointer } from "./gestures.js";
import { Lanes } from "./lanes.js";
import { showPlayers } from "./players.js";
import { Session } from "./session.js";

/** @param {HTMLElement} element */
export async function start(element) {
  const root = find(element, ".cv");
  const session = new Session((await join(root)).key);
  root.session = session;
  const details = new Details(root, session);
  session.on("change", () => details.render(buttons));
  for (const name of /** @type {const} */ (["change", "moment"]))
    session.on(name, () => showCaption(root, session, buttons));
  const lanes = new Lanes(root, session);
  followPointer(session, lanes);
  const actions = actionsFor(session, lanes, details, dialogsFor(root, session));
  const status = new Status(root, session, () => details.typing);
  const buttons = connect(
    root,
    session,
    actions,
    (action) => session.comparison || ["create", "find", "help"].includes(action),
  );
  showPlayers(root, session);

  // Only once, so that an analysis that fails or is cancelled does not start again.
  const seen = new Set();
  /** @type {number | undefined} */
  let shown;
  session.on("moment", () => {
    const { id, needs_analysis } = session.comparison ?? {};
    if (needs_analysis && !seen.has(id)) post("imitation/analyse", { comparison_id: id });
    seen.add(id);
    // The other timelines may have been corrected since it was last open.
    if (id !== shown && id && !needs_analysis) post("imitation/realign", { comparison_id: id }).catch(() => {});
    shown = id;
  });

  const open = () => session.open(takeLinkedComparison());
  await open().catch((error) => session.fail(error));
  session.outbox.resume();
  // Nothing moves under a person who is ahead of the server.
  const refreshes = new LatestRequest(() => session.outbox.drained().then(() => session.open().catch(() => {})));
  status.watch(() => {
    const refreshed = refreshes.ask(true);
    return session.outbox.entries.length || refreshed;
  });
  onReturn(root, session, open);
  root.focus({ preventScroll: true });
  root.dataset.ready = "";
}
