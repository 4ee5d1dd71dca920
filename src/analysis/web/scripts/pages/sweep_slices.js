// Charts of a sweep's fastest points over axes that the reader chooses: the bottleneck map and the scaling curves.
import { field, select } from "pages/dom.js";
import { Figure } from "pages/figure.js";
import { compact, exact, extent, logRange, percentTick } from "pages/format.js";
import { heatMap } from "pages/marks.js";
import { markRadius, seriesLook } from "pages/palette.js";
import { LINE } from "pages/plot.js";
import { BOTTLENECKS } from "pages/results.js";
import { hitOf, NO_POINTS, NONE_FITS, rangeFor } from "pages/sweep_charts.js";

/** @typedef {import("pages/sweep_points.js").Points} Points */
/** @typedef {import("pages/sweep_points.js").PointColumn} PointColumn */
/** @typedef {import("pages/plot.js").Plot} Plot */

/** @param {Points} points @param {Figure} figure */
function following(points, figure) {
  points.onFilter.push(() => figure.refresh());
  return figure.element;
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
        "Each cell is its fastest point: the bottleneck's letter, and tokens/s. " +
        (points.data.reduction
          ? "Without filters it is exact; with them, it draws on the points that this page holds."
          : "An empty cell has no legal point."),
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
    ["gpus", "seq_len", "pp", "tp"].filter((name) => points.column(name).levels.length > 2),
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
