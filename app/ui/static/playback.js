// Plays a tab's videos. The clock decides which frame is due, so a slow machine drops frames and keeps time.

import { sleep } from "./api.js";
import { clamp } from "./dom.js";
import { RequestSeries } from "./requests.js";

export class Playback {
  #runs = new RequestSeries();

  /** @param {Tab} session */
  constructor(session) {
    this.session = session;
  }

  // Pauses, or plays until the end or until something sets `session.playing` to false.
  /** @param {() => Promise<Player>} begin */
  async toggle(begin) {
    const { session } = this;
    const isLatest = this.#runs.start();
    const goesOn = () => session.playing && isLatest();
    session.playing = !session.playing;
    session.emit("change");
    if (!session.playing) return;
    const player = await begin();
    const begun = performance.now();
    const passed = () => (performance.now() - begun) / 1000;
    let shown = 0;
    while (goesOn() && !player.hasEnded(shown)) {
      await sleep(1000 * clamp(player.nextAfter(shown) - passed(), 0, 1));
      shown = passed();
      if (goesOn()) await player.show(shown);
    }
    if (isLatest()) session.playing = false;
    session.emit("change");
  }
}
