// A sweep: the decision, then the ways to see why it is the right one.
import {
  box,
  button,
  card,
  checkbox,
  el,
  field,
  fill,
  fold,
  muted,
  notes,
  section,
  select,
  swatch,
} from "pages/dom.js";
import { counted, known, signedPercent, whole } from "pages/format.js";
import { parallelCoordinates } from "pages/parallel.js";
import { BOTTLENECKS, degreesOf, MEMORY_VERDICTS, optionsOf, warningsOf } from "pages/results.js";
import { breakdowns, costBars, leastCosts, tradeOffs } from "pages/sweep_charts.js";
import { decisionCards, launchText, settingOf } from "pages/sweep_decision.js";
import { bottleneckMap, scalingCurves } from "pages/sweep_slices.js";
import { Points } from "pages/sweep_points.js";
import { sortableTable } from "pages/table.js";

// A menu for each axis of the setting.
/** @param {Points} points */
function settingMenus(points) {
  return box(
    "controls setting-menus",
    ...points.keyAxes.map((axis) => {
      /** @type {import("pages/dom.js").Choice[]} */
      const choices = axis.levels.map((level) => [String(level), axis.spell(level)]);
      const menu = select(axis.name, [["", "All"], ...choices], "", (value) =>
        points.filter(axis, value === "" ? undefined : [Number(value), Number(value)]),
      );
      points.onFilter.push(() => {
        const [least, most] = points.filters.get(axis) ?? [];
        menu.value = least === most ? String(least ?? "") : "";
      });
      return field(axis.title, menu);
    }),
  );
}

// What is filtered, which stays in sight while there is any.
/** @param {Points} points */
function filterBar(points) {
  const element = box("filter-bar");
  const { data } = points;
  points.onFilter.push(() => {
    const chips = [...points.filters].map(([column, [least, most]]) => {
      const [from, to] = [least, most].map((end) => (known(end) ? column.spell(end) : ""));
      const range = least === most ? from : !from ? `up to ${to}` : !to ? `from ${from}` : `${from} to ${to}`;
      const chip = button(`${column.title}: ${range} ×`, () => points.filter(column, undefined), "chip");
      chip.setAttribute("aria-label", `Remove the filter on ${column.title}, ${range}`);
      return chip;
    });
    const clear = () => {
      points.filters.clear();
      points.applyFilters();
    };
    const census =
      `${counted(data.points, "point")} in ${counted(data.settings, "setting")}; ` +
      `${whole(data.fitting)} fit in memory.`;
    const held = data.reduction ? `, out of ${whole(data.points)}: the charts and tables may lack better ones` : "";
    element.classList.toggle("active", chips.length > 0);
    const unfiltered = data.reduction
      ? fold(`${census} This page holds ${whole(data.held)}, the best among them.`, data.reduction)
      : muted(census);
    unfiltered.classList.add("muted");
    fill(
      element,
      chips.length > 0
        ? muted(`${whole(points.shown.length)} of this page's ${counted(data.held, "point")}${held}`)
        : unfiltered,
      ...chips,
      chips.length > 1 && button("Clear all", clear, "quiet"),
    );
  });
  return element;
}

