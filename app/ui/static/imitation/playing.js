// Plays the two videos, or one step.

import { Playback } from "../playback.js";

/** @import { Session } from "./session.js" */

// The playheads move at least this often, in seconds, however few frames the videos have.
const LONGEST_FRAME = 0.1;

/** @param {Session} session */
export function playingFor(session) {
  const playback = new Playback(session);

  // Whether the players stand where selecting the step put them. Playing then begins at its start.
  /** @param {Step} step @param {Side} side */
  const isUnmoved = (step, side) => session.momentsOf(step)[side] === session.place.times[side];

  async function play() {
    const { comparison, selected, settings } = session;
    if (!comparison) return;
    if (selected && !selected.span && !session.apart) return playStep();
    const { span: imitation, demo_span: demonstration } = comparison.videos;
    session.apart = false;
    await playback.toggle(async () => {
      await session.arrived;
      if (selected && isUnmoved(selected, "span")) {
        await session.seek({ span: selected.span?.[0], demo_span: selected.demo_span?.[0] });
      }
      if (session.place.times.span >= imitation.length) await session.seek({ span: 0, demo_span: 0 });
      const { span, demo_span } = session.place.times;
      return {
        show: (time) => session.seek({ span: span + time, demo_span: settings.aligned ? undefined : demo_span + time }),
        nextAfter: (time) => time + Math.min(imitation.interval, demonstration.interval, LONGEST_FRAME),
        hasEnded: (time) =>
          span + time >= imitation.length && (settings.aligned || demo_span + time >= demonstration.length),
      };
    });
  }

  // Plays the selected step: in the imitation, with the demonstration in step, or else in the one video that has it.
  async function playStep() {
    const step = session.selected;
    if (!step || !session.comparison) return;
    const side = step.span ? "span" : "demo_span";
    const [start, end] = step[side] ?? [];
    const { interval } = session.comparison.videos[side];
    // Its very end is the next step's first frame.
    const last = end - interval;
    session.place.lead = side;
    session.apart = false;
    await playback.toggle(async () => {
      await session.arrived;
      const { times } = session.place;
      const isPaused = start < times[side] && times[side] < last && !isUnmoved(step, side);
      const [from, other] = [isPaused ? times[side] : start, step.span && step.demo_span ? {} : times];
      return {
        show: (time) => session.seek({ ...other, [side]: Math.min(from + time, last) }),
        nextAfter: (time) => time + Math.min(interval, LONGEST_FRAME),
        hasEnded: (time) => from + time >= end,
      };
    });
  }

  return { play, playStep };
}
