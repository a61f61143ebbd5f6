// How other tabs lead to Annotate.

// An event, since Gradio's buttons send it too.
/** @param {TakeLink} link */
export const openTake = (link) => dispatchEvent(new CustomEvent("crossview:take", { detail: link }));
