// The scrubber, and under it a track for each object with a lane for each view.

import { post, sleep } from "../api.js";
import { clamp, clock, fitCanvas, setText } from "../dom.js";

const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600];
const [ACCEPTED, NOT_VISIBLE, SUGGESTED, SUGGESTED_NOT_VISIBLE, DOUBTFUL] = "12345";

export class Timeline {
  window = [0, 1];
  #stale = false;
  #fetching = false;

  constructor(element, session, list) {
    const find = (name) => element.querySelector(`.cv-${name}`);
    Object.assign(this, { element, session, list, find, scrubber: find("scrubber") });
    for (const surface of [this.scrubber, list.element]) {
      surface.addEventListener("pointerdown", (event) => this.#drag(event, surface));
    }
    this.scrubber.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * 0.003), this.#timeAt(event));
    }, { passive: false });
    session.on("take", () => this.#look(-Infinity, Infinity));
    session.on("change", () => this.#place());
    session.on("rows", () => this.fetch());
    list.element.addEventListener("scroll", () => this.fetch());
    new ResizeObserver(() => this.#look(...this.window)).observe(this.scrubber);
    new MutationObserver(() => this.#look(...this.window)).observe(document.body, { attributeFilter: ["class"] });
  }

  zoom(factor, about = this.session.place.time) {
    const [start, end] = this.window;
    if ((end - start) / factor > 0.5) this.#look(about - (about - start) / factor, about + (end - about) / factor);
  }

  async fetch() {
    this.#stale = true;
    if (this.#fetching) return;
    this.#fetching = true;
    while (this.#stale && this.session.isVideo) {
      this.#stale = false;
      const [start, end] = this.window;
      const columns = clamp(Math.round(this.scrubber.clientWidth), 1, 8192);
      const objects = this.list.nearSight();
      const tracks = await post("tracks", { take_id: this.session.take.id, start, end, columns, objects }).catch(() => null);
      if (tracks) this.#drawTracks(objects, tracks);
      await sleep(250);
    }
    this.#fetching = false;
  }

  #look(start, end) {
    const { take, isVideo } = this.session;
    if (!isVideo) return;
    const margin = Math.min((take.end - take.start) / 100, 0.1);
    const length = Math.min(end - start, take.end - take.start + 2 * margin);
    const first = clamp(start, take.start - margin, take.end + margin - length);
    this.window = [first, first + length];
    this.#drawTicks();
    this.#place();
    this.fetch();
  }

  #share(time) {
    return (time - this.window[0]) / (this.window[1] - this.window[0]);
  }

  #timeAt(event) {
    const { left, width } = this.scrubber.getBoundingClientRect();
    return this.window[0] + ((event.clientX - left) / width) * (this.window[1] - this.window[0]);
  }

  #drag(down, surface) {
    const { session } = this;
    if (down.button || !session.isVideo || (surface !== this.scrubber && down.target.tagName !== "CANVAS")) return;
    session.playing = false;
    const from = this.#timeAt(down);
    const move = (event) => {
      const time = this.#timeAt(event);
      if (down.shiftKey) session.place.range = time === from ? null : [Math.min(from, time), Math.max(from, time)];
      session.seek(time);
    };
    const dragging = new AbortController();
    addEventListener("pointermove", move, { signal: dragging.signal });
    for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => dragging.abort(), { signal: dragging.signal });
    move(down);
  }

  #place() {
    const { place, take, isVideo } = this.session;
    if (!isVideo) return;
    const [share, length] = [this.#share(place.time), this.window[1] - this.window[0]];
    const inTake = place.time >= take.start && place.time <= take.end;
    if (inTake && (share < 0 || share > 1)) return this.#look(place.time - length / 2, place.time + length / 2);
    this.find("playhead").style.left = `${100 * share}%`;
    setText(this.find("clock"), `${clock(place.time)} / ${clock(take.end)}`);
    Object.assign(this.scrubber, { ariaValueMin: take.start, ariaValueMax: take.end, ariaValueNow: place.time });
    const range = this.find("range");
    range.hidden = !place.range;
    const [left, right] = (place.range ?? [0, 0]).map((time) => 100 * clamp(this.#share(time), 0, 1));
    range.style.cssText = `left:${left}%;right:${100 - right}%`;
  }

  #drawTicks() {
    const canvas = this.scrubber.firstElementChild;
    const context = fitCanvas(canvas);
    const [start, end] = this.window;
    const gap = TICKS.find((seconds) => (seconds / (end - start)) * canvas.clientWidth > 70) ?? TICKS.at(-1);
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { fillStyle: getComputedStyle(canvas).color, font: "10px system-ui, sans-serif" });
    for (let tick = Math.ceil(start / gap); tick * gap <= end; tick++) {
      const x = Math.round(this.#share(tick * gap) * canvas.clientWidth);
      context.fillRect(x, 4, 1, canvas.clientHeight);
      context.fillText(clock(tick * gap, gap < 1 ? 1 : 0), x + 4, 15);
    }
  }

  #drawTracks(objects, tracks) {
    const views = this.session.take?.views ?? [];
    const ink = getComputedStyle(this.element).color;
    const { clientWidth: width } = this.scrubber;
    const lane = Math.max(Math.floor(22 / views.length), 4);
    this.list.element.style.setProperty("--track", `${lane * views.length}px`);
    for (const id of objects.filter((each) => this.list.rows.has(each))) {
      const { track, colour } = this.list.rows.get(id);
      track.style.width = `${width}px`;
      track.title = `Top to bottom: ${views.map((view) => view.name).join(", ")}\nSolid: accepted · Pale: suggested · Line: not visible · Black or white: doubtful`;
      const context = fitCanvas(track, width, lane * views.length);
      context.reset();
      context.scale(devicePixelRatio, devicePixelRatio);
      const looks = {
        [ACCEPTED]: [colour, 1, 0, lane - 1],
        [SUGGESTED]: [colour, 0.45, 0, lane - 1],
        [NOT_VISIBLE]: [ink, 0.8, lane / 2 - 1, 1.5],
        [SUGGESTED_NOT_VISIBLE]: [ink, 0.35, lane / 2 - 1, 1.5],
        [DOUBTFUL]: [ink, 1, 0, lane - 1],
      };
      views.forEach((view, row) => {
        for (const run of (tracks[`${id}:${view.id}`] ?? "").matchAll(/([1-9])\1*/g)) {
          const [fillStyle, globalAlpha, top, height] = looks[run[1]];
          Object.assign(context, { fillStyle, globalAlpha }).fillRect(run.index, row * lane + top, run[0].length, height);
        }
      });
    }
  }
}
