// The line under the pictures: why the selected step is flagged or, failing that, what to do next.

import { find, setPressed, setText } from "../dom.js";
import { KINDS } from "./session.js";

/** @import { Session } from "./session.js" */

const NEARLY_WHOLE = 0.95;

/** @param {HTMLElement} root @param {Session} session @param {Buttons} buttons */
export function showCaption(root, session, buttons) {
  const { selected, playing, place } = session;
  /** @param {Step} step */
  function isPlayed({ [place.lead]: span }) {
    return span && span[0] <= place.times[place.lead] && place.times[place.lead] < span[1];
  }
  const step = playing ? session.steps.find(isPlayed) : selected;
  const [kind, evidence] = step ? [session.kindOf(step), session.evidenceOf(step)] : [];
  const chip = find(root, ".cv-flag");
  chip.hidden = !kind;
  chip.dataset.kind = kind;
  chip.dataset.accepted = String(Boolean(step && session.isAccepted(step)));
  setText(chip, kind ? KINDS[kind] : "");
  const texts = { subject: step?.text, reason: evidence?.reason, advice: playing ? "" : adviceFor(session) };
  for (const [name, text = ""] of Object.entries(texts)) {
    const element = find(root, `.cv-${name}`);
    element.title = text;
    setText(element, text);
  }
  buttons.allow.hidden = playing || !(selected?.swapped && kind === "out_of_order");
  buttons.playStep.hidden = !selected;
  buttons.zoomed.hidden = playing || ![evidence?.box, evidence?.demo_box].some(isWorthZooming);
  setPressed(buttons.zoomed, session.settings.zoomed);
}

/** @param {number[] | null | undefined} box */
const isWorthZooming = (box) => box && Math.min(box[2] - box[0], box[3] - box[1]) < NEARLY_WHOLE;

/** @param {Session} session */
function adviceFor(session) {
  const { comparison, selected, steps } = session;
  const open = steps.filter((step) => !session.isAccepted(step));
  const unsure = open.filter((step) => step.above === "uncertain").length;
  if (session.apart) return "Stand both videos at the same point of the work, and pin them (P).";
  if (!selected && steps.length && !comparison?.figure && steps.every((step) => !step.accepted && !step.span)) {
    return session.hasLongJob
      ? "The detector is looking for these steps."
      : "Analyse finds these steps in the imitation.";
  }
  if (selected?.span && !session.isAccepted(selected) && session.kindOf(selected) === "uncertain") {
    return "If this is it, press 1. If not, slide the imitation to it and pin (P).";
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
