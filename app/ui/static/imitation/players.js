// The two pictures. At the moments that show why a step is flagged, they zoom to the work and outline what differs.

import { post } from "../api.js";
import { clamp, clock, find, fitCanvas, setText } from "../dom.js";
import { LatestRequest } from "../requests.js";
import { SIDES } from "./session.js";

/** @import { Session } from "./session.js" */

const WHOLE = [0, 0, 1, 1];
const LACKING = { span: "No stretch of the imitation is this step.", demo_span: "The demonstration has no such step." };
const OUTLINE = "#ffe100";

/** @param {HTMLElement} root @param {Session} session */
export function showPlayers(root, session) {
  const first = find(root, ".cv-pane");
  session.side = () => [480, 720, 960].find((side) => side >= first.clientWidth * devicePixelRatio) ?? 1280;
  /** @type {Routes["imitation/outlines"][1] | null} */
  let outlines = null;
  /** @type {LatestRequest<Routes["imitation/outlines"][0]>} */
  const outlining = new LatestRequest(async (request) => {
    // The pictures and the reason stand without them.
    outlines = await post("imitation/outlines", request).catch(() => null);
    SIDES.forEach(draw);
  });
  let asked = "null";

  function askForOutlines() {
    const { comparison, selected, evidence } = session;
    const wanted = JSON.stringify(selected && session.kindOf(selected) === "wrong" ? evidence : null);
    if (wanted === asked || !comparison || !selected) return;
    asked = wanted;
    if (wanted !== "null") outlining.ask({ comparison_id: comparison.id, step_id: selected.id });
  }

  /** @param {Side} side */
  function draw(side) {
    const pane = find(root, `.cv-pane[data-side=${side}]`);
    const [video, picture] = [session.comparison?.videos[side], session.pictures[side]];
    if (!video) return;
    const time = session.place.times[side];
    const shot = session.shotAt(side, time);
    const isAbout = shot && JSON.stringify(outlines?.evidence) === JSON.stringify(session.evidence);
    const polygons = (isAbout && outlines?.polygons[side]) || [];
    const { selected, unmoved, playing } = session;
    const lacks = Boolean(selected && !selected[side] && unmoved && !shot && !(playing && selected.span));
    const box = (session.settings.zoomed && shot?.box) || WHOLE;
    setText(find(pane, ".cv-source"), video.name);
    setText(find(pane, ".cv-counter"), `${clock(time)} / ${clock(video.length)}`);
    setText(find(pane, ".cv-message"), picture?.error ?? (lacks ? LACKING[side] : ""));
    pane.dataset.lacking = String(lacks);
    const slider = find(pane, ".cv-alone", HTMLInputElement);
    slider.max = String(video.length);
    if (!slider.matches(":active")) slider.valueAsNumber = time;
    pane.classList.toggle("cv-lead", session.place.lead === side);
    pane.dataset.frame = picture?.bitmap ? String(picture.frame) : "";
    pane.dataset.zoomed = String(box !== WHOLE);
    pane.dataset.outlines = String(polygons.length);
    const context = fitCanvas(find(pane, "canvas", HTMLCanvasElement));
    context.reset();
    if (picture?.bitmap) paint(context, picture.bitmap, box, polygons);
  }

  for (const side of SIDES) {
    const slider = find(root, `.cv-pane[data-side=${side}] .cv-alone`, HTMLInputElement);
    slider.addEventListener("input", () => session.moveAlone(side, slider.valueAsNumber));
    slider.addEventListener("change", () => root.focus({ preventScroll: true }));
  }
  let drawn = "";
  session.on("change", () => {
    askForOutlines();
    const state = JSON.stringify([session.selected, session.evidence, session.settings.zoomed]);
    if (state !== drawn) SIDES.forEach(draw);
    drawn = state;
  });
  session.on("moment", () => SIDES.forEach(draw));
  new ResizeObserver(() => SIDES.forEach(draw)).observe(first);
}

// Fills the canvas with the box, and with as much around it as fits.
/** @param {Context} context @param {ImageBitmap} bitmap @param {number[]} box @param {Point[][]} polygons */
function paint(context, bitmap, [left, top, right, bottom], polygons) {
  const { canvas } = context;
  const scale = Math.min(canvas.width / bitmap.width / (right - left), canvas.height / bitmap.height / (bottom - top));
  const [width, height] = [bitmap.width * scale, bitmap.height * scale];
  const x = offset(canvas.width, width, (left + right) / 2);
  const y = offset(canvas.height, height, (top + bottom) / 2);
  context.drawImage(bitmap, x, y, width, height);
  for (const polygon of polygons) {
    context.beginPath();
    for (const [across, down] of polygon) context.lineTo(x + across * width, y + down * height);
    context.closePath();
    for (const [strokeStyle, thickness] of /** @type {const} */ ([
      ["#000", 4],
      [OUTLINE, 2],
    ])) {
      Object.assign(context, { strokeStyle, lineWidth: thickness * devicePixelRatio, lineJoin: "round" }).stroke();
    }
  }
}

/** @param {number} room @param {number} size @param {number} middle */
function offset(room, size, middle) {
  return size <= room ? (room - size) / 2 : clamp(room / 2 - middle * size, room - size, 0);
}
