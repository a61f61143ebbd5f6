// The sizes of the sidebar and the timeline, and the invitation to a first click.

import { find } from "../dom.js";
import { splitter } from "../splitter.js";

/** @import { Session } from "./session.js" */

/** @param {HTMLElement} root @param {Session} session */
export function showLayout(root, session) {
  const [work, sidebar, timeline] = [".cv-work", ".cv-sidebar", ".cv-timeline"].map((each) => find(root, each));
  /** @param {"sidebar" | "timeline"} name @param {HTMLElement} part @param {"x" | "y"} axis */
  function resizable(name, part, axis) {
    /** @param {number} share */
    const resize = (share) => session.set({ [name]: share });
    part.append(splitter({ label: `The ${name}'s size`, axis, grows: -1, part, whole: work, resize }));
    session.on("change", () => {
      const share = session.settings[name];
      part.style.setProperty("--share", share ? `${100 * share}%` : null);
    });
  }
  resizable("sidebar", sidebar, "x");
  resizable("timeline", timeline, "y");
  session.on("take", () => {
    root.classList.toggle("cv-video", session.isVideo);
    find(root, ".cv-welcome").hidden = Boolean(session.take);
    find(root, ".cv-stage").hidden = !session.take;
  });
  session.on("change", () => {
    const { settings, contents, edited } = session;
    settings.invited ||= edited !== null;
    find(root, ".cv-invitation").hidden = settings.invited || !contents.layout || contents.objects.length > 0;
  });
}
