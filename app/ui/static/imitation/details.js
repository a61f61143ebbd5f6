// The selected step's kind and text, the detector's verdict, and the toolbar's state.

import { icon, make, setText } from "../dom.js";
import { KINDS } from "./session.js";

export class Details {
  typing = null;

  constructor(root, session) {
    const find = (name) => root.querySelector(`.cv-${name}`);
    Object.assign(this, { session, find, text: find("text") });
    find("kind").append(...Object.entries(KINDS).map(([value, label]) => make("option", { value }, label)));
    find("kind").addEventListener("change", (event) => session.edit({ kind: "kind", verdict: event.target.value }));
    find("threshold").addEventListener("input", (event) => session.set({ threshold: Number(event.target.value) }));
    this.text.addEventListener("input", () => {
      this.typing ??= { step_id: session.place.selected, comparison_id: session.place.comparison_id };
      session.emit("change");
    });
    this.text.addEventListener("blur", () => this.#commit());
    addEventListener("pagehide", () => this.#commit());
    this.text.addEventListener("keydown", (event) => {
      if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
      event.preventDefault();
      if (event.key === "Escape") this.typing = null;
      root.focus();
      session.emit("change");
    });
  }

  #commit() {
    const subject = this.typing;
    this.typing = null;
    if (subject) this.session.edit({ kind: "text", text: this.text.value, ...subject });
  }

  render(buttons) {
    const { session, find } = this;
    const { comparison, selected, settings, outbox } = session;
    if (this.typing && this.typing.step_id !== selected?.id) this.#commit();
    find("welcome").hidden = Boolean(comparison);
    find("body").hidden = !comparison;
    setText(buttons.find, comparison?.name ?? "No comparisons");
    const usable = { previous: comparison?.previous, next: comparison?.next, undo: comparison?.undo, redo: comparison?.redo };
    Object.assign(usable, { accept: selected && !selected.accepted, split: selected, merge: selected, delete: selected });
    Object.assign(usable, { acceptAll: session.steps.some((step) => !step.accepted), export: session.steps.length, analyse: comparison });
    for (const [name, can] of Object.entries(usable)) buttons[name].disabled = !can;
    buttons.aligned.ariaPressed = settings.aligned;
    const picture = session.playing ? "pause" : "play";
    if (buttons.play.dataset.icon !== picture) buttons.play.replaceChildren(icon((buttons.play.dataset.icon = picture)));
    find("threshold").value = settings.threshold;
    setText(find("threshold").nextElementSibling, settings.threshold.toFixed(2));

    setText(find("verdict"), (find("verdict").title = comparison?.headline ?? ""));
    find("kind").disabled = this.text.disabled = !selected;
    const kind = selected ? session.kindOf(selected) : "";
    if (find("kind").value !== kind) find("kind").value = kind;
    const sent = outbox.entries.findLast(({ edit }) => edit.kind === "text" && edit.step_id === selected?.id);
    const text = sent?.edit.text ?? selected?.text ?? "";
    if (!this.typing && this.text.value !== text) this.text.value = text;
    this.text.placeholder = selected ? "What happens in this step" : "Select a step";
    const credit = selected?.accepted ? `Accepted by ${selected.author}` : `Score ${selected?.error_score.toFixed(2)}, suggested by ${selected?.author}`;
    setText(find("credit"), selected ? credit : "");
  }
}
