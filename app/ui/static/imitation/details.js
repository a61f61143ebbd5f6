// The selected step's kind and text, the detector's verdict, and the toolbar's state.

import { find, percent, setOptions, setPressed, setText, setValue, withoutHubIds } from "../dom.js";
import { onTypingEnd } from "../forms.js";
import { showPlaying } from "../keys.js";
import { KINDS } from "./session.js";

/** @import { Session } from "./session.js" */

export class Details {
  /** @type {Pick<StepChange, "step_id" | "comparison_id"> | null} */
  typing = null;

  /** @param {HTMLElement} root @param {Session} session */
  constructor(root, session) {
    this.root = root;
    this.session = session;
    this.text = find(root, ".cv-text", HTMLInputElement);
    this.kind = find(root, ".cv-kind", HTMLSelectElement);
    this.which = find(root, ".cv-which", HTMLSelectElement);
    this.which.addEventListener("change", () => this.#reassign());
    this.threshold = find(root, ".cv-threshold", HTMLInputElement);
    setOptions(this.kind, Object.entries(KINDS));
    this.kind.addEventListener("change", () => session.edit({ kind: "kind", verdict: this.kind.value }));
    this.threshold.addEventListener("input", () => session.set({ threshold: this.threshold.valueAsNumber }));
    this.text.addEventListener("input", () => {
      this.typing ??= { step_id: session.place.selected, comparison_id: session.place.comparison_id };
      session.emit("change");
    });
    this.text.addEventListener("blur", () => this.#commit());
    addEventListener("pagehide", () => this.#commit());
    onTypingEnd(this.text, (escaped) => {
      if (escaped) this.typing = null;
      root.focus();
      session.emit("change");
    });
  }

  // The selected stretch of the imitation is the step that was chosen.
  #reassign() {
    const { session } = this;
    const [times, step] = [session.selected?.span, session.steps.find(({ id }) => id === Number(this.which.value))];
    if (!times || !step) return;
    session.select(step, session.momentsOf({ ...step, span: times, evidence: null }));
    session.edit({ kind: "place", times });
  }

  #commit() {
    const subject = this.typing;
    this.typing = null;
    if (subject) this.session.edit({ kind: "text", text: this.text.value, ...subject });
  }

  /** @param {Buttons} buttons */
  render(buttons) {
    const { session, root } = this;
    const { comparison, selected, settings, outbox } = session;
    if (this.typing && this.typing.step_id !== selected?.id) this.#commit();
    find(root, ".cv-welcome").hidden = Boolean(comparison);
    find(root, ".cv-body").hidden = !comparison;
    setText(buttons.find, comparison?.name ?? "No comparisons");
    setText(find(root, ".cv-footage"), comparison?.credit ?? "");
    const usable = {
      previous: comparison?.previous,
      next: comparison?.next,
      undo: comparison?.undo,
      redo: comparison?.redo,
      accept: selected && !session.isAccepted(selected),
      procedure: comparison,
      doubtful: session.steps.some((step) => step.above === "uncertain" && !step.accepted),
      split: selected,
      merge: selected,
      delete: selected,
      acceptAll: session.steps.some((step) => !step.accepted),
      export: session.steps.length,
      analyse: comparison,
    };
    for (const [name, can] of Object.entries(usable)) buttons[name].disabled = !can;
    setPressed(buttons.aligned, settings.aligned && !session.apart);
    buttons.pin.classList.toggle("cv-primary", session.apart);
    showPlaying(buttons.play, session.playing);
    this.threshold.valueAsNumber = settings.threshold;
    setText(find(root, ".cv-threshold + output"), percent(settings.threshold));

    const verdict = find(root, ".cv-verdict");
    verdict.title = `${comparison?.headline ?? ""}\n${comparison?.drew_on ?? ""}`;
    setText(find(verdict, ".cv-headline"), withoutHubIds(comparison?.headline ?? ""));
    setText(find(verdict, ".cv-drew-on"), comparison?.drew_on ?? "");
    this.#renderWhich();
    this.kind.disabled = this.text.disabled = !selected;
    setValue(this.kind, selected ? session.kindOf(selected) : "");
    const sent = outbox.entries.findLast(({ edit }) => edit.kind === "text" && edit.step_id === selected?.id);
    if (!this.typing) setValue(this.text, sent?.edit.text ?? selected?.text ?? "");
    this.text.placeholder = selected ? "What happens in this step" : "Select a step";
    const credit = find(root, ".cv-credit");
    const lines = selected ? creditFor(selected) : ["", ""];
    credit.title = lines.join("\n");
    for (const [n, line] of lines.entries()) setText(credit.children[n], line);
  }

  #renderWhich() {
    const { steps, selected } = this.session;
    const listed = steps.filter((step) => step.number).toSorted((a, b) => (a.number ?? 0) - (b.number ?? 0));
    const options = listed.map(({ id, number, demo_text, text }) => [
      String(id),
      id === selected?.id ? `Step ${number}` : `${number}. ${demo_text ?? text}`.slice(0, 120),
    ]);
    setOptions(this.which, selected?.number ? options : [["", "Step…"], ...options]);
    setValue(this.which, selected?.number ? String(selected.id) : "");
    this.which.disabled = !selected?.span;
  }
}

/** @param {Step} step */
function creditFor({ accepted, model, error_score, author, named_by }) {
  const suggested = model ? `Score ${percent(error_score)}, suggested by ${model}.` : "Not placed yet.";
  return [accepted ? `Accepted by ${author}.` : suggested, named_by ? `Named by ${named_by}.` : ""];
}
