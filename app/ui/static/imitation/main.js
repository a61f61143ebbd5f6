// Starts the Imitation tab.

import { addressOf, askedOf } from "../address.js";
import { post } from "../api.js";
import { find } from "../dom.js";
import { connect } from "../keys.js";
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

  /** @param {Record<string, string>} fields */
  async function go({ comparison, time }) {
    await session.open(/^\d{1,15}$/.test(comparison) ? Number(comparison) : undefined);
    const span = Number(time);
    if (span >= 0 && span < 1e7 && Math.abs(span - session.place.times.span) > 1e-3) await session.seek({ span });
  }
  await go(askedOf("imitation") ?? {}).catch((error) => session.fail(error));
  const say = addressOf("imitation", "comparison", go);
  const tell = () => say({ comparison: session.comparison?.id, time: Number(session.place.times.span.toFixed(3)) });
  for (const name of /** @type {const} */ (["change", "moment"])) session.on(name, tell);
  tell();
  session.outbox.resume();
  // Nothing moves under a person who is ahead of the server.
  const refreshes = new LatestRequest(() => session.outbox.drained().then(() => session.open().catch(() => {})));
  status.watch(() => {
    const refreshed = refreshes.ask(true);
    return session.outbox.entries.length || refreshed;
  });
  onReturn(root, session, () => session.open());
  root.focus({ preventScroll: true });
  root.dataset.ready = "";
}
