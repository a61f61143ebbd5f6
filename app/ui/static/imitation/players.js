// The two pictures.

import { clock, find, fitCanvas, setText } from "../dom.js";
import { SIDES } from "./session.js";

/** @import { Session } from "./session.js" */

/** @param {HTMLElement} root @param {Session} session */
export function showPlayers(root, session) {
  const first = find(root, ".cv-pane");
  session.side = () => [480, 720, 960].find((side) => side >= first.clientWidth * devicePixelRatio) ?? 1280;

  /** @param {Side} side */
  function draw(side) {
    const pane = find(root, `.cv-pane[data-side=${side}]`);
    const [video, picture] = [session.comparison?.videos[side], session.pictures[side]];
    if (!video) return;
    setText(find(pane, ".cv-source"), video.name);
    setText(find(pane, ".cv-counter"), `${clock(session.place.times[side])} / ${clock(video.length)}`);
    setText(find(pane, ".cv-message"), picture?.error ?? "");
    pane.classList.toggle("cv-lead", session.place.lead === side);
    pane.dataset.frame = picture?.bitmap ? String(picture.frame) : "";
    const canvas = find(pane, "canvas", HTMLCanvasElement);
    const context = fitCanvas(canvas);
    context.reset();
    if (!picture?.bitmap) return;
    const scale = Math.min(canvas.width / picture.bitmap.width, canvas.height / picture.bitmap.height);
    const [width, height] = [picture.bitmap.width * scale, picture.bitmap.height * scale];
    context.drawImage(picture.bitmap, (canvas.width - width) / 2, (canvas.height - height) / 2, width, height);
  }

  session.on("moment", () => SIDES.forEach(draw));
  new ResizeObserver(() => SIDES.forEach(draw)).observe(first);
}
