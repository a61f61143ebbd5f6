// Starts the Correspond tab.

import { actionsFor } from "./actions.js";
import { MatcherChoice, showSettings } from "./controls.js";
import { join } from "../joining.js";
import { connect } from "../keys.js";
import { Dialogs } from "./dialogs.js";
import { Inspector } from "./inspector.js";
import { ObjectList } from "./objects.js";
import { Session } from "./session.js";
import { Stage } from "./stage.js";
import { onReturn, Status } from "../status.js";
import { Timeline } from "./timeline.js";

export async function start(element) {
  const root = element.querySelector(".cv");
  const find = (name) => root.querySelector(`.cv-${name}`);
  const session = new Session((await join(root)).key);
  session.on("take", () => {
    root.classList.toggle("cv-video", session.isVideo);
    find("welcome").hidden = Boolean(session.take);
    find("stage").hidden = !session.take;
  });
  const stage = new Stage(find("stage"), session);
  const list = new ObjectList(find("objects"), session);
  const inspector = new Inspector(find("inspector"), session);
  const timeline = new Timeline(find("timeline"), session, list);
  const status = new Status(root, session, () => inspector.typing);
  const [dialogs, matcher] = [new Dialogs(root, session), new MatcherChoice(root, session)];
  const actions = actionsFor({ session, stage, list, inspector, timeline, dialogs, matcher });
  const usable = (action) => (session.take && !session.contents.removed) || ["newTake", "findTake", "previousTake", "nextTake", "help"].includes(action);
  showSettings(root, session, connect(root, session, actions, usable));
  addEventListener("pagehide", () => inspector.commit());

  async function open(takeId, where) {
    await session.open(takeId, where);
    if (session.take) matcher.show().catch(() => {});
  }

  // Once a borrowed GPU has been asked for, it may have been refused, and another matcher be in use.
  let borrowing = false;
  session.on("change", () => {
    const now = Boolean(session.jobs?.some((job) => job.ticket));
    if (borrowing && !now) matcher.show().catch(() => {});
    borrowing = now;
  });

  window.crossview = {
    session,
    async open(takeId, where = {}) {
      await open(takeId, where);
      document.getElementById("tab-correspond-button").click();
    },
  };
  await open(session.place.take_id);
  session.outbox.resume();
  const changed = (restarted) => {
    if (restarted) session.prepare(true);
    timeline.fetch();
    return session.take ? session.refresh() : open(null).catch(() => {});
  };
  status.watch(changed, () => session.take?.id);
  // Another tab may have changed the take or the models.
  onReturn(root, session, () => open(session.place.take_id).then(() => session.prepare(true)));
  const followLink = () => location.hash.startsWith("#review") && document.getElementById("tab-review-button").click();
  addEventListener("hashchange", followLink);
  followLink();
  root.dataset.ready = "";
}
