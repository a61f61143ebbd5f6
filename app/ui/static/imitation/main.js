// Starts the Imitation tab.

import { post } from "../api.js";
import { join } from "../joining.js";
import { connect } from "../keys.js";
import { onReturn, Status } from "../status.js";
import { actionsFor } from "./actions.js";
import { Details } from "./details.js";
import { dialogsFor } from "./dialogs.js";
import { Lanes } from "./lanes.js";
import { showPlayers } from "./players.js";
import { Session } from "./session.js";

export async function start(element) {
  const root = element.querySelector(".cv");
  const session = new Session((await join(root)).key);
  const details = new Details(root, session);
  session.on("change", () => details.render(buttons));
  const [lanes, dialogs] = [new Lanes(root, session), dialogsFor(root, session)];
  const status = new Status(root, session, () => details.typing);
  const usable = (action) => session.comparison || ["create", "find", "help"].includes(action);
  const buttons = connect(root, session, actionsFor({ session, lanes, details, dialogs }), usable);
  showPlayers(root, session);

  // A comparison with no timeline, such as the sample, is analysed when it is first seen.
  const seen = new Set();
  session.on("moment", () => {
    const { id, history, figure } = session.comparison;
    if (!seen.has(id) && !figure && !history.length) post("imitation/analyse", { comparison_id: id });
    seen.add(id);
  });

  // Another tab may have asked for a comparison before this one was first shown.
  const openWanted = () => {
    const { wantedComparison: wanted } = window.crossview ?? {};
    if (wanted) window.crossview.wantedComparison = null;
    return session.open(wanted || undefined);
  };
  root.session = session;
  await openWanted().catch((error) => session.say(error.message, true));
  session.outbox.resume();
  status.watch(() => session.open().catch(() => {}));
  onReturn(root, session, openWanted);
  root.focus({ preventScroll: true });
  root.dataset.ready = "";
}
