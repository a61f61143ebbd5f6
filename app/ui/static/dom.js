// Finds and builds elements. Strings become text nodes, so a name is never read as markup.

/** @template {Element} [T=HTMLElement] @param {ParentNode} root @param {string} selector @param {new () => T} [kind] */
export function find(root, selector, kind) {
  const element = root.querySelector(selector);
  if (!(element instanceof (kind ?? HTMLElement))) throw new TypeError(`The page has no such ${selector}.`);
  return /** @type {T} */ (element);
}

/** @param {Event} event */
export const targetOf = (event) => /** @type {HTMLElement} */ (event.target);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | EventListener>} attributes
 * @param {...(Node | string)} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else element.setAttribute(name, String(value));
  }
  element.append(...children);
  return element;
}

/** @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {Element} button @param {unknown} pressed */
export function setPressed(button, pressed) {
  button.ariaPressed = String(Boolean(pressed));
}

// Setting a field to the value that it has would close its menu, or move its caret.
/** @param {{value: string}} field @param {string} value */
export function setValue(field, value) {
  if (field.value !== value) field.value = value;
}

/** @param {HTMLSelectElement} select @param {string[][]} options */
export function setOptions(select, options) {
  const listed = JSON.stringify(options);
  if (select.dataset.options === listed) return;
  select.dataset.options = listed;
  select.replaceChildren(...options.map(([value, label]) => make("option", { value }, label)));
}

/** @param {HTMLCanvasElement} canvas */
export const contextOf = (canvas) => /** @type {Context} */ (canvas.getContext("2d"));

// Gives a canvas one pixel for each device pixel of its box.
/** @param {HTMLCanvasElement} canvas */
export function fitCanvas(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  const size = [width, height].map((side) => Math.max(Math.round(side * devicePixelRatio), 1));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  return contextOf(canvas);
}

// Follows the pointer that is down. `end` is told whether it was released, and not cancelled.
/** @param {(event: PointerEvent) => void} move @param {(released: boolean) => void} [end] */
export function followDrag(move, end) {
  const dragging = new AbortController();
  const { signal } = dragging;
  /** @param {Event} event */
  function finish({ type }) {
    dragging.abort();
    end?.(type === "pointerup");
  }
  addEventListener("pointermove", move, { signal });
  for (const name of ["pointerup", "pointercancel"]) addEventListener(name, finish, { signal });
}

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Every score, chance and measure on the page is written so.
/** @param {number | null} [share] */
export const percent = (share, digits = 0) => (typeof share === "number" ? `${(100 * share).toFixed(digits)}%` : "–");

// A model's name without hub ids or its publisher; any other remark, such as "untrained", stays.
/** @param {string} name */
export const shortName = (name) => withoutHubIds(name).replace(/[\w.-]*\//g, "");

/** @param {string} text */
export const withoutHubIds = (text) => text.replace(/ \([\w.-]+\/[\w.-]+(, [\w.-]+\/[\w.-]+)*\)/g, "");

/** @param {number} seconds */
export function clock(seconds, digits = 2) {
  const rounded = Number(Math.abs(seconds).toFixed(digits));
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? 3 + digits : 2, "0");
  return `${seconds < 0 ? "−" : ""}${Math.floor(rounded / 60)}:${rest}`;
}

export const SVG = "http://www.w3.org/2000/svg";

/** @typedef {keyof typeof ICONS} IconName */
const ICONS = {
  left: "M12 4l-6 6 6 6",
  right: "M8 4l6 6-6 6",
  plus: "M10 4v12M4 10h12",
  click: "M5 3v13l3.5-3.2 2.2 4.7 2-1-2.2-4.5H15z",
  add: "M10 3a7 7 0 100 14 7 7 0 000-14zM10 7v6M7 10h6",
  remove: "M10 3a7 7 0 100 14 7 7 0 000-14zM7 10h6",
  box: "M3 4h14v12H3z",
  scribble: "M3 13c3-9 6-10 5-4s1 6 4 0 3-1 5 4",
  brush: "M17 3l-8 7 2 2zM8 11c-3 0-2 4-5 5 4 2 8 0 7-3",
  erase: "M8 16l-4.5-4.5 8-8L17 9l-7 7zM7 8l5.5 5.5M8 16h9",
  polygon: "M4 8l6-5 7 4-2 9H6z",
  pan: "M10 2v16M2 10h16M8 4l2-2 2 2M8 16l2 2 2-2M4 8l-2 2 2 2M16 8l2 2-2 2",
  fit: "M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4",
  target: "M9 3a6 6 0 100 12A6 6 0 009 3zM13.5 13.5L18 18M7 7h4v4H7z",
  outline: "M6 4c4-2 11 0 11 5s-4 8-9 8S1 7 6 4z",
  undo: "M7 4L3 8l4 4M3 8h9a4 4 0 010 8H9",
  redo: "M13 4l4 4-4 4M17 8H8a4 4 0 000 8h3",
  accept: "M4 10l4 5 8-10",
  absent: "M10 3a7 7 0 100 14 7 7 0 000-14zM5 15L15 5",
  cross: "M5 5l10 10M15 5L5 15",
  enlarge: "M11 3h6v6M17 3l-6 6M9 17H3v-6M3 17l6-6",
  eye: "M2 10c4-7 12-7 16 0-4 7-12 7-16 0zM10 8a2 2 0 100 4 2 2 0 000-4z",
  bin: "M4 6h12M8 6V3h4v3M6 6l1 11h6l1-11",
  comment: "M3 4h14v10H9l-4 3v-3H3z",
  settings: "M3 6h8M15 6h2M3 14h2M9 14h8M13 4a2 2 0 100 4 2 2 0 000-4zM7 12a2 2 0 100 4 2 2 0 000-4z",
  pin: "M7 3h6M8 3v5l-3 4h10l-3-4V3M10 12v6",
  play: "M6 4v12l10-6z",
  pause: "M7 4v12M13 4v12",
  stepBack: "M5 4v12M15 5l-6 5 6 5",
  stepOn: "M15 4v12M5 5l6 5-6 5",
};

/** @param {IconName} name */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("cv-icon");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

/** @param {IconName} name @param {string} title @param {EventListener} onclick */
export const iconButton = (name, title, onclick) => make("button", { title, "aria-label": title, onclick }, icon(name));
