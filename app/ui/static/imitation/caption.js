// The line under the pictures: why the selected step is flagged or, failing that, what to do next.

import { find, setPressed, setText } from "../dom.js";
import { KINDS } from "./session.js";

/** @import { Session } from "./session.js" */

/** @param {HTMLElement} root @param {Session} session @param {Buttons} buttons */
export function showCaption(root, session, buttons) {
  const { selected, evidence } = session;
  const [chip, reason, advice] = [".cv-flag", ".cv-reason", ".cv-advice"].map((each) => find(root, each));
  const kind = selected && session.kindOf(selected);
  chip.hidden = !kind;
  chip.dataset.kind = kind;
  chip.dataset.accepted = String(Boolean(selected && session.isAccepted(selected)));
  setText(chip, kind ? KINDS[kind] : "");
  setText(reason, evidence?.reason ?? "");
  setText(advice, adviceFor(session));
  reason.title = reason.textContent ?? "";
  advice.title = advice.textContent ?? "";
  buttons.allow.hidden = !(selected?.swapped && kind === "out_of_order");
  buttons.playStep.hidden = !selected;
  buttons.zoomed.hidden = !(evidence?.box || evidence?.demo_box);
  setPressed(buttons.zoomed, session.settings.zoomed);
}

/** @param {Session} session */
function adviceFor(session) {
  const { comparison, selected, steps } = session;
  const open = steps.filter((step) => !session.isAccepted(step));
  const unsure = open.filter((step) => step.above === "uncertain").length;
  if (session.apart) return "Stand both videos at the same point of the work, and pin them (P).";
  if (selected && !session.isAccepted(selected) && session.kindOf(selected) === "uncertain") {
    return "If this is the step, press 1. If not, find it with the imitation's slider and pin it (P).";
  }
  if (selected && !selected.span) return "If it was done, Shift+drag over it in the imitation's lane.";
  if (selected && (open.length || session.evidence)) return "";
  if (!steps.length) return session.hasLongJob ? "Meanwhile, you can type the steps under Procedure." : "";
  if (!open.length) return `Every step is accepted. ${comparison?.standing}`;
  if (unsure) return `The detector is unsure of ${unsure} of ${steps.length} steps. U goes to where a pin helps most.`;
  if (comparison?.demonstrates)
    return "Check this further demonstration's steps. Those that you accept guide the imitations.";
  return "Enter goes through the suggestions, and accepts each. E goes to the next error.";
}
