// The scores, charts and breakdown beside the gallery, and the list of imitation timelines.

import { goTo } from "../address.js";
import { plot } from "../charts.js";
import { find, make, percent } from "../dom.js";

/** @import { Session } from "./session.js" */

const MEASURES = {
  iou: "IoU",
  location_error: "Location error",
  contour_accuracy: "Contour",
  visibility_balanced_accuracy: "Visibility",
};
const NO_TIMELINES =
  "No accepted timeline to score against. Correct one in the Imitation tab, or import EgoMe's labels.";

/** @param {number | null} share */
const figure = (share) => percent(share, 1);
/** @param {(Node | string)[]} cells @param {{onclick?: () => void}} attributes @param {"td" | "th"} tag */
const row = (cells, attributes = {}, tag = "td") => make("tr", attributes, ...cells.map((cell) => make(tag, {}, cell)));

/** @param {Scores} scores @param {string} measure */
function withInterval({ values, intervals }, measure) {
  const interval = intervals[measure] ? ` ${intervals[measure].map(figure).join("–").replace("%–", "–")}` : "";
  return make(
    "span",
    {},
    figure(values[measure]),
    make("small", { title: "95% interval, over whole takes" }, interval),
  );
}

// The filter for a box that was dragged on a chart. `fields` names the field on each axis.
/** @param {Record<string, number[]>} box @param {Record<string, string>} fields */
function filterOf(box, fields = {}) {
  /** @type {Filter} */
  const filter = {};
  for (const [axis, field] of Object.entries(fields)) {
    if (!box[axis]) continue;
    const ends = box[axis].map((end) => Number(end.toPrecision(3)));
    filter[`${field}_min`] = String(Math.min(...ends));
    filter[`${field}_max`] = String(Math.max(...ends));
  }
  return filter;
}

/** @param {HTMLElement} root @param {Session} session */
export function showOverview(root, session) {
  let plotted = "";

  /** @param {Figure[]} figures */
  async function draw(figures) {
    const state = JSON.stringify(figures);
    if (state === plotted) return;
    plotted = state;
    const box = find(root, ".cv-charts");
    while (box.children.length < figures.length) box.append(make("div"));
    for (const [index, element] of [...box.children].entries())
      element.toggleAttribute("hidden", index >= figures.length);
    for (const [index, each] of figures.entries()) {
      const chart = await plot(find(box, `:scope > :nth-child(${index + 1})`), each);
      // One chart a frame leaves room for the gallery's pictures.
      await new Promise(requestAnimationFrame);
      if (!chart) plotted = "";
      if (!chart || state !== plotted) return;
      for (const name of ["plotly_click", "plotly_selected"]) chart.removeAllListeners(name);
      chart.on("plotly_click", ({ points: [{ customdata }] }) => customdata && session.narrow(customdata));
      chart.on("plotly_selected", (selection) => {
        const filter = filterOf(selection?.range ?? {}, each.layout.meta);
        if (Object.keys(filter).length) session.narrow(filter);
      });
    }
  }

  session.on("run", ({ model, scores, remarks, breakdown, charts }) => {
    const directions = Object.values(scores);
    const measures = Object.entries(MEASURES).map(([name, label]) =>
      row([label, ...directions.map((each) => withInterval(each, name))]),
    );
    const counts = row(["Predictions", ...directions.map((each) => each.cases.toLocaleString())]);
    const table = make("table", {}, row(["", ...Object.keys(scores)], {}, "th"), ...measures, counts);
    const said = [model && `Made by ${model}.`, ...remarks].filter(Boolean).map((text) => make("p", {}, text));
    find(root, ".cv-scores").replaceChildren(...(directions.length ? [table] : []), ...said);
    const groups = breakdown.map((group) => {
      const onclick = () => session.narrow({ [session.settings.by]: group.name });
      return row([group.name, group.cases.toLocaleString(), withInterval(group, "iou")], { onclick });
    });
    find(root, ".cv-breakdown").replaceChildren(
      ...(groups.length ? [row(["", "Predictions", "IoU"], {}, "th"), ...groups] : []),
    );
    draw(charts);
  });

  session.on("detector", ({ pairs, count, remarks, scores, chart }) => {
    const rows = pairs.map(({ id, name, failed, error_score, tiou }) =>
      row([name, failed ? "failed" : "correct", percent(error_score), percent(tiou)], {
        onclick: () => goTo("imitation", { comparison: String(id) }),
      }),
    );
    const heading = row(["Comparison, worst first", "Labelled as", "Error score", "tIoU"], {}, "th");
    const nothing = make("p", { class: "cv-empty" }, remarks.join(" ") || NO_TIMELINES);
    find(root, ".cv-pairs").replaceChildren(count ? make("table", {}, heading, ...rows) : nothing);
    const figures = scores
      ? [
          ["Pairs", String(count)],
          ["Error AUPRC, mean", figure(scores.mean_auprc_error)],
          ["tIoU", figure(scores.tiou)],
          ["Video AUROC", figure(scores.video_auroc)],
        ]
      : [];
    const table = make("table", {}, ...figures.map((cells) => row(cells)));
    find(root, ".cv-scores").replaceChildren(table, ...remarks.map((text) => make("p", {}, text)));
    draw(chart ? [chart] : []);
  });
}
