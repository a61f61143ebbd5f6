// Draws the server's Plotly figures. The library is large, so it is fetched when the first is needed.

import { make } from "./dom.js";

/** @type {Promise<Event> | undefined} */
let loading;

/** @param {HTMLElement} element @param {Figure} figure */
export async function plot(element, figure) {
  loading ??= new Promise((onload, onerror) => {
    const src = new URL("../plotly/plotly.min.js", import.meta.url).href;
    document.head.append(make("script", { src, onload, onerror }));
  });
  await loading;
  if (!element.offsetParent) return;
  const size = { width: element.clientWidth, height: element.clientHeight };
  return Plotly.react(element, figure.data, { ...figure.layout, ...size }, { displayModeBar: false });
}
