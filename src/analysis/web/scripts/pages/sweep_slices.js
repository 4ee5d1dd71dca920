// Charts of a sweep's fastest points over axes that the reader chooses: the bottleneck map and the scaling curves.
import { box, button, el, field, fill, fold, muted, notes, select, tiles } from "pages/dom.js";
import { Figure } from "pages/figure.js";
import { compact, exact, extent, logRange, percentTick } from "pages/format.js";
import { heatMap } from "pages/marks.js";
import { markRadius, seriesLook } from "pages/palette.js";
import { LINE } from "pages/plot.js";
import { BOTTLENECKS, degreesOf, optionsOf, tilesOf, warningsOf } from "pages/results.js";
import { hitOf, NO_POINTS, NONE_FITS, rangeFor } from "pages/sweep_charts.js";
import { launchText, settingOf } from "pages/sweep_decision.js";

/** @typedef {import("pages/sweep_points.js").Points} Points */
/** @typedef {import("pages/sweep_points.js").PointColumn} PointColumn */
/** @typedef {import("pages/plot.js").Plot} Plot */

/** @param {Points} points */
const acrossModels = (points) =>
  points.column("model").varies ? "Unless a model is chosen or is an axis, that is the fastest model's. " : "";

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

// The map's rows, from the top, each with the best point of each of its cells.
/** @param {Points} points @param {PointColumn} across @param {PointColumn} down */
function cellsOf(points, across, down) {
  const best = points.bestBy((point) => `${across.at(point)} ${down.at(point)}`);
  const [columns, rows] = [shownLevels(points, across), shownLevels(points, down)];
  if (down.numeric) rows.reverse();
  return { best, columns, rows, cells: rows.map((row) => columns.map((column) => best.get(`${column} ${row}`))) };
}

/**
 * @param {Points} points @param {PointColumn} across @param {PointColumn} down @param {number} pressed
 * @param {(point: number) => void} press @returns {Plot | string}
 */
function mapPlot(points, across, down, pressed, press) {
  if (points.shown.length === 0) return NO_POINTS;
  const { best, columns, rows, cells } = cellsOf(points, across, down);
  const [bottleneck, rate] = [points.column("bottleneck"), points.column("tokens_per_s")];
  const present = new Set([...best.values()].map((point) => bottleneck.text(point)));
  const legend = Object.entries(BOTTLENECKS)
    .filter(([name]) => present.has(name))
    .map(([, { label, color, letter }]) => ({ label: `${letter}: ${label}`, color }));
  const plot = heatMap(
    { title: across.title, labels: columns.map((level) => across.spell(level)) },
    { title: down.title, labels: rows.map((level) => down.spell(level)) },
    (column, row) => {
      const point = cells[row][column];
      if (point === undefined) return undefined;
      const { color, letter } = BOTTLENECKS[bottleneck.text(point)];
      const text = points.fits(point) ? `${letter} ${compact(rate.at(point))}` : letter;
      const pick = () => press(point);
      return { ...hitOf(points, point), color, text, brief: letter, ringed: point === pressed, pick };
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

// The nearest cell with a point, in the direction of an arrow key. From none, it is the first.
/** @param {(number | undefined)[][]} cells @param {number} from @param {string} key */
function neighbourOf(cells, from, key) {
  const row = cells.findIndex((each) => each.includes(from));
  if (row < 0) return cells.flat().find((point) => point !== undefined);
  const line = /Left|Right/.test(key) ? [...cells[row]] : cells.map((each) => each[cells[row].indexOf(from)]);
  if (/Left|Up/.test(key)) line.reverse();
  return line.slice(line.indexOf(from) + 1).find((point) => point !== undefined);
}

/** @param {Points} points @param {number} point @param {PointColumn[]} axes */
function cellDetails(points, point, axes) {
  const result = points.result(point);
  const narrow = () => {
    for (const axis of axes) points.filters.set(axis, [axis.at(point), axis.at(point)]);
    points.applyFilters();
  };
  return [
    el("h3", {}, `${axes.map((axis) => `${axis.title} ${axis.text(point)}`).join(", ")}: ${degreesOf(result)}`),
    muted(`${optionsOf(result)} · ${settingOf(result)}`),
    notes(result.fits ? warningsOf(result) : ["Nothing in this cell fits in memory. This is its nearest miss."]),
    tiles(tilesOf(result)),
    result.fits && fold("Launch arguments", launchText(points, point)),
    box("actions", button("Filter to this cell", narrow, "quiet")),
  ];
}

/** @param {Points} points */
export function bottleneckMap(points) {
  let pressed = -1;
  const details = el("div", { class: "stack chosen", "aria-live": "polite" });
  const axes = () => [across.chosen(), down.chosen()].flatMap((axis) => axis ?? []);
  /** @param {number} point */
  const press = (point) => {
    pressed = point;
    fill(details, ...(point >= 0 ? cellDetails(points, point, axes()) : []));
    figure.refresh();
    if (point >= 0) points.pick(point);
  };
  const [first, second] = mostTellingAxes(points);
  const across = axisMenu("map_x", "Across", points.axes, [first], () => press(-1));
  const down = axisMenu("map_y", "Down", points.axes, [second], () => press(-1));
  const { reduction, keep_best: kept, cell_axes: sureAxes } = points.data;
  const empty = kept > 0 ? "An empty cell has no layout that fits." : "An empty cell has no legal point.";
  const partly = sureAxes.length > 0 ? `${empty} With filters, it` : "It";
  const figure = new Figure(
    "Bottleneck map",
    () => {
      const [x, y] = axes();
      return x && y ? mapPlot(points, x, y, pressed, press) : "A map needs an axis that varies.";
    },
    {
      caption:
        "Each cell is its fastest point: the bottleneck's letter, and tokens/s. Press one, or use the arrow keys. " +
        acrossModels(points) +
        (reduction ? `${partly} draws only on the points that this page holds.` : empty),
      controls: points.axes.length > 0 ? [across.element, down.element] : [],
    },
  );
  figure.canvas.tabIndex = 0;
  figure.canvas.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const [x, y] = axes();
    press(neighbourOf(cellsOf(points, x, y).cells, pressed, event.key) ?? pressed);
  });
  figure.element.append(details);
  points.onFilter.push(() => press(-1));
  return figure.element;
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
      min: least < most ? least : least - 1,
      max: least < most ? most : most + 1,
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
  const favourites = ["model", "device", "tp", "recompute"].filter((name) => name !== along.menu.value);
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
      caption:
        `Each mark is the fastest point that fits${points.data.reduction ? ", of those on this page" : ""}. ` +
        acrossModels(points),
      controls: numeric.length > 0 ? [along.element, by.element, field("Show", metric)] : [],
    },
  );
  points.onFilter.push(refresh);
  return figure.element;
}
