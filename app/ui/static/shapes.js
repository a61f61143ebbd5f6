// Turns a COCO run-length mask into an outline that a canvas can fill and stroke at any zoom.

// In characters of RLE, which are about as many as an outline's corners. A frame's masks must all fit.
const KEPT = 1_000_000;
const [LEFT, RIGHT] = [0, 1];
/** @type {Map<string, Shape>} */
const shapes = new Map();
let keptLength = 0;

/** @param {Rle} rle */
export function shapeOf({ size: [height, width], counts }) {
  let shape = shapes.get(counts);
  if (shape?.height === height) return shape;
  const edges = edgesOf(counts, height);
  const box = boxOf(edges);
  shape = { path: trace(edges), box, tips: tipsOf(edges, box), width, height };
  if (!shapes.delete(counts)) keptLength += counts.length;
  shapes.set(counts, shape);
  for (const oldest of shapes.keys()) {
    if (keptLength <= KEPT || oldest === counts) break;
    keptLength -= oldest.length;
    shapes.delete(oldest);
  }
  return shape;
}

/** @typedef {{xs: number[], ys: number[]}} Edges */

// Lists the pixel edges at which the mask starts and stops down each column, left to right.
/** @param {string} counts @param {number} height */
function edgesOf(counts, height) {
  /** @type {number[][]} */
  const [runs, xs, ys] = [[], [], []];
  for (let i = 0, at = 0; i < counts.length; ) {
    let run = 0;
    let weight = 1;
    let digit;
    do {
      digit = counts.charCodeAt(i++) - 48;
      run += (digit & 31) * weight;
      weight *= 32;
    } while (digit & 32);
    if (digit & 16) run -= weight;
    if (runs.length > 2) run += runs[runs.length - 2];
    const end = at + run;
    while (runs.length % 2 && at < end) {
      const x = Math.floor(at / height);
      const stop = Math.min(end, (x + 1) * height);
      xs.push(x, x);
      ys.push(at - x * height, stop - x * height);
      at = stop;
    }
    at = end;
    runs.push(run);
  }
  return { xs, ys };
}

// Edge k has the ends 2k + LEFT and 2k + RIGHT. Returns, for each end, the end that the outline goes on to.
/** @param {Edges} edges */
function joinEnds({ xs, ys }) {
  const partners = new Int32Array(2 * xs.length);
  // Down the line between two columns, the ends that touch it pair up in turn.
  /** @param {number} left @param {number} leftEnd @param {number} right @param {number} rightEnd */
  function joinAlong(left, leftEnd, right, rightEnd) {
    let waiting = -1;
    while (left < leftEnd || right < rightEnd) {
      const isLeft = right === rightEnd || (left < leftEnd && ys[left] <= ys[right]);
      const end = isLeft ? 2 * left++ + RIGHT : 2 * right++ + LEFT;
      if (waiting >= 0) {
        partners[waiting] = end;
        partners[end] = waiting;
      }
      waiting = waiting < 0 ? end : -1;
    }
  }
  let before = 0;
  for (let start = 0; start < xs.length; ) {
    let end = start;
    while (xs[end] === xs[start]) end++;
    const touching = xs[before] === xs[start] - 1;
    if (!touching) joinAlong(before, start, 0, 0);
    joinAlong(touching ? before : start, start, start, end);
    before = start;
    start = end;
  }
  joinAlong(before, xs.length, 0, 0);
  return partners;
}

// Joins the edges into loops. Fill them by the even-odd rule.
/** @param {Edges} edges */
function trace(edges) {
  const { xs, ys } = edges;
  const [path, partners, traced] = [new Path2D(), joinEnds(edges), new Uint8Array(xs.length)];
  for (let first = 0; first < xs.length; first++) {
    if (traced[first]) continue;
    path.moveTo(xs[first], ys[first]);
    for (let end = 2 * first + RIGHT; !traced[end >> 1]; end = partners[end] ^ 1) {
      const [edge, next] = [end >> 1, partners[end] >> 1];
      traced[edge] = 1;
      if (ys[next] === ys[edge]) continue;
      path.lineTo(xs[edge] + (end & 1), ys[edge]);
      path.lineTo(xs[edge] + (end & 1), ys[next]);
    }
    path.lineTo(xs[first], ys[first]);
  }
  return path;
}

/** @param {Edges} edges */
function boxOf({ xs, ys }) {
  const [top, bottom] = [ys.reduce((a, b) => Math.min(a, b), Infinity), ys.reduce((a, b) => Math.max(a, b), 0)];
  return [xs[0] ?? Infinity, top, (xs.at(-1) ?? -1) + 1, bottom];
}

// The highest, lowest, rightmost and leftmost points.
/** @param {Edges} edges @param {number[]} box */
function tipsOf({ xs, ys }, [x0, y0, x1, y1]) {
  /** @param {number} y */
  const across = (y) => {
    const reaching = xs.filter((_, edge) => ys[edge] === y);
    return reaching[reaching.length >> 1] + 0.5;
  };
  /** @param {number} edge */
  const down = (edge) => (ys[edge] + ys[edge + 1]) / 2;
  return [
    [across(y0), y0],
    [across(y1), y1],
    [x1, down(xs.indexOf(x1 - 1))],
    [x0, down(0)],
  ];
}

// Runs `draw` with the context scaled from the mask's pixels to the picture's, and gives it that scale.
/** @param {Context} context @param {Size} shape @param {Size} view @param {(stretch: number) => void} draw */
export function overPicture(context, shape, view, draw) {
  context.save();
  context.scale(view.width / shape.width, view.height / shape.height);
  draw(view.width / shape.width);
  context.restore();
}

/** @param {Shape} shape @param {Size} view */
export function boxInPicture(shape, view) {
  return shape.box.map((value, i) => value * (i % 2 ? view.height / shape.height : view.width / shape.width));
}
