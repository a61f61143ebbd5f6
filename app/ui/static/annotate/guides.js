// Asks where the other views put the selected object, and says what is known of the take's cameras.

import { post } from "../api.js";
import { find, setText } from "../dom.js";
import { LatestRequest } from "../requests.js";

/** @import { Session } from "./session.js" */

/** @param {HTMLElement} root @param {Session} session */
export function followGeometry(root, session) {
  const label = find(root, ".cv-cameras");
  /** @type {Contents | null} */
  let asked = null;
  /** @type {LatestRequest<Routes["expected"][0]>} */
  const requests = new LatestRequest(async (request) => {
    const answer = await post("expected", request).catch(() => null);
    if (!answer || request.take_id !== session.take?.id) return;
    session.expected = { ...request, guides: answer.guides };
    setText(label, `Cameras: ${answer.origin}${answer.warning ? " ⚠" : ""}`);
    label.title = [answer.summary, answer.warning].filter(Boolean).join(" ");
    session.emit("guides");
  });
  session.on("take", () => {
    if (session.expected?.take_id !== session.take?.id) setText(label, "");
  });
  session.on("change", () => {
    const { take, contents, frames, playing, scrubbing } = session;
    if (!take || take.views.length < 2 || playing || scrubbing || contents === asked) return;
    asked = contents;
    requests.ask({ take_id: take.id, frames, object_id: contents.selected });
  });
}
