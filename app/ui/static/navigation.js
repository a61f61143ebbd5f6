// How other tabs lead to Annotate.

/** @param {TakeLink} link */
export const openTake = (link) => dispatchEvent(new CustomEvent("crossview:take", { detail: link }));

export const openQueue = () => dispatchEvent(new Event("crossview:queue"));
