// The scores, charts and breakdown beside the gallery, and the list of imitation timelines.

import { plot } from "../charts.js";
import { make } from "../dom.js";
import { number } from "./gallery.js";

const MEASURES = { iou: "IoU", location_error: "Location error", contour_accuracy: "Contour", visibility_balanced_accuracy: "Visibility" };

const percent = (value) => (value === null ? "–" : (100 * value).toFixed(1));
const row = (cells, attributes = {}, tag = "td") => make("tr", attributes, ...cells.map((cell) => make(tag, {}, cell)));

function withInterval({ values, intervals }, measure) {
  const interval = intervals[measure] ? ` ${intervals[measure].map(percent).join("–")}` : "";
  return make("span", {}, percent(values[measure]), make("small", { title: "95% interval, over whole takes" }, interval));
}

export function showOverview(root, session) {
  const find = (name) => root.querySelector(`.cv-${name}`);
  let plotted = "";

  async function draw(figures) {
    const state = JSON.stringify(figures);
    if (state === plotted) return;
    plotted = state;
    const box = find("charts");
    while (box.children.length < figures.length) box.append(make("div"));
    [...box.children].forEach((element, index) => (element.hidden = index >= figures.length));
    for (const [index, figure] of figures.entries()) {
      const chart = await plot(box.children[index], figure);
      // One chart a frame leaves room for the gallery's pictures.
      await new Promise(requestAnimationFrame);
      if (!chart) plotted = "";
      if (!chart || state !== plotted) return;
      for (const name of ["plotly_click", "plotly_selected"]) chart.removeAllListeners(name);
      chart.on("plotly_click", ({ points: [{ customdata }] }) => customdata && session.narrow(customdata));
      chart.on("plotly_selected", (selection) => {
        const axes = Object.entries(figure.layout.meta).filter(([axis]) => selection?.range?.[axis]);
        const ends = axes.flatMap(([axis, field]) => selection.range[axis].toSorted((a, b) => a - b).map((end, i) => [`${field}_${i ? "max" : "min"}`, Number(end.toPrecision(3))]));
        if (ends.length) session.narrow(Object.fromEntries(ends));
      });
    }
  }

  function showMasks({ model, scores, remarks, breakdown, charts }) {
    const directions = Object.values(scores);
    const measures = Object.entries(MEASURES).map(([name, label]) => row([label, ...directions.map((each) => withInterval(each, name))]));
    const table = make("table", {}, row(["", ...Object.keys(scores)], {}, "th"), ...measures, row(["Cases", ...directions.map((each) => each.cases.toLocaleString())]));
    const said = [model && `Made by ${model}.`, ...remarks].filter(Boolean).map((text) => make("p", {}, text));
    find("scores").replaceChildren(...(directions.length ? [table] : []), ...said);
    const groups = breakdown.map((group) => row([group.name, group.cases.toLocaleString(), withInterval(group, "iou")], { onclick: () => session.narrow({ [session.settings.by]: group.name }) }));
    find("breakdown").replaceChildren(...(groups.length ? [row(["", "Cases", "IoU"], {}, "th"), ...groups] : []));
    draw(charts);
  }

  function showTimelines({ pairs, count, remarks, scores, chart }) {
    const open = (id) => () => {
      window.crossview.wantedComparison = id;
      document.getElementById("tab-imitation-button").click();
    };
    const rows = pairs.map((pair) => row([pair.name, pair.failed ? "failed" : "correct", number(pair.error_score), number(pair.tiou)], { onclick: open(pair.id) }));
    const nothing = make("p", { class: "cv-empty" }, remarks.length ? remarks.join(" ") : "No accepted timeline to score against. Correct one in the Imitation tab, or import EgoMe's labels.");
    find("pairs").replaceChildren(count ? make("table", {}, row(["Comparison, worst first", "Truth", "Error score", "tIoU"], {}, "th"), ...rows) : nothing);
    const figures = scores ? [["Pairs", String(count)], ["Error AUPRC, mean", percent(scores.mean_auprc_error)], ["tIoU", percent(scores.tiou)], ["Video AUROC", percent(scores.video_auroc)]] : [];
    find("scores").replaceChildren(make("table", {}, ...figures.map((cells) => row(cells))), ...remarks.map((text) => make("p", {}, text)));
    draw(chart ? [chart] : []);
  }

  session.on("overview", () => (session.filter.run ? showMasks : showTimelines)(session.overview));
}
