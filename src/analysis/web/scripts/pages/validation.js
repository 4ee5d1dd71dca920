// Predicted against measured, from what `ranksweep validate` printed.
import { box, card, field, fill, section, select, tiles } from "pages/dom.js";
import { Figure } from "pages/figure.js";
import { counted, extent, known, logRange, number, percent, percentTick, signedPercent, whole } from "pages/format.js";
import { bars } from "pages/marks.js";
import { BLUE, faded, INK, markRadius, MUTED, seriesLook } from "pages/palette.js";
import { paintLine } from "pages/plot.js";
import { sortableTable } from "pages/table.js";
import { answer } from "pages/verdict.js";

/** @typedef {Record<string, any>} Run */
/** @typedef {{title: string, unit: string, predicted: string, measured: string, error: string}} Quantity */

/** @type {Quantity[]} */
const QUANTITIES = [
  {
    title: "Step time",
    unit: "s",
    predicted: "predicted_step_time_s",
    measured: "measured_step_time_s",
    error: "step_time_error",
  },
  {
    title: "Peak memory",
    unit: "GiB",
    predicted: "predicted_peak_memory_gib",
    measured: "measured_peak_memory_gib",
    error: "memory_error",
  },
];
const GROUPINGS = ["device", "stack", "source"];
const BAND = 0.1;

/** @param {Run[]} runs @param {Quantity} quantity */
const compared = (runs, { predicted, measured, error }) =>
  runs.filter((run) => run[predicted] > 0 && run[measured] > 0 && known(run[error]));

/** @param {Run[]} runs @param {Quantity} quantity */
const meanError = (runs, { error }) => runs.reduce((sum, run) => sum + Math.abs(run[error]), 0) / runs.length;

// The largest group first.
/** @param {Run[]} runs @param {string} key */
function grouped(runs, key) {
  const names = [...new Set(runs.map((run) => run[key]))];
  return names
    .map((name) => ({ name, label: name || "Not given", members: runs.filter((run) => run[key] === name) }))
    .sort((one, other) => other.members.length - one.members.length);
}

/**
 * @param {Run[]} all
 * @param {Run[]} shown
 * @param {Quantity} quantity
 * @param {string} key
 * @returns {import("pages/plot.js").Plot | string}
 */
function agreementPlot(all, shown, quantity, key) {
  const { title, unit, predicted, measured, error } = quantity;
  const runs = compared(shown, quantity);
  if (runs.length === 0) return `No run here has a measured ${title.toLowerCase()}.`;
  const order = grouped(all, key).map(({ name }) => name);
  const groups = grouped(runs, key).map((group) => ({ ...group, ...seriesLook(order.indexOf(group.name)) }));
  const [least, most] = extent(runs.flatMap((run) => [run[predicted], run[measured]]));
  const scale = { ...logRange([least, most]), log: most > 10 * least };
  return {
    x: { ...scale, title: `Measured (${unit})` },
    y: { ...scale, title: `Predicted (${unit})` },
    height: 420,
    legend: groups,
    datasets: groups.map(({ color, shape, members }, index) => ({
      backgroundColor: faded(color, 0.7),
      pointStyle: shape,
      pointRadius: markRadius(shape, 3),
      borderWidth: 0,
      order: -index,
      data: members.map((run) => ({ x: run[measured], y: run[predicted] })),
    })),
    paint({ ctx, scales }) {
      for (const ratio of [1 - BAND, 1, 1 + BAND]) {
        const ends = [scale.min / Math.min(1, ratio), scale.max / Math.max(1, ratio)];
        paintLine(
          ctx,
          ends.map((end) => [scales.x.getPixelForValue(end), scales.y.getPixelForValue(ratio * end)]),
          ratio === 1 ? INK : MUTED,
          0.8,
          ratio === 1 ? [] : [3, 4],
        );
      }
    },
    describe(group, index) {
      const run = groups[group].members[index];
      return {
        lines: [
          run.id,
          `Predicted ${number(run[predicted])} ${unit}, measured ${number(run[measured])} ${unit}`,
          `Error ${signedPercent(run[error])}`,
        ],
      };
    },
  };
}

