// What the tabs' dialogs have in common.

import { post } from "./api.js";
import { make } from "./dom.js";

export function closeOnOutsideClick(dialog) {
  dialog.addEventListener("click", (event) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    const outside = event.clientX < left || event.clientX > right || event.clientY < top || event.clientY > bottom;
    if (event.target.matches("button[value=close]") || (event.target === dialog && outside)) dialog.close();
  });
}

// Runs `act` with the form's fields. The dialog then closes, unless `act` fails or returns lines to show.
export function onSubmit(dialog, act) {
  const form = dialog.firstElementChild;
  const [error, button, leave] = [".cv-error", ".cv-primary", "[value=close]"].map((each) => form.querySelector(each));
  const outcome = make("div", { class: "cv-outcome", role: "status" });
  const labels = [button.textContent, leave.textContent];
  error.before(outcome);
  function forget() {
    error.textContent = "";
    outcome.replaceChildren();
    leave.textContent = labels[1];
  }
  dialog.addEventListener("close", forget);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (button.ariaDisabled) return;
    forget();
    // Not `disabled`, which would take the focus out of the dialog.
    Object.assign(button, { ariaDisabled: true, textContent: "Working…" });
    try {
      const lines = await act(form.elements);
      if (!Array.isArray(lines) || !lines.length) return dialog.close();
      outcome.append(...lines.map((line) => make("p", {}, line)));
      leave.textContent = "Close";
      if (!dialog.open) dialog.showModal();
      leave.focus();
    } catch (failure) {
      error.textContent = failure.message;
      // It may have been closed during the wait.
      if (!dialog.open) dialog.showModal();
    } finally {
      Object.assign(button, { ariaDisabled: null, textContent: labels[0] });
    }
  });
}

// Makes a dialog search by name through a route, and returns the function that opens it.
export function finder(dialog, route, choose) {
  const [field, list] = dialog.children;
  let listing;
  const entry = ({ id, name }) => make("button", { onclick: () => (dialog.close(), choose(id)) }, name);
  function search() {
    const asked = post(route, { containing: field.value }).then((found) => asked === listing && list.replaceChildren(...found.map(entry)));
    listing = asked;
  }
  field.addEventListener("input", search);
  dialog.addEventListener("keydown", async (event) => {
    const stops = [field, ...list.children];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const chooses = event.key === "Enter" && event.target === field;
    if (step || chooses) event.preventDefault();
    if (step) stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
    if (chooses) await listing, list.firstElementChild?.click();
  });
  return () => {
    field.value = "";
    search();
    dialog.showModal();
  };
}
