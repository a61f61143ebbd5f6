// Starts the Correspond tab.

import { find } from "../dom.js";
import { connect } from "../keys.js";
import { showTab } from "../navigation.js";
import { onReturn, Status } from "../status.js";
import { join } from "../visit.js";
import { actionsFor } from "./actions.js";
import { MatcherChoice, showSettings } from "./controls.js";
import { Dialogs } from "./dialogs.js";
import { followGeometry } from "./guides.js";
import { Inspector } from "./inspector.js";
import { ObjectList } from "./objects.js";
import { WorkQueue } from "./queue.js";
import { Session } from "./session.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";
import { ValueLanes } from "./value_lanes.js";

/** @param {HTMLElement} element */
export async function start(element) {
  const root = find(element, ".cv");
  const session = new Session((await join(root)).key);
  root.session = session;
  session.on("take", () => {
    root.classList.toggle("cv-video", session.isVideo);
    find(root, ".cv-welcome").hidden = Boolean(session.take);
    find(root, ".cv-stage").hidden = !session.take;
  });
  const stage = new Stage(find(root, ".cv-stage"), session);
  const list = new ObjectList(find(root, ".cv-objects"), session);
  const inspector = new Inspector(root, session);
  const timeline = new Timeline(find(root, ".cv-timeline"), session, list);
  const status = new Status(root, session, () => inspector.typing);
  const matcher = new MatcherChoice(root, session);
  const dialogs = new Dialogs(root, session);
  const lanes = new ValueLanes(root, session, list, timeline, dialogs.value);
  const queue = new WorkQueue(root, session, stage, dialogs.sheet);
  const actions = actionsFor(session, stage, list, inspector, timeline, dialogs, matcher, queue);
  dialogs.sheet.borrow(actions);
  const always = ["newTake", "findTake", "previousTake", "nextTake", "help", "queue"];
  const buttons = connect(
    root,
    session,
    actions,
    (action) => (session.take && !session.contents.removed) || always.includes(action),
  );
  showSettings(root, session, buttons);
  followGeometry(root, session);
  addEventListener("pagehide", () => inspector.commit());

  /** @param {number | null} takeId @param {TakeLink["place"]} [where] */
  async function open(takeId, where) {
    await session.open(takeId, where);
    if (session.take) matcher.show().catch(() => {});
  }

  // Once a borrowed GPU has been asked for, it may have been refused, and another matcher be in use.
  let borrowing = false;
  session.on("change", () => {
    const now = session.jobs.some((job) => job.ticket);
    if (borrowing && !now) matcher.show().catch(() => {});
    borrowing = now;
  });

  addEventListener("crossview:take", async ({ detail }) => {
    await open(detail.take_id, detail.place);
    showTab("correspond");
    session.say(detail.notice ?? "");
  });
  await open(session.place.take_id);
  session.outbox.resume();
  await queue.resume().catch((error) => session.fail(error));
  /** @param {boolean} restarted */
  const changed = (restarted) => {
    if (restarted) session.prepare(true);
    timeline.fetch();
    lanes.fetch();
    queue.refresh();
    dialogs.sheet.refresh();
    return session.take ? session.refresh() : open(null).catch(() => {});
  };
  status.watch(changed, () => session.take?.id);
  // Another tab may have changed the take or the models.
  onReturn(root, session, () => open(session.place.take_id).then(() => session.prepare(true)));
  const followLink = () => location.hash.startsWith("#review") && showTab("review");
  addEventListener("hashchange", followLink);
  followLink();
  root.dataset.ready = "";
}
