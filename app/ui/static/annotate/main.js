// Starts the Annotate tab.

import { showTab } from "../address.js";
import { find } from "../dom.js";
import { connect } from "../keys.js";
import { onReturn, Status } from "../status.js";
import { join } from "../visit.js";
import { actionsFor } from "./actions.js";
import { Comments } from "./comments.js";
import { showSettings } from "./controls.js";
import { Dialogs } from "./dialogs.js";
import { followGeometry } from "./guides.js";
import { Inspector } from "./inspector.js";
import { showLayout } from "./layout.js";
import { followLink } from "./link.js";
import { MatcherChoice } from "./models.js";
import { ObjectList } from "./objects.js";
import { WorkQueue } from "./queue.js";
import { Session } from "./session.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";
import { TrackList } from "./tracks.js";
import { ValueLanes } from "./value_lanes.js";

/** @param {HTMLElement} element */
export async function start(element) {
  const root = find(element, ".cv");
  const project = await join(root);
  const session = new Session(project.key);
  root.session = session;
  showLayout(root, session);
  const stage = new Stage(find(root, ".cv-stage"), session);
  const list = new ObjectList(root, session);
  const tracks = new TrackList(find(root, ".cv-tracks"), session);
  const inspector = new Inspector(root, session);
  const timeline = new Timeline(find(root, ".cv-timeline"), session, tracks);
  const status = new Status(root, session, () => inspector.typing);
  const matcher = new MatcherChoice(root, session, project.role === "admin");
  const dialogs = new Dialogs(root, session);
  const lanes = new ValueLanes(root, session, tracks, timeline, dialogs.value);
  const queue = new WorkQueue(root, session, stage, dialogs.sheet);
  const comments = new Comments(root, session, stage, timeline, project);
  const actions = actionsFor({ session, stage, list, inspector, timeline, dialogs, matcher, queue, comments });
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

  let openings = 0;
  /** @param {number | null} takeId @param {TakeLink["place"]} [where] */
  async function open(takeId, where) {
    openings++;
    await session.open(takeId, where).finally(() => openings--);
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
    showTab("annotate");
    root.focus({ preventScroll: true });
    session.say(detail.notice ?? "");
    if (detail.comments) await comments.begin();
  });
  await followLink(session, open);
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
  // Another tab may have changed the take or the models. A take that is on its way is not to be overtaken.
  onReturn(root, session, () => openings || open(session.place.take_id).then(() => session.prepare(true)));
  root.dataset.ready = "";
  // Most of the wait for that tab's first crops would be for its scripts.
  setTimeout(() => import("../masks/main.js").catch(() => {}), 500);
}