/** @param {Run[]} shown @param {Quantity} quantity @param {string} key */
function errorPlot(shown, quantity, key) {
  const groups = grouped(compared(shown, quantity), key).slice(0, 40);
  if (groups.length === 0) return `No run here has a measured ${quantity.title.toLowerCase()}.`;
  const label = "Mean absolute error";
  const values = groups.map(({ members }) => meanError(members, quantity));
  return bars(
    groups.map((group) => group.label),
    [{ label, values, color: BLUE }],
    { title: label, format: percentTick },
    {
      format: percent,
      tags: groups.map(({ members }, index) => `${percent(values[index])} (${whole(members.length)})`),
    },
  );
}

/** @param {Run[]} runs */
function summaryOf(runs) {
  const [timed, weighed] = QUANTITIES.map((quantity) => compared(runs, quantity));
  const errors = timed.map((run) => Math.abs(run.step_time_error));
  const failed = runs.filter((run) => !known(run.predicted_step_time_s)).length;
  const headline =
    timed.length === 0
      ? "No run here has both a predicted and a measured step time"
      : `Predicted step times are off by ${percent(meanError(timed, QUANTITIES[0]))} on average, ` +
        `over ${counted(timed.length, "run")}`;
  return answer(
    "Predicted against measured",
    { verdict: [headline] },
    tiles([
      ["Runs", whole(runs.length)],
      [
        `Step time within ${percentTick(BAND)}`,
        percent(errors.filter((error) => error <= BAND).length / errors.length),
      ],
      ["Worst step-time error", percent(extent(errors)[1])],
      ["Mean memory error", percent(meanError(weighed, QUANTITIES[1])), counted(weighed.length, "run")],
      ["Not predicted", whole(failed)],
    ]),
  );
}

/**
 * @param {string} heading
 * @param {string} key
 * @param {(value: number) => string} [format]
 * @returns {import("pages/table.js").Column<Run>}
 */
const runColumn = (heading, key, format) => ({
  heading,
  cell: (run) => (format ? format(run[key]) : run[key]),
  key: (run) => run[key],
  numeric: Boolean(format),
});

/** @param {{runs: Run[]}} data */
export function validationView({ runs }) {
  const summary = box("");
  const shown = () =>
    runs.filter((run) => menus.every(({ key, menu }) => menu.value === "" || run[key] === menu.value));
  const table = sortableTable("Runs", [
    runColumn("Run", "id"),
    runColumn("Device", "device"),
    ...QUANTITIES.flatMap(({ title, unit, predicted, measured, error }) => [
      runColumn(`Predicted (${unit})`, predicted, number),
      runColumn(`Measured (${unit})`, measured, number),
      runColumn(`${title} error`, error, signedPercent),
    ]),
    ...(runs.some((run) => run.problem) ? [runColumn("Problem", "problem")] : []),
  ]);
  const refresh = () => {
    fill(summary, summaryOf(shown()));
    table.show(shown().sort((one, other) => Math.abs(other.step_time_error ?? 0) - Math.abs(one.step_time_error ?? 0)));
    for (const figure of figures) figure.refresh();
  };
  const menus = GROUPINGS.map((key) => {
    const names = grouped(runs, key)
      .map(({ name }) => name)
      .filter(Boolean)
      .sort();
    return {
      key,
      menu: select(
        key,
        [["", "All"], ...names.map((name) => /** @type {[string, string]} */ ([name, name]))],
        "",
        refresh,
      ),
    };
  });
  const grouping = select(
    "grouping",
    GROUPINGS.map((key) => [key, key]),
    "device",
    refresh,
  );
  const figures = [
    ...QUANTITIES.map(
      (quantity) =>
        new Figure(quantity.title, () => agreementPlot(runs, shown(), quantity, grouping.value), {
          caption: `A perfect prediction lies on the solid line. The dashed ones are ${percentTick(BAND)} off.`,
        }),
    ),
    ...QUANTITIES.map(
      (quantity) =>
        new Figure(`${quantity.title} error by group`, () => errorPlot(shown(), quantity, grouping.value), {
          caption: "With the number of runs in brackets.",
        }),
    ),
  ];
  refresh();
  const controls = box(
    "controls",
    ...menus.map(({ key, menu }) => field(key[0].toUpperCase() + key.slice(1), menu)),
    field("Group by", grouping),
  );
  return [
    summary,
    section(
      "Run by run",
      controls,
      box("grid", ...figures.map(({ element }) => element)),
      card("Runs, worst first", null, table.element),
    ),
  ];
}
