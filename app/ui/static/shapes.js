// Turns a COCO run-length mask into an outline that a canvas can fill and stroke at any zoom.

const KEPT = 200;
const shapes = new Map();

// Returns { path, box: [x0, y0, x1, y1], tips, width, height } in the mask's own pixels.
export function shapeOf({ size: [height, width], counts }) {
  const key = `${height}:${counts}`;
  const shape = shapes.get(key) ?? { ...trace(columnsOf(counts, height), height), width, height };
  shapes.delete(key);
  shapes.set(key, shape);
  if (shapes.size > KEPT) shapes.delete(shapes.keys().next().value);
  return shape;
}

// Maps each x to the rows at which the mask starts and stops in that column.
function columnsOf(counts, height) {
  const runs = [];
  const columns = new Map();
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
    if (runs.length > 2) run += runs.at(-2);
    const end = at + run;
    while (runs.length % 2 && at < end) {
      const x = Math.floor(at / height);
      const stop = Math.min(end, (x + 1) * height);
      if (!columns.has(x)) columns.set(x, []);
      columns.get(x).push(at - x * height, stop - x * height);
      at = stop;
    }
    at = end;
    runs.push(run);
  }
  return columns;
}

// Joins the pixel edges between inside and outside into loops. Fill them by the even-odd rule.
function trace(columns, height) {
  const stride = height + 1;
  const links = new Map();
  const link = (a, b) => {
    links.has(a) ? links.get(a).push(b) : links.set(a, [b]);
    links.has(b) ? links.get(b).push(a) : links.set(b, [a]);
  };
  const linkBetween = (x, left = [], right = []) => {
    const rows = [...left, ...right].sort((a, b) => a - b);
    for (let i = 0; i < rows.length; i += 2) if (rows[i] < rows[i + 1]) link(x * stride + rows[i], x * stride + rows[i + 1]);
  };
  const box = [Infinity, Infinity, 0, 0];
  for (const [x, rows] of columns) {
    for (const y of rows) link(x * stride + y, (x + 1) * stride + y);
    linkBetween(x, columns.get(x - 1), rows);
    if (!columns.has(x + 1)) linkBetween(x + 1, rows);
    box.splice(0, 4, Math.min(box[0], x), Math.min(box[1], rows[0]), x + 1, Math.max(box[3], rows.at(-1)));
  }
  const path = new Path2D();
  for (const [start, unused] of links) {
    if (!unused.length) continue;
    path.moveTo(Math.floor(start / stride), start % stride);
    for (let at = start, next; (next = links.get(at).pop()) !== undefined; at = next) {
      const back = links.get(next);
      back.splice(back.indexOf(at), 1);
      path.lineTo(Math.floor(next / stride), next % stride);
    }
  }
  return { path, box, tips: tipsOf(columns, box) };
}

// The highest, lowest, rightmost and leftmost points.
function tipsOf(columns, [x0, y0, x1, y1]) {
  const across = (reaches) => {
    const xs = [...columns.keys()].filter((x) => reaches(columns.get(x)));
    return xs[xs.length >> 1] + 0.5;
  };
  const down = ([from, to] = []) => (from + to) / 2;
  return [
    [across((rows) => rows[0] === y0), y0],
    [across((rows) => rows.at(-1) === y1), y1],
    [x1, down(columns.get(x1 - 1))],
    [x0, down(columns.get(x0))],
  ];
}

// Runs `draw` with the context scaled from the mask's pixels to the picture's, and gives it that scale.
export function overPicture(context, shape, view, draw) {
  context.save();
  context.scale(view.width / shape.width, view.height / shape.height);
  draw(view.width / shape.width);
  context.restore();
}

export function boxInPicture(shape, view) {
  return shape.box.map((value, i) => value * (i % 2 ? view.height / shape.height : view.width / shape.width));
}
