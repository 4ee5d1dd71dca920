// A sweep's trade-offs and breakdowns. Each follows the filters.
import { Figure } from "pages/figure.js";
import { known, logRange, number, percent, spansDecades, timeUnit, whole, withUnit } from "pages/format.js";
import { bars } from "pages/marks.js";
import { faded, INK, markRadius } from "pages/palette.js";
import { LINE } from "pages/plot.js";
import { BOTTLENECKS, degreesOf, MEMORY_PARTS, optionsOf, TIME_PARTS } from "pages/results.js";

/** @typedef {import("pages/sweep_points.js").Points} Points */
/** @typedef {import("pages/sweep_points.js").PointColumn} PointColumn */
/** @typedef {import("pages/plot.js").Plot} Plot */

export const NO_POINTS = "No point passes the filters.";
export const NONE_FITS = "No point that passes the filters fits in memory.";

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
  // Points come fastest first, so the front is each one that needs less than all before it.
  /** @type {number[]} */
  const front = [];
  for (const point of fitting) {
    if (front.length === 0 || against.at(point) < against.at(front[front.length - 1])) front.push(point);
  }
  const kinds = Object.entries(BOTTLENECKS)
    .map(([name, look]) => ({ ...look, members: fitting.filter((point) => bottleneck.text(point) === name) }))
    .filter(({ members }) => members.length > 0)
    .sort((one, other) => one.members.length - other.members.length);
  const groups = [
    [points.picked].filter((point) => fitting.includes(point)),
    front,
    ...kinds.map(({ members }) => members),
  ];
  const crowded = fitting.length > 1500;
  const looks = [
    { pointRadius: 8, borderWidth: 2, borderColor: INK, backgroundColor: "#ffffff00" },
    { ...LINE, stepped: "after", pointRadius: 2, borderWidth: 1.5, borderColor: INK, backgroundColor: INK },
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
    legend: [{ label: "Pareto front", color: INK, shape: "line" }, ...[...kinds].reverse()],
    datasets: groups.map((members, index) => ({
      ...looks[index],
      clip: 10,
      data: members.map((point) => ({ x: against.at(point), y: rate.at(point) })),
    })),
    describe: (group, index) => hitOf(points, groups[group][index]),
  };
}

// Throughput against memory, and against cost, or GPUs where there are no prices.
/** @param {Points} points */
export function tradeOffs(points) {
  const [cost, gpus] = [points.column("cost_per_billion_tokens"), points.column("gpus")];
  /** @type {[string, PointColumn, string][]} */
  const charts = [
    [
      "memory",
      points.column("peak_memory_gib"),
      "Points that fit, coloured by bottleneck. The ring marks the chosen one.",
    ],
  ];
  if (known(cost.extent[0])) charts.push(["cost", cost, "In the currency of the spec's prices."]);
  else if (gpus.levels.length > 3) charts.push(["GPUs", gpus, "Give the pools a price to see cost here."]);
  else charts[0][2] += " Give the pools a price to see cost too.";
  return charts.map(([name, against, caption]) => {
    const figure = new Figure(`Throughput against ${name}`, () => tradeOffPlot(points, against), { caption });
    points.onPick.push(() => figure.refresh());
    return figure.element;
  });
}

// Where the time and the memory of the table's first rows go, and of the chosen point.
/** @param {Points} points */
export function breakdowns(points) {
  /** @type {number[]} */
  let listed = [];
  /** @param {import("pages/results.js").Part[]} parts @param {string} title @returns {Plot | string} */
  const plotOf = (parts, title) => {
    if (listed.length === 0) return NO_POINTS;
    const rows = listed.includes(points.picked) ? listed : [...listed, points.picked];
    const longest = Math.max(...rows.map((point) => points.column("step_time_s").at(point)));
    const [unit, size] = parts === TIME_PARTS ? timeUnit(longest) : ["GiB", 1];
    const labels = rows.map(
      (point, index) =>
        (index < listed.length ? `${index + 1}. ` : "Chosen: ") +
        degreesOf(points.result(point)).replace(/\u00a0| ×/g, ""),
    );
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
