// The page's address names the tab and what it shows, as in #annotate?take=3&time=1.5&object=7.

import { find } from "./dom.js";

/** @typedef {Record<string, string>} Fields */

// Browsers limit how often an address may change.
const BETWEEN_WRITES_MS = 300;
const SPACES = "https://huggingface.co";

/** @type {Map<string, {fields: Fields, go: (fields: Fields) => unknown}>} */
const tabs = new Map();
let waiting = 0;
let following = 0;

// Somebody has followed a link, and not just reloaded the page.
export const cameByLink =
  Boolean(location.hash) &&
  /** @type {PerformanceNavigationTiming} */ (performance.getEntriesByType("navigation")[0])?.type === "navigate";

function read() {
  const [, tab, query] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { tab: tab || "annotate", fields: Object.fromEntries(new URLSearchParams(query)) };
}

/** @param {string} tab */
const buttonOf = (tab) => document.getElementById(`tab-${tab}-button`);
const shownTab = () =>
  /^tab-(.*)-button$/.exec(document.querySelector("#tabs > .tab-wrapper [aria-selected=true][id]")?.id ?? "")?.[1];

/** @param {string} tab */
export function showTab(tab) {
  buttonOf(tab)?.click();
  buttonOf(tab)?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** @param {string} tab @param {"pushState" | "replaceState"} how */
function write(tab, how) {
  clearTimeout(waiting);
  waiting = 0;
  const query = String(new URLSearchParams(tabs.get(tab)?.fields));
  const hash = `#${tab}${query && `?${query}`}`;
  if (hash === location.hash) return;
  history[how](null, "", hash);
  // A Space is shown in a frame, whose address nobody sees.
  if (location.hostname.endsWith(".hf.space")) parent.postMessage({ hash }, SPACES);
}

const flush = () => waiting && write(read().tab, "replaceState");

// What the address asks of a tab, if it names that tab and anything in it.
/** @param {string} tab */
export function askedOf(tab) {
  const address = read();
  return address.tab === tab && Object.keys(address.fields).length ? address.fields : null;
}

// `go` is called on Back, Forward and links. A change of the field `subject` is a step for Back to return from.
// Returns the function through which the tab says what it shows.
/** @param {string} tab @param {string} subject @param {(fields: Fields) => unknown} go */
export function addressOf(tab, subject, go) {
  /** @type {{fields: Fields, go: typeof go}} */
  const own = { fields: {}, go };
  tabs.set(tab, own);
  /** @param {Record<string, string | number | null | undefined>} shown */
  return (shown) => {
    const given = Object.entries(shown).filter(([, value]) => (value ?? "") !== "");
    const fields = Object.fromEntries(given.map(([name, value]) => [name, String(value)]));
    const isShown = read().tab === tab && !following;
    const isStep = isShown && subject in own.fields && own.fields[subject] !== fields[subject];
    if (isStep) flush();
    own.fields = fields;
    if (isStep) write(tab, "pushState");
    else if (isShown) waiting ||= setTimeout(flush, BETWEEN_WRITES_MS);
  };
}

// The tab moves before it is shown, so that nobody acts on what it showed before.
async function follow() {
  const { tab, fields } = read();
  clearTimeout(waiting);
  waiting = 0;
  // A dialog would go out of sight with its tab, and hold the whole page.
  for (const dialog of document.querySelectorAll("dialog")) if (dialog.closest(".cv")) dialog.close();
  following++;
  try {
    await tabs.get(tab)?.go(fields);
  } finally {
    following--;
    if (read().tab === tab) showTab(tab);
  }
}

export function followAddress() {
  const { tab } = read();
  if (buttonOf(tab)?.offsetParent) showTab(tab);
  else history.replaceState(null, "", "#annotate");
  addEventListener("popstate", follow);
  addEventListener("pagehide", flush);
  let last = shownTab();
  new MutationObserver(() => {
    const shown = shownTab();
    if (!shown || shown === last) return;
    last = shown;
    if (shown === read().tab) return;
    flush();
    write(shown, "pushState");
  }).observe(find(document, "#tabs > .tab-wrapper"), { subtree: true, attributeFilter: ["aria-selected"] });
  new MutationObserver(showOpenDialog).observe(find(document, "#tabs"), { subtree: true, attributeFilter: ["open"] });
}

// One that opens after a wait, in a tab that has been left meanwhile, would hold the whole page unseen.
function showOpenDialog() {
  const tab = document.querySelector(".cv-host:has(dialog:modal)")?.id;
  if (tab && tab !== shownTab()) showTab(tab);
}

// Shows a tab as a link to it would.
/** @param {string} tab @param {Fields} fields */
export function goTo(tab, fields) {
  flush();
  location.hash = `${tab}?${new URLSearchParams(fields)}`;
}
