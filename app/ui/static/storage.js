// The browser's storage. Inside another site's frame it may be forbidden, and then lasts only as long as the page.

/** @param {"localStorage" | "sessionStorage"} name @returns {Record<string, string>} */
function orMemory(name) {
  try {
    return window[name] ?? {};
  } catch {
    return {};
  }
}

export const lasting = orMemory("localStorage");
export const thisTab = orMemory("sessionStorage");

// Returns false if the storage is full.
/** @param {Record<string, string>} storage @param {string} key @param {string} text */
export function keep(storage, key, text) {
  try {
    storage[key] = text;
    return true;
  } catch {
    return false;
  }
}