/** @param {Points} points */
function tableColumns(points) {
  const figures = ["tokens_per_s", "step_time_s", "mfu", "peak_memory_gib", "train_days", "cost_per_billion_tokens"]
    .map((name) => points.column(name))
    .filter((column) => column.extent[0] <= column.extent[1]);
  /** @param {import("pages/sweep_points.js").PointColumn} column @returns {import("pages/table.js").Column<number>} */
  const plain = (column) => ({
    heading: column.title,
    cell: (point) => column.text(point),
    key: (point) => (column.numeric ? column.at(point) : column.text(point)),
    numeric: column.numeric,
  });
  const bottleneck = points.column("bottleneck");
  /** @param {number} point */
  const marked = (point) => {
    const { color, label } = BOTTLENECKS[bottleneck.text(point)];
    return el("span", {}, swatch(color), label);
  };
  const [grid, options] = [true, false].map((wanted) =>
    points.layoutAxes.filter(({ name }) => /^(tp|pp|dp|cp|ep)$/.test(name) === wanted),
  );
  const cost = points.column("cost_per_billion_tokens");
  const verdicts = points.columns.get("memory_verdict");
  /** @param {number} point */
  const verdictOf = (point) => MEMORY_VERDICTS[verdicts?.text(point) ?? ""] ?? "–";
  let leastCostOf = leastCosts(points);
  points.onFilter.push(() => (leastCostOf = leastCosts(points)));
  /** @param {number} point */
  const premium = (point) => (points.runs(point) ? cost.at(point) / leastCostOf(point) - 1 : NaN);
  /** @type {import("pages/table.js").Column<number>} */
  const dearer = {
    heading: "Over the model's cheapest",
    cell: (point) => signedPercent(premium(point)),
    key: premium,
    numeric: true,
  };
  return [
    ...[...points.keyAxes, ...grid, ...figures].map(plain),
    ...(figures.includes(cost) ? [dearer] : []),
    ...(verdicts ? [{ ...plain(verdicts), heading: "Memory", cell: verdictOf, key: verdictOf }] : []),
    { ...plain(bottleneck), cell: marked },
    ...options.map(plain),
  ];
}

/** @param {Points} points @param {(rows: number[]) => void} listed */
function bestLayouts(points, listed) {
  /** @type {Map<number, number>} */
  let places = new Map();
  /** @type {import("pages/table.js").Column<number>} */
  const place = { heading: "#", cell: (point) => whole(places.get(point)), key: (point) => point, numeric: true };
  const table = sortableTable("Best layouts", [place, ...tableColumns(points)], {
    page: 8,
    pick: (point) => points.pick(point),
  });
  const [setting, ...degrees] = ["setting", "tp", "pp", "cp", "ep"].map((name) => points.column(name));
  let everyVariant = false;
  const caption = muted();
  const refresh = () => {
    const settings = points.bestBy((point) => setting.at(point));
    const grids = () => points.bestBy((point) => degrees.map((degree) => degree.at(point)).join());
    const rows = everyVariant ? points.shown : [...(settings.size > 1 ? settings : grids()).values()];
    const fitting = rows.filter((point) => points.fits(point));
    const listing = everyVariant
      ? "Every point"
      : `The fastest point of each ${settings.size > 1 ? "setting" : "set of degrees"}`;
    caption.textContent = `${listing}. Choose a row for its launch arguments.`;
    const shown = fitting.length > 0 ? fitting : rows;
    places = new Map(shown.map((point, index) => [point, index + 1]));
    table.show(shown);
    listed(shown);
  };
  const toggle = checkbox("every_variant", "List every point", false, (checked) => {
    everyVariant = checked;
    refresh();
  });
  points.onFilter.push(refresh);
  points.onPick.push(() => table.mark(points.picked));
  return card("Best layouts", toggle, table.element, caption);
}

/** @param {Points} points */
function launchCard(points) {
  const [about, text] = [muted(), box("stack")];
  points.onPick.push(() => {
    const point = points.picked >= 0 ? points.result(points.picked) : undefined;
    about.textContent = point
      ? `Point ${point.point}: ${degreesOf(point)} · ${optionsOf(point)} · ${settingOf(point)}`
      : "";
    fill(text, point?.fits && notes(warningsOf(point)), launchText(points, points.picked, "arguments"));
  });
  return card("Megatron-LM arguments of the chosen point", null, about, text);
}

/** @param {import("pages/sweep_points.js").SweepData} data */
export function sweepView(data) {
  const points = new Points(data);
  const spending = breakdowns(points);
  const hasAll = data.keep_best === 0;
  const slices = hasAll || points.axes.length > 0 ? [scalingCurves(points), bottleneckMap(points)] : [];
  const parts = [
    decisionCards(points),
    settingMenus(points),
    filterBar(points),
    box(
      "stack",
      bestLayouts(points, spending.show),
      launchCard(points),
      box("grid", ...tradeOffs(points), costBars(points)),
    ),
    section("Time and memory", box("grid", ...spending.elements)),
  ];
  if (hasAll) parts.push(section("Explore", box("grid", parallelCoordinates(points), box("stack", ...slices))));
  else if (slices.length > 0) parts.push(section("Explore", box("grid", ...slices)));
  points.applyFilters();
  return parts;
}
