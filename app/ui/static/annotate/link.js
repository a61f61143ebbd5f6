// Keeps the take, the time and the object in the page's address.

import { addressOf, askedOf, cameByLink } from "../address.js";

/** @import { Session } from "./session.js" */
/** @typedef {(takeId: number | null, where?: TakeLink["place"]) => Promise<void>} Opener */

// Opens what the address names, or else the take that was last open.
/** @param {Session} session @param {Opener} open */
export async function followLink(session, open) {
  /** @param {Record<string, string>} fields */
  function go({ take, time, object }) {
    const { place } = session;
    const [takeId, selected] = [take, object].map((id) => (/^[1-9]\d{0,14}$/.test(id) ? Number(id) : null));
    session.playing = false;
    if (!takeId) return open(place.take_id);
    const isNew = Math.abs(Number(time)) < 1e7 && (takeId !== place.take_id || time !== written(place.time));
    return open(takeId, { selected, ...(isNew ? { time: Number(time) } : {}) });
  }

  const asked = askedOf("annotate") ?? {};
  // After a reload, the place that was remembered may be a moment newer than the address.
  await go(!cameByLink && asked.take === String(session.place.take_id) ? {} : asked);
  const say = addressOf("annotate", "take", go);
  function tell() {
    const { take, place, isVideo } = session;
    say({ take: take?.id, time: isVideo ? written(place.time) : null, object: place.selected });
  }
  session.on("change", tell);
  tell();
}

/** @param {number} time */
const written = (time) => String(Number(time.toFixed(3)));
