// The versions that the selected object's mask has had in each view. A click brings one back.

import { post } from "../api.js";
import { make } from "../dom.js";
import { thumbnail } from "./thumbnail.js";

/** @import { Session } from "./session.js" */

/** @param {number} seconds */
const when = (seconds) => new Date(1000 * seconds).toLocaleString([], { dateStyle: "short", timeStyle: "medium" });

/** @param {HTMLDialogElement} dialog @param {Session} session */
export async function showHistory(dialog, session) {
  await session.outbox.drained();
  const { selected, take, frames } = session;
  if (!take || !selected) return session.say("Select an object first.");
  const sections = take.views
    .filter((view) => view.id in frames)
    .map(async (view) => {
      const context = session.context(view.id);
      const versions = await post("history", { object_id: selected.id, view_id: view.id, frame: frames[view.id] });
      const [current, bitmap] = [session.maskOf(selected.id, view.id), session.pictures.get(view.id)?.bitmap];
      const buttons = versions.map(({ revision, rle, author, created, how }) => {
        const onclick = () => {
          dialog.close();
          session.edit({ kind: "restore", object_id: selected.id, revision }, context);
        };
        const picture =
          rle && bitmap ? thumbnail(view, bitmap, rle, selected.colour, 112) : make("i", {}, "not visible");
        const captions = [
          make("b", { title: author }, author),
          make("small", {}, how.replaceAll("_", " ")),
          make("small", {}, when(created)),
        ];
        return make("button", { onclick, "aria-pressed": revision === current?.revision }, picture, ...captions);
      });
      return make(
        "section",
        {},
        make("h3", {}, view.name),
        make("div", {}, ...(buttons.length ? buttons : ["No mask yet."])),
      );
    });
  dialog.replaceChildren(make("h2", {}, `Versions of ${selected.name}`), ...(await Promise.all(sections)));
  dialog.showModal();
}
