// Whether the datasets get equal shares, in six panels; and with baselines, what sharing costs each.
import { metricTitle } from "pages/distributions.js";
import { box, muted, section } from "pages/dom.js";
import { still } from "pages/figure.js";
import { exact, known, number, percent, percentTick } from "pages/format.js";
import { bars, BOX_CAPTION, boxes, heatMap, ranges } from "pages/marks.js";
import { BLUE, ramp } from "pages/palette.js";
import { sharingParts } from "pages/sharing.js";
import { answer, reportCard } from "pages/verdict.js";

/** @typedef {import("pages/verdict.js").Report} Report */
/**
 * @typedef {object} FairnessData
 * @property {import("pages/distributions.js").Metric} metric
 * @property {string} reduction
 * @property {Report} fairness
 * @property {Report} significance
 * @property {number} alpha
 * @property {{a: number, b: number, p_adjusted: number | null, cohens_d: number | null}[]} pairs
 * @property {import("pages/sharing.js").Sharing | null} sharing
 */

/** @param {FairnessData} data */
function pairsPlot({ metric: { datasets }, pairs, alpha }) {
  if (pairs.length === 0) return "Pairs need two datasets or more.";
  const bands = [
    { below: alpha / 50, label: `** p < ${exact(alpha / 50)}`, color: ramp(1), brief: "**" },
    { below: alpha, label: `* p < ${exact(alpha)}`, color: ramp(0.5), brief: "*" },
    { below: Infinity, label: "Not significant", color: "#e9ecef", brief: "" },
  ];
  const byPlace = new Map(
    pairs.flatMap((pair) => [
      [`${pair.a} ${pair.b}`, pair],
      [`${pair.b} ${pair.a}`, pair],
    ]),
  );
  // Columns go by number, since long names would have to stand on end.
  const numbers = datasets.map((_, index) => String(index + 1));
  const rows = datasets.map(({ name }, index) => `${name} (${index + 1})`);
  return heatMap(
    { title: "Dataset", labels: numbers },
    { labels: rows },
    (column, row) => {
      const pair = byPlace.get(`${column} ${row}`);
      if (!pair) return undefined;
      const p = pair.p_adjusted;
      const { color, brief } = bands.find(({ below }) => known(p) && p < below) ?? bands[2];
      const text = !known(p) ? "–" : p < 0.001 ? "<.001" : p.toFixed(p < 0.1 ? 3 : 2).replace(/^0/, "");
      const effect = known(pair.cohens_d) ? Math.abs(pair.cohens_d) : null;
      return {
        color,
        text,
        brief,
        lines: [
          `${datasets[row].name} against ${datasets[column].name}`,
          `Adjusted p ${number(p)}, effect size ${number(effect)}`,
        ],
      };
    },
    bands,
  );
}

/** @param {FairnessData} data */
export function fairnessView(data) {
  const { metric, fairness, significance, sharing, reduction } = data;
  const { datasets, unit } = metric;
  const means = ranges(
    datasets.map(({ name, mean, std }) => ({
      name,
      centre: mean,
      low: mean - std,
      high: mean + std,
      note: `${number(mean)} ± ${number(std)} ${unit}`,
    })),
    metricTitle(metric),
  );
  const variation = bars(
    datasets.map(({ name }) => name),
    [
      {
        label: "Coefficient of variation",
        color: BLUE,
        values: datasets.map(({ mean, std }) => (known(std) ? std / Math.abs(mean) : null)),
      },
    ],
    { title: "Standard deviation over mean", format: percentTick },
    { format: percent },
  );
  const panels = section(
    "Fairness",
    reduction && muted(reduction),
    box(
      "grid",
      still("Mean ± standard deviation", means),
      still("Spread of each dataset", boxes(datasets, metricTitle(metric)), BOX_CAPTION),
      still("Variation within each dataset", variation),
      still("Pairwise p-values", pairsPlot(data), "Two-sided t tests, with Bonferroni's correction."),
      reportCard("Fairness figures", fairness, sharing !== null),
      reportCard("Tests", significance),
    ),
  );
  return [...(sharing ? sharingParts(metric, sharing) : [answer(fairness.title, fairness)]), panels];
}
