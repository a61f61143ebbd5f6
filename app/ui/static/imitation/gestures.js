// What the pointer does on the timelines.

import { clamp, find, followDrag, targetOf } from "../dom.js";
import { SIDES } from "./session.js";

/** @import { Lanes } from "./lanes.js" */
/** @import { Session } from "./session.js" */

// How many pixels a press may move and still be a click.
const SLIP = 4;

/** @param {Session} session @param {Lanes} lanes */
export function followPointer(session, lanes) {
  const { sheet, scroller } = lanes;

  /** @param {MouseEvent} event @param {Side} side */
  function timeAt(event, side) {
    const { left, width } = sheet.getBoundingClientRect();
    return clamp((event.clientX - left) / width, 0, 1) * lanes.length(side);
  }

  // Follows a press. `end` is told whether the pointer moved.
  /** @param {PointerEvent} down @param {(event: PointerEvent) => void} move @param {(moved: boolean) => void} end */
  function drag(down, move, end = () => {}) {
    if (down.button) return;
    let moved = false;
    session.playing = false;
    followDrag(
      (event) => {
        moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > SLIP;
        if (moved) move(event);
      },
      (released) => {
        if (released) end(moved);
        lanes.dragged = null;
        lanes.render();
      },
    );
  }

  /** @param {PointerEvent} down @param {Side} side */
  function scrub(down, side) {
    session.move(side, timeAt(down, side));
    drag(down, (event) => session.move(side, timeAt(event, side)));
  }

  // A step of the demonstration that is dropped on one of the imitation takes its stretch. On free time, it is pinned.
  /** @param {Step} step @param {number} from @param {PointerEvent} event @returns {StepChange | null} */
  function dropped(step, from, event) {
    if (event.clientY < find(sheet, ".cv-lane[data-side=span]").getBoundingClientRect().top) return null;
    const time = timeAt(event, "span");
    const times = session.steps.find(({ span }) => span && span[0] <= time && time < span[1])?.span;
    return times ? { kind: "place", step_id: step.id, times } : { kind: "pin", times: [time, from] };
  }

  /** @param {PointerEvent} down @param {Side} side */
  function press(down, side) {
    const target = targetOf(down);
    const step = session.steps.find(({ id }) => id === Number(target.closest(".cv-step")?.getAttribute("data-id")));
    const [edge, from] = [target.dataset.edge, timeAt(down, side)];
    const placed = down.shiftKey && side === "span" ? session.selected : undefined;
    session.place.lead = side;
    if (step && edge && !placed) session.select(step, null);

    /** @param {PointerEvent} event @returns {StepChange | null} */
    function changeAt(event) {
      const time = timeAt(event, side);
      if (placed) return { kind: "place", step_id: placed.id, times: [from, time] };
      if (!step) return { kind: "add", side, times: [from, time] };
      if (edge) return { kind: "move", side, step_id: step.id, edge: Number(edge), times: [time, time] };
      return side === "demo_span" ? dropped(step, from, event) : null;
    }

    /** @param {PointerEvent} event */
    function move(event) {
      lanes.dragged = changeAt(event);
      const crossing = side === "demo_span" && step && !edge && lanes.dragged;
      if (crossing) session.seek({ span: timeAt(event, "span"), demo_span: from });
      else if (placed) session.seek({ ...session.times, span: timeAt(event, side) });
      else session.move(side, timeAt(event, side));
      lanes.render();
    }

    drag(down, move, (moved) => {
      if (lanes.dragged?.kind === "place" && step && !placed) session.select(step, null);
      if (lanes.dragged) session.edit(lanes.dragged);
      if (moved) return;
      if (step) session.select(step);
      else session.select(null, { [side]: from });
    });
  }

  for (const side of SIDES) {
    find(sheet, `.cv-ruler[data-side=${side}]`).addEventListener("pointerdown", (event) => scrub(event, side));
    find(sheet, `.cv-lane[data-side=${side}]`).addEventListener("pointerdown", (event) => press(event, side));
  }
  lanes.chart.addEventListener("pointerdown", (event) => scrub(event, "span"));
  /** @param {WheelEvent} event */
  function wheel(event) {
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) return;
    event.preventDefault();
    lanes.zoom(Math.exp(-event.deltaY * 0.003), event.clientX - scroller.getBoundingClientRect().left);
  }
  scroller.addEventListener("wheel", wheel, { passive: false });
}
