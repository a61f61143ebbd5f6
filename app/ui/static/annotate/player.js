// Plays a take from where it is, at the chosen speed, which may change on the way.

/** @import { Playhead } from "./playhead.js" */

/** @param {Playhead} session @returns {Promise<Player>} */
export async function playerOf(session) {
  const [start, end] = session.extent;
  const speed = () => Number(session.settings.speed);
  session.rest();
  if (session.place.time >= end) await session.seek(start);
  let [due, before] = [session.place.time, 0];
  return {
    show(passed) {
      due += (passed - before) * speed();
      before = passed;
      return session.seek(Math.max(due, session.place.time), { since: session.place.time });
    },
    nextAfter: () => before + (session.nextTime - due) / speed(),
    hasEnded: () => session.place.time >= session.extent[1],
  };
}
