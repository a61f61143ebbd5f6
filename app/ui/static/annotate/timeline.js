// The scrubber, and under it a track for each object with a lane for each view.

import { post, sleep } from "../api.js";
import { clamp, clock, find, fitCanvas, followDrag, setText, targetOf } from "../dom.js";
import { stripes } from "../overlay.js";
import { LatestRequest } from "../requests.js";

/** @import { TrackList } from "./tracks.js" */
/** @import { Session } from "./session.js" */

const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600];
const [ACCEPTED, NOT_VISIBLE, SUGGESTED, SUGGESTED_NOT_VISIBLE, DOUBTFUL] = "12345";
const LEGEND = "Solid: accepted · Striped: suggested · Line: not visible · Black or white: doubtful";
// While a propagation writes masks, the tracks are fetched no more often than this.
const BETWEEN_FETCHES_MS = 250;
// A label on its own, or a doubtful one, is at least this many pixels wide.
const THINNEST = 3;

export class Timeline {
  /** @type {[start: number, end: number]} */
  window = [0, 1];
  /** @type {LatestRequest<number[]>} */
  #tracks = new LatestRequest((window) => this.#load(window));

  /** @param {HTMLElement} element @param {Session} session @param {TrackList} list */
  constructor(element, session, list) {
    this.element = element;
    this.session = session;
    this.list = list;
    this.scrubber = find(element, ".cv-scrubber");
    for (const surface of [this.scrubber, list.element]) {
      surface.addEventListener("pointerdown", (event) => this.#drag(event, surface));
    }
    /** @param {WheelEvent} event */
    const wheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * 0.003), this.timeAt(event));
    };
    this.scrubber.addEventListener("wheel", wheel, { passive: false });
    session.on("take", () => this.#look(-Infinity, Infinity));
    session.on("change", () => this.#place());
    session.on("rows", () => this.fetch());
    list.element.addEventListener("scroll", () => this.fetch());
    new ResizeObserver(() => this.#look(...this.window)).observe(this.scrubber);
    new MutationObserver(() => this.#look(...this.window)).observe(document.body, { attributeFilter: ["class"] });
  }

  // The seconds that one screen pixel stands for.
  get pixel() {
    return (this.window[1] - this.window[0]) / this.scrubber.clientWidth;
  }

  /** @param {number} factor */
  zoom(factor, about = this.session.place.time) {
    const [start, end] = this.window;
    if ((end - start) / factor > 0.5) this.#look(about - (about - start) / factor, about + (end - about) / factor);
  }

  fetch() {
    this.#tracks.ask(this.window);
  }

  /** @param {number[]} window */
  async #load([start, end]) {
    const { take, isVideo } = this.session;
    if (!take || !isVideo) return;
    const columns = clamp(Math.round(this.scrubber.clientWidth), 1, 8192);
    const objects = this.list.nearSight();
    const tracks = await post("tracks", { take_id: take.id, start, end, columns, objects }).catch(() => null);
    if (tracks) this.#drawTracks(objects, tracks);
    await sleep(BETWEEN_FETCHES_MS);
  }

  /** @param {number} start @param {number} end @returns {void} */
  #look(start, end) {
    const { take, isVideo } = this.session;
    if (!take || !isVideo) return;
    const margin = Math.min((take.end - take.start) / 100, 0.1);
    const length = Math.min(end - start, take.end - take.start + 2 * margin);
    const first = clamp(start, take.start - margin, take.end + margin - length);
    this.window = [first, first + length];
    this.#drawTicks();
    this.#place();
    this.fetch();
    this.session.emit("window");
  }

  /** @param {number} time */
  share(time) {
    return (time - this.window[0]) / (this.window[1] - this.window[0]);
  }

  /** @param {MouseEvent} event */
  timeAt(event) {
    const { left, width } = this.scrubber.getBoundingClientRect();
    return this.window[0] + ((event.clientX - left) / width) * (this.window[1] - this.window[0]);
  }

  /** @param {PointerEvent} down @param {HTMLElement} surface */
  #drag(down, surface) {
    const { session } = this;
    if (down.button || !session.isVideo || (surface !== this.scrubber && targetOf(down).tagName !== "CANVAS")) return;
    session.playing = false;
    // The scrubber snaps to the selected object's labels.
    const [pressed] = [...this.list.rows].find(([, row]) => row.track === down.target) ?? [];
    if (pressed) session.select(pressed);
    const from = this.timeAt(down);
    /** @param {PointerEvent} event */
    const move = (event) => {
      const time = this.timeAt(event);
      if (down.shiftKey) session.place.range = time === from ? null : [Math.min(from, time), Math.max(from, time)];
      const every = Number(session.settings.rate);
      const free = !every || down.shiftKey || event.altKey || event.ctrlKey || event.metaKey;
      session.seek(time, free ? {} : { snap: { every, pixel: this.pixel } });
    };
    session.scrubbing = true;
    followDrag(move, () => {
      session.scrubbing = false;
    });
    move(down);
  }

  #place() {
    const { place, take, isVideo } = this.session;
    if (!take || !isVideo) return;
    const [share, length] = [this.share(place.time), this.window[1] - this.window[0]];
    const inTake = place.time >= take.start && place.time <= take.end;
    if (inTake && (share < 0 || share > 1)) return this.#look(place.time - length / 2, place.time + length / 2);
    find(this.element, ".cv-playhead").style.left = `${100 * share}%`;
    setText(find(this.element, ".cv-clock"), `${clock(place.time)} / ${clock(take.end)}`);
    this.scrubber.ariaValueMin = String(take.start);
    this.scrubber.ariaValueMax = String(take.end);
    this.scrubber.ariaValueNow = String(place.time);
    const range = find(this.element, ".cv-range");
    range.hidden = !place.range;
    const [left, right] = (place.range ?? [0, 0]).map((time) => 100 * clamp(this.share(time), 0, 1));
    range.style.cssText = `left:${left}%;right:${100 - right}%`;
  }

  #drawTicks() {
    const canvas = find(this.scrubber, "canvas", HTMLCanvasElement);
    const context = fitCanvas(canvas);
    const [start, end] = this.window;
    const gap = TICKS.find((seconds) => (seconds / (end - start)) * canvas.clientWidth > 70) ?? Math.max(...TICKS);
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    context.fillStyle = getComputedStyle(canvas).color;
    context.font = "10px system-ui, sans-serif";
    for (let tick = Math.ceil(start / gap); tick * gap <= end; tick++) {
      const x = Math.round(this.share(tick * gap) * canvas.clientWidth);
      context.fillRect(x, 4, 1, canvas.clientHeight);
      context.fillText(clock(tick * gap, gap < 1 ? 1 : 0), x + 4, 15);
    }
  }

  /** @param {number[]} objects @param {Record<string, string>} tracks */
  #drawTracks(objects, tracks) {
    const views = this.session.take?.views ?? [];
    const ink = getComputedStyle(this.element).color;
    const { clientWidth: width } = this.scrubber;
    const lane = Math.max(Math.floor(22 / views.length), 5);
    this.list.element.style.setProperty("--track-width", `${width}px`);
    this.list.element.style.setProperty("--track", `${lane * views.length}px`);
    for (const id of objects) {
      const { track, colour = ink } = this.list.rows.get(id) ?? {};
      if (!track) continue;
      track.style.width = `${width}px`;
      track.title = `Top to bottom: ${views.map((view) => view.name).join(", ")}\n${LEGEND}`;
      const context = fitCanvas(track, width, lane * views.length);
      context.reset();
      context.scale(devicePixelRatio, devicePixelRatio);
      /** @type {Record<string, [style: string | CanvasPattern, alpha: number, top: number, height: number]>} */
      const looks = {
        [ACCEPTED]: [colour, 1, 0, lane - 1],
        [SUGGESTED]: [stripes(context, colour), 1, 0, lane - 1],
        [NOT_VISIBLE]: [ink, 0.8, lane / 2 - 1, 1.5],
        [SUGGESTED_NOT_VISIBLE]: [ink, 0.35, lane / 2 - 1, 1.5],
        [DOUBTFUL]: [ink, 1, 0, lane],
      };
      views.forEach((view, row) => {
        const digits = tracks[`${id}:${view.id}`] ?? "";
        for (const run of [...digits.matchAll(/([1-9])\1*/g)].sort((a, b) => Number(a[1]) - Number(b[1]))) {
          const [style, alpha, top, height] = looks[run[1]];
          context.fillStyle = style;
          context.globalAlpha = alpha;
          const alone = !Number(digits[run.index - 1]) && !Number(digits[run.index + run[0].length]);
          const length = Math.max(run[0].length, alone || run[1] === DOUBTFUL ? THINNEST : 0);
          context.fillRect(run.index - Math.floor((length - run[0].length) / 2), row * lane + top, length, height);
        }
      });
    }
  }
}
