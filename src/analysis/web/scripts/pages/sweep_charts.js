// A sweep's trade-offs and breakdowns. Each follows the filters.
import { Figure } from "pages/figure.js";
import {
  known,
  logRange,
  number,
  percent,
  signedPercent,
  spansDecades,
  timeUnit,
  whole,
  withUnit,
} from "pages/format.js";
import { bars } from "pages/marks.js";
import { BLUE, faded, INK, markRadius } from "pages/palette.js";
import { LINE } from "pages/plot.js";
import { BOTTLENECKS, degreesOf, MEMORY_PARTS, optionsOf, TIME_PARTS } from "pages/results.js";
import { hasEachSetting, hasFronts } from "pages/sweep_certainty.js";

/** @typedef {import("pages/sweep_points.js").Points} Points */
/** @typedef {import("pages/sweep_points.js").PointColumn} PointColumn */
/** @typedef {import("pages/plot.js").Plot} Plot */

const MOST_FRONTS = 6;
const FRONT = { ...LINE, stepped: "after", pointRadius: 2, borderWidth: 1, borderColor: INK, backgroundColor: INK };

export const NO_POINTS = "No point on this page passes the filters.";
export const NONE_FITS = "No point on this page passes the filters and fits in memory.";

/** @param {Points} points @param {number} point @returns {import("pages/plot.js").Hit} */
export function hitOf(points, point) {
  const result = points.result(point);
  const lines = [
    degreesOf(result),
    optionsOf(result),
    `${result.model} on ${result.cluster}`,
    `${whole(result.tokens_per_s)} tokens/s · MFU ${percent(result.mfu)} · ${number(result.peak_memory_gib)} GiB`,
    `Bottleneck: ${BOTTLENECKS[result.bottleneck].label}`,
  ];
  return { lines, pick: () => points.pick(point) };
}

/** @param {number[]} values */
export const rangeFor = (values, zero = false) => (spansDecades(values) ? logRange(values) : { zero });

/** @param {Points} points @param {PointColumn} against @returns {Plot | string} */
function tradeOffPlot(points, against) {
  const [rate, bottleneck] = [points.column("tokens_per_s"), points.column("bottleneck")];
  const fitting = points.shown.filter((point) => points.fits(point) && known(against.at(point)));
  if (fitting.length === 0) return points.shown.length > 0 ? NONE_FITS : NO_POINTS;
  // Points come fastest first, so a front is each one that needs less than all before it. Models do not compete.
  const model = points.column("model");
  /** @type {Map<number, number[]>} */
  const ofModel = new Map();
  for (const point of fitting) {
    const front = ofModel.get(model.at(point)) ?? [];
    if (front.length === 0 || against.at(point) < against.at(front[front.length - 1])) front.push(point);
    ofModel.set(model.at(point), front);
  }
  const fronts = ofModel.size <= MOST_FRONTS ? [...ofModel.values()] : [];
  const isWhole = hasFronts(points) || (against.name !== "peak_memory_gib" && hasEachSetting(points));
  const frontName = (isWhole ? "Pareto front" : "Front on this page") + (fronts.length > 1 ? " of each model" : "");
  const frontKey = fronts.length > 0 ? { label: frontName, color: INK } : { label: "Choose a model for its front" };
  const kinds = Object.entries(BOTTLENECKS)
    .map(([name, look]) => ({ ...look, members: fitting.filter((point) => bottleneck.text(point) === name) }))
    .filter(({ members }) => members.length > 0)
    .sort((one, other) => one.members.length - other.members.length);
  const groups = [
    [points.picked].filter((point) => fitting.includes(point)),
    ...fronts,
    ...kinds.map(({ members }) => members),
  ];
  const crowded = fitting.length > 1500;
  const looks = [
    { pointRadius: 8, borderWidth: 2, borderColor: INK, backgroundColor: "#ffffff00" },
    ...fronts.map(() => FRONT),
    ...kinds.map(({ color, shape }) => ({
      pointStyle: shape,
      pointRadius: markRadius(shape, crowded ? 2.1 : 3.2),
      borderWidth: 0,
      backgroundColor: faded(color, crowded ? 0.5 : 0.75),
    })),
  ];
  const [xs, ys] = [against, rate].map((column) => fitting.map((point) => column.at(point)));
  return {
    x: { title: against.title, ...rangeFor(xs), ticks: against.levels.length > 0 ? against.levels : undefined },
    y: { title: rate.title, ...rangeFor(ys, true) },
    height: 380,
    legend: [{ color: "#ffffff", shape: "line", ...frontKey }, ...[...kinds].reverse()],
    datasets: groups.map((members, index) => ({
      ...looks[index],
      clip: 10,
      data: members.map((point) => ({ x: against.at(point), y: rate.at(point) })),
    })),
    describe: (group, index) => hitOf(points, groups[group][index]),
  };
}

