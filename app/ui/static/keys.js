// Connects a tab's actions to their keys and buttons, and lists them in its help.

import "./clicks.js";
import { find, icon, make, targetOf } from "./dom.js";
import { closeOnOutsideClick } from "./forms.js";

const REPEATING =
  /^(step|second|pan[A-Z]|zoom(In|Out)|smaller|larger|fainter|stronger|undo|redo|(next|previous)(Object|Step|Case))/;
const TEXT = "textarea, input:not([type=range], [type=checkbox], [type=radio], [type=color], [type=file])";
const OPERATING = /^(Enter|Space|Arrow\w+|Home|End|Escape)$/;
const QUICKLY_CLICKED = /^(play|next|previous)/;
/** @type {Record<string, string>} */
const PUNCTUATION = { BracketLeft: "[", BracketRight: "]", Comma: ",", Period: ".", Minus: "-", Equal: "=" };
/** @type {Record<string, string>} */
const NAMES = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };
const MAC = navigator.platform.startsWith("Mac");

/** @param {string} key */
const shown = (key) => key.replace(/Arrow\w+|Escape/, (name) => NAMES[name]).replace("Ctrl", MAC ? "⌘" : "Ctrl");

// On a keyboard with another alphabet, a key is known by its place.
/** @param {KeyboardEvent} event */
function characterOf({ key = "", code = "" }) {
  if (key === " ") return "Space";
  if (!/^\P{ASCII}+$/u.test(key)) return key;
  return code.startsWith("Key") ? code.slice(3) : (PUNCTUATION[code] ?? key);
}

/** @param {KeyboardEvent} event */
export function keyOf(event) {
  const key = characterOf(event);
  const symbol = key.length === 1 && !/[a-z]/i.test(key);
  if (event.altKey && !symbol) return "";
  const control = (event.ctrlKey && !event.altKey) || event.metaKey;
  const modifiers = (control ? "Ctrl+" : "") + (event.shiftKey && !symbol ? "Shift+" : "");
  return modifiers + (key.length === 1 ? key.toUpperCase() : key);
}

/** @param {HTMLElement} button @param {boolean} playing */
export function showPlaying(button, playing) {
  const name = playing ? "pause" : "play";
  if (button.dataset.icon !== name) button.replaceChildren(icon(name));
  button.dataset.icon = name;
}

// A control that was reached with Tab keeps the keys that work it. One that was clicked keeps none.
let tabbed = false;
addEventListener("keydown", (event) => (tabbed ||= event.key === "Tab"), { capture: true });
addEventListener("pointerdown", () => (tabbed = false), { capture: true });

/** @param {HTMLElement} target @param {string} key */
function operates(target, key) {
  if (target.closest("[popover]")) return true;
  const controls = "select, input, [role=tab], [role=separator]";
  return tabbed && Boolean(target.closest(key === "Enter" || key === "Space" ? `${controls}, button, a` : controls));
}

// Returns each action's first button.
/**
 * @param {HTMLElement} root
 * @param {Tab} session
 * @param {ActionGroups} groups
 * @param {(action: string) => unknown} usable
 */
export function connect(root, session, groups, usable) {
  /** @type {Record<string, Action>} */
  const actions = Object.fromEntries(Object.values(groups).flatMap(Object.entries));
  const byKey = new Map(Object.entries(actions).flatMap(([name, [, keys]]) => keys.map((key) => [key, name])));
  /** @type {Buttons} */
  const buttons = {};
  /** @param {string} name */
  async function run(name, key = "") {
    try {
      if (usable(name)) await actions[name][2](key);
    } catch (error) {
      session.fail(error);
    }
  }

  for (const button of root.querySelectorAll("button")) {
    const name = button.dataset.action;
    if (!name) continue;
    const [label, keys, , picture] = actions[name];
    button.title = `${label} (${shown(keys[0])})`;
    if (picture && !button.textContent) {
      button.append(icon(picture));
      button.ariaLabel = label;
    }
    button.classList.toggle("cv-repeats", REPEATING.test(name) || QUICKLY_CLICKED.test(name));
    button.addEventListener("click", () => run(name));
    buttons[name] ??= button;
  }

  document.addEventListener("keydown", (event) => {
    const target = targetOf(event);
    const key = keyOf(event);
    const name = byKey.get(key);
    if (!name || target.closest(TEXT) || (OPERATING.test(key) && operates(target, key))) return;
    if (event.defaultPrevented || !root.offsetParent || document.querySelector("dialog:modal")) return;
    event.preventDefault();
    if (!event.repeat || REPEATING.test(name)) run(name, key);
  });
  // A control that has been used gives the keys back.
  const takeKeys = () => document.querySelector("dialog:modal") || root.focus({ preventScroll: true });
  root.addEventListener("pointerup", (event) => {
    if (!event.defaultPrevented && !targetOf(event).closest(`dialog, select, [popover], ${TEXT}`)) takeKeys();
  });
  // Gradio's tabs would take the arrows.
  find(document, "#tabs > .tab-wrapper").addEventListener("click", () => !tabbed && root.offsetParent && takeKeys());
  root.addEventListener("change", (event) => {
    if (!tabbed && targetOf(event).matches(":is(select, [type=checkbox]):not(dialog *)")) takeKeys();
  });
  for (const dialog of root.querySelectorAll("dialog")) {
    dialog.addEventListener("close", takeKeys);
    closeOnOutsideClick(dialog);
  }

  const sections = Object.entries(groups).map(([title, group]) => {
    const rows = Object.values(group).map(([label, keys]) =>
      make(
        "p",
        {},
        make("span", {}, label),
        make("kbd", {}, keys.length > 2 ? `${keys[0]}–${keys.at(-1)}` : shown(keys[0])),
      ),
    );
    return make("section", {}, make("h3", {}, title), ...rows);
  });
  const help = find(root, ".cv-help div");
  help.append(...sections);
  help.tabIndex = 0;
  return buttons;
}
