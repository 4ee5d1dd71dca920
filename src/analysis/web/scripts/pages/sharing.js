// What sharing costs each tenant, and what they make together, against their solo runs.
import { densityPlot, metricTitle } from "pages/distributions.js";
import { box, section } from "pages/dom.js";
import { still } from "pages/figure.js";
import { compact, exact, known, percentTick, signedPercent } from "pages/format.js";
import { bars, BOX_CAPTION, boxes } from "pages/marks.js";
import { BLUE, GREY, SKY, VERMILION } from "pages/palette.js";
import { answer, reportCard } from "pages/verdict.js";

/** @typedef {import("pages/verdict.js").Report} Report */
/** @typedef {import("pages/distributions.js").Metric} Metric */
/** @typedef {{shared: number, solo: number}} Pair */
/**
 * @typedef {{report: Report, metric: Metric, tenants: Pair[], summed: number, solo: number, wall: number,
 *   in_turn: number}} Throughput
 */
/**
 * @typedef {object} Sharing
 * @property {(Pair & {slowdown: number, verdict: string})[]} tenants
 * @property {number} mean_slowdown
 * @property {boolean} in_overlap whether the slowdowns are of the time in which all were running
 * @property {number} threshold
 * @property {Report} hogging
 * @property {Throughput | null} throughput
 */

/** @type {Record<string, string>} */
const VERDICT_COLOURS = { hogging: VERMILION, fair: GREY, starved: BLUE };

/** @param {string[]} names @param {Pair[]} pairs @param {string} title */
const pairBars = (names, pairs, title) =>
  bars(
    names,
    [
      { label: "Solo", color: SKY, values: pairs.map(({ solo }) => solo) },
      { label: "Shared", color: BLUE, values: pairs.map(({ shared }) => shared) },
    ],
    { title },
    { format: compact },
  );

/** @param {string[]} names @param {Sharing} sharing */
function slowdownPlot(names, { tenants, mean_slowdown: mean, in_overlap: inOverlap, threshold }) {
  const colors = tenants.map(({ verdict }) => VERDICT_COLOURS[verdict]);
  return bars(
    names,
    [{ label: "Slowdown", color: colors, values: tenants.map(({ slowdown }) => slowdown) }],
    { title: `Slowdown against solo${inOverlap ? ", while all were running" : ""}`, format: percentTick },
    {
      format: signedPercent,
      tags: tenants.map(({ verdict }) => verdict),
      legend: Object.entries(VERDICT_COLOURS).map(([label, color]) => ({ label, color })),
      rules: [
        { value: (1 + mean) * (1 - threshold) - 1, label: `Fair: within ${exact(100 * threshold)}% of the mean` },
        { value: (1 + mean) * (1 + threshold) - 1, label: "" },
      ],
    },
  );
}

/** @param {string[]} names @param {Throughput} throughput */
function throughputSection(names, { report, metric, tenants, summed, solo, wall, in_turn: inTurn }) {
  const title = metricTitle(metric);
  const totals = [
    { name: "All, summed by iteration", shared: summed, solo },
    { name: "All, over the wall time", shared: wall, solo: inTurn },
  ].filter(({ shared }) => known(shared));
  return section(
    "Throughput",
    reportCard("Does sharing pay?", report),
    box(
      "grid",
      still(
        "Shared and solo throughput",
        densityPlot(metric, metric.datasets, true),
        "The density of the tenants' total for each iteration, and of each solo run's rows.",
      ),
      still("Spread of throughput", boxes(metric.datasets, title), BOX_CAPTION),
      still(
        "Mean throughput",
        pairBars([...totals.map(({ name }) => name), ...names], [...totals, ...tenants], `${title}, mean`),
        "Against the sum, solo is the mean of the solo runs. Over the wall time, it is the same work done in turn.",
        true,
      ),
    ),
  );
}

/** @param {Metric} metric @param {Sharing} sharing */
export function sharingParts(metric, sharing) {
  const { tenants, hogging, throughput } = sharing;
  const names = metric.datasets.map(({ name }) => name);
  const means = pairBars(names, tenants, `${metricTitle(metric)}, mean`);
  return [
    answer(hogging.title, hogging),
    section(
      "Shared against solo",
      box(
        "grid",
        still("Shared and solo", means),
        still(
          "Slowdowns",
          { ...slowdownPlot(names, sharing), height: means.height },
          "A hog is slowed less than the others, and a starved tenant more.",
        ),
      ),
      reportCard(`Hogging: ${metricTitle(metric)}`, hogging, false),
    ),
    ...(throughput ? [throughputSection(names, throughput)] : []),
  ];
}
