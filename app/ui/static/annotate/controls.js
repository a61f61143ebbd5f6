// The toolbar and the hint line, which show the settings.

import { find, setPressed, setText, setValue } from "../dom.js";
import { showPlaying } from "../keys.js";
import { HINTS, LARGEST_BRUSH } from "./actions.js";

/** @import { Session } from "./session.js" */

/** @param {HTMLElement} root @param {Session} session @param {Buttons} buttons */
export function showSettings(root, session, buttons) {
  const [size, opacity] = [".cv-size", ".cv-opacity"].map((each) => find(root, each, HTMLInputElement));
  const [rate, speed, status] = [".cv-rate", ".cv-speed", ".cv-progress select"].map((each) =>
    find(root, each, HTMLSelectElement),
  );
  const [hint, progress, removal] = [".cv-hint", ".cv-progress", ".cv-removed"].map((each) => find(root, each));
  size.addEventListener("input", () => session.set({ size: Math.round(LARGEST_BRUSH ** (size.valueAsNumber / 100)) }));
  opacity.addEventListener("input", () => session.set({ opacity: opacity.valueAsNumber, outline: false }));
  rate.addEventListener("change", () => session.set({ rate: rate.value }));
  speed.addEventListener("change", () => session.set({ speed: speed.value }));
  status.addEventListener("change", () => session.mark(status.value).catch((error) => session.fail(error)));
  find(removal, "button").addEventListener("click", () => session.open(session.take?.next ?? session.take?.previous));
  session.on("change", () => {
    const { settings, contents, take, place } = session;
    for (const tool of Object.keys(HINTS)) setPressed(buttons[tool], tool === settings.tool);
    setPressed(buttons.outline, settings.outline);
    setPressed(buttons.compare, session.opinions);
    const usable = {
      undo: contents.undo || (settings.queue && session.edited),
      redo: contents.redo,
      previousTake: take?.previous,
      nextTake: take?.next,
      export: take,
      prelabel: take,
    };
    for (const [name, can] of Object.entries(usable)) buttons[name].disabled = !can;
    if (size !== document.activeElement) size.valueAsNumber = (100 * Math.log(settings.size)) / Math.log(LARGEST_BRUSH);
    opacity.valueAsNumber = settings.opacity;
    setValue(rate, settings.rate);
    setValue(speed, settings.speed);
    setText(find(root, ".cv-size + output"), String(settings.size));
    progress.hidden = !take || Boolean(document.getElementById("lifetime"));
    setText(find(progress, "span"), contents.assignee ?? "");
    setValue(status, contents.status);
    setText(buttons.findTake, take?.name ?? "No takes");
    const [whole, ranged] = session.selected ? ["this object", "it in range"] : ["all", "all in range"];
    setText(buttons.acceptRange, `Accept ${place.range ? ranged : whole}`);
    const open = contents.masks.some(
      (mask) => mask.object_id === place.selected && /suggested|doubtful/.test(mask.mark),
    );
    const guess = session.selected?.class?.suggested && `Enter accepts the class “${session.selected.class.name}”`;
    const choices = "A tries the next · V not visible · or click the right object";
    const decide = open ? `${guess ? `${guess} and the masks` : "Enter accepts"} · ${choices}` : guess;
    setText(
      hint,
      (settings.tool === "click" && decide && decide + (guess ? " · / another class" : "")) || HINTS[settings.tool],
    );
    removal.hidden = !contents.removed;
    showPlaying(buttons.play, session.playing);
  });
}
