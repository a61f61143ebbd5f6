// The versions that the selected object's mask has had in each view, and its attributes. A click brings one back.

import { post } from "../api.js";
import { make, shortName } from "../dom.js";
import { thumbnail } from "./thumbnail.js";
import { spanOf, whenOf, wordsFor } from "./value_fields.js";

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
          make("b", { title: author }, shortName(author)),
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
  sections.push(...(session.list.attributes.length ? [valueChanges(dialog, session, selected)] : []));
  dialog.replaceChildren(make("h2", {}, `Versions of ${selected.name}`), ...(await Promise.all(sections)));
  dialog.showModal();
}

/** @param {HTMLDialogElement} dialog @param {Session} session @param {TakeObject} object */
async function valueChanges(dialog, session, { id: object_id }) {
  const context = session.context();
  const lines = (await post("values/history", { object_id })).flatMap((change) => {
    const { attribute_id, value, deleted, by, created } = change;
    const attribute = session.list.attributes.find(({ id }) => id === attribute_id);
    if (!attribute) return [];
    const onclick = () => {
      dialog.close();
      session.edit({ kind: "value", object_id, attribute_id, value, span: spanOf(change) }, context);
    };
    const what = make(deleted ? "s" : "span", {}, `${attribute.name}: ${wordsFor(value)}, ${whenOf(change)}`);
    return make(
      "button",
      { onclick },
      what,
      make("small", {}, `${deleted ? "removed by " : ""}${by}, ${when(created)}`),
    );
  });
  const changes = make("div", { class: "cv-changes" }, ...(lines.length ? lines : ["No value yet."]));
  return make("section", {}, make("h3", {}, "Attributes"), changes);
}
