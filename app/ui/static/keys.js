// Connects a tab's actions to their keys and buttons, and lists them in its help.
// Actions come in titled groups, and each is [label, keys, what it does, icon].

import "./clicks.js";
import { closeOnOutsideClick } from "./forms.js";
import { icon, make } from "./dom.js";

const REPEATING = /^(step|second|pan[A-Z]|zoom(In|Out)|smaller|larger|fainter|stronger|undo|redo|(next|previous)(Object|Step|Case))/;
const QUICKLY_CLICKED = /^(play|next|previous)/;
const PUNCTUATION = { BracketLeft: "[", BracketRight: "]", Comma: ",", Period: ".", Minus: "-", Equal: "=" };
const NAMES = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };
const MAC = navigator.platform.startsWith("Mac");

const shown = (key) => key.replace(/Arrow\w+|Escape/, (name) => NAMES[name]).replace("Ctrl", MAC ? "⌘" : "Ctrl");

// On a keyboard with another alphabet, a key is known by its place.
function characterOf({ key = "", code = "" }) {
  if (key === " ") return "Space";
  if (!/^\P{ASCII}+$/u.test(key)) return key;
  return code.startsWith("Key") ? code.slice(3) : (PUNCTUATION[code] ?? key);
}

function keyOf(event) {
  const key = characterOf(event);
  const symbol = key.length === 1 && !/[a-z]/i.test(key);
  if (event.altKey && !symbol) return null;
  const control = (event.ctrlKey && !event.altKey) || event.metaKey;
  return `${control ? "Ctrl+" : ""}${event.shiftKey && !symbol ? "Shift+" : ""}${key.length === 1 ? key.toUpperCase() : key}`;
}

// Returns each action's first button.
export function connect(root, session, groups, usable = () => true) {
  const actions = Object.assign({}, ...Object.values(groups));
  const byKey = new Map(Object.entries(actions).flatMap(([name, [, keys]]) => keys.map((key) => [key, name])));
  const buttons = {};
  async function run(name) {
    try {
      if (usable(name)) await actions[name][2]();
    } catch (error) {
      session.say(error.message, true);
    }
  }

  for (const button of root.querySelectorAll("[data-action]")) {
    const [label, keys, , picture] = actions[button.dataset.action];
    button.title = `${label} (${shown(keys[0])})`;
    if (picture && !button.textContent) button.append(icon(picture)), (button.ariaLabel = label);
    button.classList.toggle("cv-repeats", [REPEATING, QUICKLY_CLICKED].some((names) => names.test(button.dataset.action)));
    button.addEventListener("click", () => run(button.dataset.action));
    buttons[button.dataset.action] ??= button;
  }

  document.addEventListener("keydown", (event) => {
    const [{ target }, key] = [event, keyOf(event)];
    const name = byKey.get(key);
    const presses = target.closest("button") && (key === "Enter" || key === "Space");
    if (!name || presses || target.closest("textarea, select, input, [role=tab]")) return;
    if (event.defaultPrevented || !root.offsetParent || document.querySelector("dialog:modal")) return;
    event.preventDefault();
    if (!event.repeat || REPEATING.test(name)) run(name);
  });
  // A control that has been used gives the keys back.
  const takeKeys = () => root.focus({ preventScroll: true });
  root.addEventListener("pointerup", ({ target }) => target.closest("dialog, textarea, select, input:not([type=range], [type=checkbox])") || takeKeys());
  root.addEventListener("change", ({ target }) => target.matches(":is(select, [type=checkbox]):not(dialog *)") && takeKeys());
  for (const dialog of root.querySelectorAll("dialog")) {
    dialog.addEventListener("close", takeKeys);
    closeOnOutsideClick(dialog);
  }

  const sections = Object.entries(groups).map(([title, group]) => {
    const rows = Object.values(group).map(([label, keys]) => make("p", {}, make("span", {}, label), make("kbd", {}, shown(keys[0]))));
    return make("section", {}, make("h3", {}, title), ...rows);
  });
  root.querySelector(".cv-help div").append(...sections);
  return buttons;
}