// Throughput against memory, and against cost, or GPUs where there are no prices. A setting's fastest point is also its
// cheapest, so each setting's best make the second front whole, but not the first.
/** @param {Points} points */
export function tradeOffs(points) {
  const [cost, gpus] = [points.column("cost_per_billion_tokens"), points.column("gpus")];
  const priced = known(cost.extent[0]);
  const marks = "Points that fit, coloured by bottleneck. The ring marks the chosen one.";
  const hint = priced ? "" : " Give the pools a price to see cost too.";
  /** @type {[string, PointColumn, string][]} */
  const charts = points.data.keep_best > 0 ? [] : [["memory", points.column("peak_memory_gib"), marks + hint]];
  if (priced) charts.push(["cost", cost, `${marks} Costs are in the currency of the spec's prices.`]);
  else if (gpus.levels.length > 3) charts.push(["GPUs", gpus, marks]);
  return charts.map(([name, against, caption]) => {
    const figure = new Figure(`Throughput against ${name}`, () => tradeOffPlot(points, against), { caption });
    points.onPick.push(() => figure.refresh());
    return figure.element;
  });
}

// Gives the least cost among the shown points of a point's model that run.
/** @param {Points} points */
export function leastCosts(points) {
  const [cost, model] = [points.column("cost_per_billion_tokens"), points.column("model")];
  const least = new Map();
  for (const point of points.shown) {
    if (points.runs(point) && known(cost.at(point)))
      least.set(model.at(point), Math.min(least.get(model.at(point)) ?? Infinity, cost.at(point)));
  }
  return (/** @type {number} */ point) => least.get(model.at(point)) ?? NaN;
}

// Undefined without prices, or with one setting.
/** @param {Points} points */
export function costBars(points) {
  const mostBars = 16;
  const [cost, model, setting] = ["cost_per_billion_tokens", "model", "setting"].map((name) => points.column(name));
  if (!known(cost.extent[0]) || !setting.varies) return undefined;
  const plot = () => {
    const leastOf = leastCosts(points);
    /** @param {number} point */
    const premium = (point) => cost.at(point) / leastOf(point) - 1;
    const priced = points.shown.filter((point) => points.runs(point) && known(cost.at(point)));
    const rows = [...points.bestBy((point) => setting.at(point), priced).values()]
      .sort((one, other) => premium(one) - premium(other))
      .slice(0, mostBars)
      .sort((one, other) => model.at(one) - model.at(other));
    if (rows.length === 0) return points.shown.length > 0 ? NONE_FITS : NO_POINTS;
    const tags = rows.map(
      (point) => number(cost.at(point)) + (premium(point) > 0 ? ` (${signedPercent(premium(point))})` : ""),
    );
    const series = [{ label: cost.title, color: BLUE, values: rows.map((point) => cost.at(point)) }];
    const labels = rows.map((point) => points.settingName(point, rows) || "Fastest");
    return {
      ...bars(labels, series, { title: cost.title }, { tags }),
      describe: (/** @type {number} */ _, /** @type {number} */ row) => hitOf(points, rows[row]),
    };
  };
  const caption = `Each one's fastest point on this page that runs, against its model's cheapest; ${mostBars} at most.`;
  const figure = new Figure("Cost of each setting", plot, { caption, wide: points.data.keep_best === 0 });
  points.onFilter.push(() => figure.refresh());
  return figure.element;
}

// Where the time and the memory of the table's first rows go, and of the chosen point.
/** @param {Points} points */
export function breakdowns(points) {
  /** @type {number[]} */
  let listed = [];
  /** @param {number} point */
  const nameOf = (point) => degreesOf(points.result(point)) + points.column("setting").at(point);
  /** @param {import("pages/results.js").Part[]} parts @param {string} title @returns {Plot | string} */
  const plotOf = (parts, title) => {
    if (listed.length === 0) return NO_POINTS;
    const rows = listed.includes(points.picked) ? listed : [...listed, points.picked];
    const longest = Math.max(...rows.map((point) => points.column("step_time_s").at(point)));
    const [unit, size] = parts === TIME_PARTS ? timeUnit(longest) : ["GiB", 1];
    const labels = rows.map((point, index) => {
      const result = points.result(point);
      const degrees = degreesOf(result).replace(/\u00a0| ×/g, "");
      const alike = rows.some((other) => other !== point && nameOf(other) === nameOf(point));
      const lead = index < listed.length ? `${index + 1}. ` : "Chosen: ";
      return lead + [degrees, points.settingName(point, rows), alike && optionsOf(result)].filter(Boolean).join("\n");
    });
    const shown = parts.filter(({ name, rare }) => !rare || rows.some((point) => points.column(name).at(point) > 0));
    const series = shown.map(({ name, label, color }) => ({
      label,
      color,
      values: rows.map((point) => points.column(name).at(point) / size),
    }));
    return bars(
      labels,
      series,
      { title: withUnit(title, unit), stacked: true },
      { format: (value) => `${number(value)} ${unit}` },
    );
  };
  const caption = "The first rows of the table of best layouts.";
  const figures = [
    new Figure("Where the step's time goes", () => plotOf(TIME_PARTS, "Time on the critical path"), { caption }),
    new Figure("Where the memory goes", () => plotOf(MEMORY_PARTS, "Memory on the fullest GPU"), { caption }),
  ];
  const refresh = () => figures.forEach((figure) => figure.refresh());
  points.onPick.push(refresh);
  return {
    elements: figures.map(({ element }) => element),
    /** @param {number[]} rows */
    show(rows) {
      listed = rows.slice(0, 8);
      refresh();
    },
  };
}
