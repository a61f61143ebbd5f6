// What the tabs' dialogs have in common.

import { messageOf, post } from "./api.js";
import { find, make, targetOf } from "./dom.js";
import { RequestSeries } from "./requests.js";

// Calls `leave` when Enter or Escape ends the typing in a field.
/** @param {HTMLElement} field @param {(escaped: boolean) => void} leave */
export function onTypingEnd(field, leave) {
  field.addEventListener("keydown", (event) => {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    leave(event.key === "Escape");
  });
}

/** @param {HTMLDialogElement} dialog */
export function closeOnOutsideClick(dialog) {
  dialog.addEventListener("click", (event) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    const outside = event.clientX < left || event.clientX > right || event.clientY < top || event.clientY > bottom;
    if (targetOf(event).matches("button[value=close]") || (event.target === dialog && outside)) dialog.close();
  });
}

// Runs `act` with the form's fields. The dialog then closes, unless `act` fails or returns lines to show.
/** @param {HTMLDialogElement} dialog @param {(fields: FormData) => Promise<string[] | void>} act */
export function onSubmit(dialog, act) {
  const form = find(dialog, "form", HTMLFormElement);
  const [error, button, leave] = [".cv-error", ".cv-primary", "[value=close]"].map((each) => find(form, each));
  const outcome = make("div", { class: "cv-outcome", role: "status" });
  const leaving = leave.textContent;
  error.before(outcome);
  function forget() {
    error.textContent = "";
    outcome.replaceChildren();
    leave.textContent = leaving;
  }
  dialog.addEventListener("close", forget);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (button.ariaDisabled) return;
    forget();
    // Not `disabled`, which would take the focus out of the dialog.
    button.ariaDisabled = "true";
    const verb = button.textContent;
    button.textContent = "Working…";
    try {
      const lines = await act(new FormData(form));
      if (!lines?.length) return dialog.close();
      outcome.append(...lines.map((line) => make("p", {}, line)));
      leave.textContent = "Close";
      if (!dialog.open) dialog.showModal();
      leave.focus();
    } catch (failure) {
      error.textContent = messageOf(failure);
      // It may have been closed during the wait.
      if (!dialog.open) dialog.showModal();
    } finally {
      button.ariaDisabled = null;
      button.textContent = verb;
    }
  });
}

// A dialog with a field, and under it the choices for what has been typed. Enter takes the first.
export class ChoiceList {
  #searches = new RequestSeries();
  #searching = Promise.resolve();

  /** @param {HTMLDialogElement} dialog @param {(typed: string) => HTMLElement[] | Promise<HTMLElement[]>} entries */
  constructor(dialog, entries) {
    this.dialog = dialog;
    this.entries = entries;
    this.field = find(dialog, "input", HTMLInputElement);
    this.list = find(dialog, "[role=listbox]");
    this.field.addEventListener("input", () => this.search());
    dialog.addEventListener("keydown", (event) => this.#press(event));
  }

  open() {
    this.field.value = "";
    this.search();
    this.dialog.showModal();
  }

  search() {
    const isLatest = this.#searches.start();
    this.#searching = Promise.resolve(this.entries(this.field.value)).then((found) => {
      if (isLatest()) this.list.replaceChildren(...found);
    });
  }

  /** @param {() => unknown} choose @param {...(Node | string)} children */
  entry(choose, ...children) {
    const onclick = () => {
      this.dialog.close();
      choose();
    };
    return make("button", { onclick }, ...children);
  }

  /** @param {KeyboardEvent} event */
  async #press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      /** @type {HTMLElement[]} */
      const stops = [this.field, ...this.list.querySelectorAll("button")];
      stops.at((stops.indexOf(targetOf(event)) + step) % stops.length)?.focus();
    } else if (event.key === "Enter" && event.target === this.field && !event.isComposing) {
      event.preventDefault();
      await this.#searching;
      const first = this.list.querySelector("button");
      if (first && "deliberate" in first.dataset) first.focus();
      else first?.click();
    }
  }
}

// Makes a dialog search by name through a route, and returns the function that opens it.
/** @param {HTMLDialogElement} dialog @param {"takes" | "imitation/find"} route @param {(id: number) => void} choose */
export function finder(dialog, route, choose) {
  /** @type {ChoiceList} */
  const choices = new ChoiceList(dialog, async (containing) =>
    (await post(route, { containing })).map(({ id, name }) => choices.entry(() => choose(id), name)),
  );
  return () => choices.open();
}
