// The charts of a sweep. Each follows the filters.
import { field, select } from "pages/dom.js";
import { Figure } from "pages/figure.js";
import {
  compact,
  exact,
  extent,
  known,
  logRange,
  number,
  percent,
  percentTick,
  spansDecades,
  timeUnit,
  whole,
  withUnit,
} from "pages/format.js";
import { bars, heatMap } from "pages/marks.js";
import { faded, INK, markRadius, seriesLook } from "pages/palette.js";
import { LINE } from "pages/plot.js";
import { BOTTLENECKS, degreesOf, MEMORY_PARTS, optionsOf, TIME_PARTS } from "pages/results.js";

/** @typedef {import("pages/sweep_points.js").Points} Points */
/** @typedef {import("pages/sweep_points.js").PointColumn} PointColumn */
/** @typedef {import("pages/plot.js").Plot} Plot */

const NO_POINTS = "No point passes the filters.";
const NONE_FITS = "No point that passes the filters fits in memory.";

/** @param {Points} points @param {number} point @returns {import("pages/plot.js").Hit} */
function hitOf(points, point) {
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

/** @param {Points} points @param {Figure} figure */
function following(points, figure) {
  points.onFilter.push(() => figure.refresh());
  return figure.element;
}

/** @param {number[]} values */
const rangeFor = (values, zero = false) => (spansDecades(values) ? logRange(values) : { zero });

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
    height: 340,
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

/**
 * A menu of axes, which starts at the first of `favourites` that is among them.
 * @param {string} name @param {string} label @param {PointColumn[]} axes
 * @param {string[]} favourites @param {() => void} changed
 */
function axisMenu(name, label, axes, favourites, changed) {
  const first = favourites.find((favourite) => axes.some((axis) => axis.name === favourite)) ?? axes[0]?.name ?? "";
  const menu = select(
    name,
    axes.map((axis) => [axis.name, axis.title]),
    first,
    changed,
  );
  return { element: field(label, menu), menu, chosen: () => axes.find((axis) => axis.name === menu.value) };
}

// The axis's values among the shown points.
/** @param {Points} points @param {PointColumn} axis */
function shownLevels(points, axis) {
  const present = new Set(points.shown.map((point) => axis.at(point)));
  return axis.levels.filter((level) => present.has(level));
}

/** @param {Points} points @param {PointColumn} across @param {PointColumn} down @returns {Plot | string} */
function mapPlot(points, across, down) {
  if (points.shown.length === 0) return NO_POINTS;
  const best = points.bestBy((point) => `${across.at(point)} ${down.at(point)}`);
  const [columns, rows] = [shownLevels(points, across), shownLevels(points, down)];
  if (down.numeric) rows.reverse();
  const [bottleneck, rate] = [points.column("bottleneck"), points.column("tokens_per_s")];
  const present = new Set([...best.values()].map((point) => bottleneck.text(point)));
  const legend = Object.entries(BOTTLENECKS)
    .filter(([name]) => present.has(name))
    .map(([, { label, color, letter }]) => ({ label: `${letter}: ${label}`, color }));
  const plot = heatMap(
    { title: across.title, labels: columns.map((level) => across.spell(level)) },
    { title: down.title, labels: rows.map((level) => down.spell(level)) },
    (column, row) => {
      const point = best.get(`${columns[column]} ${rows[row]}`);
      if (point === undefined) return undefined;
      const { color, letter } = BOTTLENECKS[bottleneck.text(point)];
      const text = points.fits(point) ? `${letter} ${compact(rate.at(point))}` : letter;
      return { ...hitOf(points, point), color, text, brief: letter };
    },
    legend,
  );
  return { ...plot, height: Math.max(340, plot.height ?? 0) };
}

// Of the usual axes, the two over which the bottleneck changes most. Names go down the side.
/** @param {Points} points */
function mostTellingAxes(points) {
  const mostLevels = 16;
  const usual = ["tp", "pp", "gpus", "micro_batch", "seq_len", "cp", "dp", "recompute", "device", "model"].flatMap(
    (name) => points.axes.filter((axis) => axis.name === name && axis.levels.length <= mostLevels),
  );
  const bottleneck = points.column("bottleneck");
  let [best, mostVariety] = [points.axes.slice(0, 2), -1];
  usual.forEach((one, index) => {
    for (const other of usual.slice(index + 1)) {
      const cells = [...points.bestBy((point) => `${one.at(point)} ${other.at(point)}`).values()];
      const variety = new Set(cells.map((point) => bottleneck.at(point))).size;
      if (variety > mostVariety) [best, mostVariety] = [[one, other], variety];
    }
  });
  return best.map(({ name }) => name);
}

/** @param {Points} points */
export function bottleneckMap(points) {
  const refresh = () => figure.refresh();
  const [first, second] = mostTellingAxes(points);
  const across = axisMenu("map_x", "Across", points.axes, [first], refresh);
  const down = axisMenu("map_y", "Down", points.axes, [second], refresh);
  const figure = new Figure(
    "Bottleneck map",
    () => {
      const [x, y] = [across.chosen(), down.chosen()];
      return x && y ? mapPlot(points, x, y) : "A map needs an axis that varies.";
    },
    {
      caption:
        "Each cell is its fastest point: the bottleneck's letter, and tokens/s. An empty cell has no legal point.",
      controls: points.axes.length > 0 ? [across.element, down.element] : [],
    },
  );
  return following(points, figure);
}

/**
 * @param {Points} points
 * @param {PointColumn} along
 * @param {PointColumn | undefined} by
 * @param {string} metric
 * @returns {Plot | string}
 */
function scalingPlot(points, along, by, metric) {
  const mostLines = 12;
  const [rate, gpus, mfu] = ["tokens_per_s", "gpus", "mfu"].map((name) => points.column(name));
  const best = [...points.bestBy((point) => `${by?.at(point)} ${along.at(point)}`).values()].filter((point) =>
    points.fits(point),
  );
  if (best.length === 0) return points.shown.length > 0 ? NONE_FITS : NO_POINTS;
  /** @param {number} point */
  const valueOf = (point) =>
    metric === "mfu" ? mfu.at(point) : rate.at(point) / (metric === "per_gpu" ? gpus.at(point) : 1);
  const levels = by ? by.levels.filter((level) => best.some((point) => by.at(point) === level)) : [0];
  const stride = Math.ceil(levels.length / mostLines);
  const lines = levels
    .filter((_, index) => index % stride === 0)
    .map((level, index) => ({
      ...seriesLook(index),
      label: by ? `${by.numeric ? `${by.look.title} ` : ""}${by.spell(level)}` : "",
      members: best
        .filter((point) => !by || by.at(point) === level)
        .sort((one, other) => along.at(one) - along.at(other)),
    }));
  const ticks = shownLevels(points, along);
  const [least, most] = extent(ticks);
  // Ideal scaling is then a straight line.
  const range = along === gpus && metric === "rate" ? logRange(best.map(valueOf)) : rangeFor(best.map(valueOf), true);
  const title = metric === "mfu" ? "MFU" : `Throughput (tokens/s${metric === "per_gpu" ? " per GPU" : ""})`;
  const thinned = stride > 1 ? ` · ${lines.length} of ${levels.length} lines shown` : "";
  return {
    x: {
      title: along.title + thinned,
      log: least > 0 && most >= 4 * least,
      min: least,
      max: most,
      ticks,
      format: along.look.tick,
    },
    y: { title, ...range, format: metric === "mfu" ? percentTick : exact },
    height: 340 + 20 * Math.floor(lines.length / 5),
    padding: { right: 10 },
    legend: by ? lines : [],
    datasets: lines.map(({ color, shape, members }) => ({
      ...LINE,
      borderColor: color,
      backgroundColor: color,
      pointStyle: shape,
      pointRadius: markRadius(shape, 3.5),
      clip: 8,
      data: members.map((point) => ({ x: along.at(point), y: valueOf(point) })),
    })),
    describe: (line, index) => hitOf(points, lines[line].members[index]),
  };
}

/** @param {Points} points */
export function scalingCurves(points) {
  const refresh = () => figure.refresh();
  const numeric = points.axes.filter((axis) => axis.numeric);
  const along = axisMenu(
    "scaling_x",
    "Along",
    numeric,
    [...(points.column("gpus").levels.length > 2 ? ["gpus"] : []), "seq_len", "pp", "tp", "gpus"],
    refresh,
  );
  const favourites = ["device", "model", "tp", "recompute"].filter((name) => name !== along.menu.value);
  const by = axisMenu("scaling_by", "A line for each", points.axes, favourites, refresh);
  by.menu.add(new Option("One line only", "", false, by.menu.value === along.menu.value));
  const metric = select(
    "scaling_y",
    [
      ["rate", "Throughput"],
      ["per_gpu", "Per GPU"],
      ["mfu", "MFU"],
    ],
    "rate",
    refresh,
  );
  const figure = new Figure(
    "Scaling",
    () => {
      const x = along.chosen();
      return x ? scalingPlot(points, x, by.chosen(), metric.value) : "A curve needs a number that varies.";
    },
    {
      caption: "Each mark is the fastest point that fits.",
      controls: numeric.length > 0 ? [along.element, by.element, field("Show", metric)] : [],
    },
  );
  return following(points, figure);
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
    const [unit, size] = parts === TIME_PARTS ? timeUnit(points.column("step_time_s").at(rows[0])) : ["GiB", 1];
    const labels = rows.map(
      (point, index) =>
        (index < listed.length ? `${index + 1}. ` : "Chosen: ") +
        degreesOf(points.result(point)).replace(/\u00a0| ×/g, ""),
    );
    const series = parts.map(({ name, label, color }) => ({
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
