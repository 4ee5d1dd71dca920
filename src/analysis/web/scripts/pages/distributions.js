// How each dataset's values are spread: histogram, density, box plots and bars, of the metric that the reader chooses.
import { box, field, muted, section, select, setChoices, tiles } from "pages/dom.js";
import { Figure } from "pages/figure.js";
import { counted, inWords, number, whole, withUnit } from "pages/format.js";
import { bars, BOX_CAPTION, boxes } from "pages/marks.js";
import { BLUE, seriesLook } from "pages/palette.js";
import { LINE } from "pages/plot.js";
import { stepsFigure } from "pages/steps.js";
import { answer, reportCard } from "pages/verdict.js";

/** @typedef {import("pages/plot.js").Plot} Plot */
/** @typedef {{low: number, high: number, counts: number[], has_tails?: boolean}} Histogram */
/** @typedef {"mean" | "p50" | "p90" | "p95" | "p99" | "min" | "max" | "std"} Statistic */
/**
 * @typedef {import("pages/marks.js").Box & Record<Statistic, number> & {count: number, histogram: Histogram,
 *   shared_histogram: Histogram, density: {low: number, high: number, curve: number[]} | null}} Dataset
 */
/** @typedef {{column: string, unit: string, datasets: Dataset[]}} Metric */

// "latency_ms" as "Latency (ms)".
/** @param {Metric} metric */
export function metricTitle({ column, unit }) {
  const suffix = `_${unit.toLowerCase()}`;
  const repeats = column.endsWith(suffix) && !column.endsWith(`_per${suffix}`);
  return withUnit(inWords(repeats ? column.slice(0, -suffix.length) : column) || "Value", unit);
}

/** More series than hues cannot be told apart. */
const MOST_COLOURED = 7;

/** @param {Dataset[]} datasets @param {Dataset[]} all */
const looksOf = (datasets, all) =>
  datasets.map((dataset) => ({
    label: dataset.name,
    color: all.length > MOST_COLOURED ? BLUE : seriesLook(all.indexOf(dataset)).color,
  }));

/** @param {Metric} metric @param {Dataset[]} datasets @returns {Plot} */
function histogramPlot(metric, datasets) {
  const histograms = datasets.map((dataset) => (datasets.length > 1 ? dataset.shared_histogram : dataset.histogram));
  const [
    {
      low,
      high,
      counts: { length: bins },
    },
  ] = histograms;
  const step = high > low ? (high - low) / bins : Math.abs(low) / 10 || 1;
  const first = high > low ? low : low - step / 2;
  const totals = histograms[0].counts.map((_, bin) => histograms.reduce((sum, { counts }) => sum + counts[bin], 0));
  const looks = looksOf(datasets, metric.datasets);
  return {
    x: {
      title: metricTitle(metric) + (histograms[0].has_tails ? ", with far values in the end bins" : ""),
      min: first - step / 2,
      max: first + (bins + 0.5) * step,
      bare: true,
    },
    y: { title: "Values in the bin", span: [0, Math.max(...totals)], whole: true },
    legend: datasets.length > 1 && datasets.length <= MOST_COLOURED ? looks : [],
    paint({ ctx, scales }) {
      for (const bin of totals.keys()) {
        const [left, right] = [bin, bin + 1].map((edge) => scales.x.getPixelForValue(first + edge * step));
        let below = 0;
        histograms.forEach(({ counts }, index) => {
          if (counts[bin] === 0) return;
          const [bottom, top] = [below, (below += counts[bin])].map((count) =>
            Math.round(scales.y.getPixelForValue(count)),
          );
          const height = Math.max(1, bottom - top);
          ctx.fillStyle = looks[index].color;
          ctx.fillRect(left, bottom - height, Math.max(1, right - left - 1), height);
        });
      }
    },
    probe({ scales }, spot) {
      const bin = Math.floor((scales.x.getValueForPixel(spot.x) - first) / step);
      if (!totals[bin]) return undefined;
      const shares = datasets.flatMap(({ name }, index) =>
        histograms[index].counts[bin] ? [`${name}: ${whole(histograms[index].counts[bin])}`] : [],
      );
      const range = high > low ? `${number(first + bin * step)} to ${number(first + (bin + 1) * step)}` : number(low);
      return { lines: [`${range} ${metric.unit}: ${counted(totals[bin], "value")}`, ...shares.slice(0, 10)] };
    },
  };
}

// With `toPeaks`, a narrow curve does not flatten the others.
/** @param {Metric} metric @param {Dataset[]} chosen @returns {Plot | string} */
export function densityPlot(metric, chosen, toPeaks = false) {
  const datasets = chosen.filter(({ density }) => density);
  if (datasets.length === 0) return "Values that do not vary have no density.";
  const looks = looksOf(datasets, metric.datasets);
  const curves = datasets.map(({ density }) =>
    density?.curve.map((y, index, { length }) => ({
      x: density.low + ((density.high - density.low) * index) / (length - 1),
      y: toPeaks ? y / Math.max(...density.curve) : y,
    })),
  );
  const ends = datasets.flatMap(({ density }) => (density ? [density.low, density.high] : []));
  const many = datasets.length > MOST_COLOURED;
  return {
    x: { title: metricTitle(metric), ...(toPeaks ? {} : { min: Math.min(...ends), max: Math.max(...ends) }) },
    y: { title: withUnit("Density", toPeaks ? "over its peak" : metric.unit && `per ${metric.unit}`), zero: true },
    legend: datasets.length > 1 && !many ? looks : [],
    datasets: curves.map((data, index) => ({
      ...LINE,
      data,
      borderColor: looks[index].color,
      pointRadius: 0,
      borderWidth: many ? 1 : 2,
    })),
    describe: (index) => ({ lines: [datasets[index].name] }),
  };
}

/** @type {[Statistic, string][]} */
const STATISTICS = [
  ["mean", "Mean"],
  ["p50", "Median"],
  ["p90", "90th percentile"],
  ["p95", "95th percentile"],
  ["p99", "99th percentile"],
  ["min", "Least"],
  ["max", "Greatest"],
  ["std", "Standard deviation"],
];

/** @type {[Statistic, string][]} */
const PROFILE = [
  ["mean", "Mean"],
  ["p50", "Median"],
  ["p95", "p95"],
  ["p99", "p99"],
  ["max", "Maximum"],
];

/** @param {Metric} metric @param {Dataset} dataset */
const profilePlot = (metric, dataset) =>
  bars(
    PROFILE.map(([, label]) => label),
    [{ label: dataset.name, values: PROFILE.map(([statistic]) => dataset[statistic]), color: BLUE }],
    { title: `${metricTitle(metric)} of ${dataset.name}` },
  );

/** @param {Metric} metric @param {import("pages/verdict.js").Report} report */
function summaryOf(metric, report) {
  /** @param {number} value */
  const inUnit = (value) => `${number(value)} ${metric.unit}`.trim();
  const [lowest, ...others] = [...metric.datasets].sort((one, other) => one.mean - other.mean);
  const highest = others.pop();
  const headline = highest
    ? `The means run from ${inUnit(lowest.mean)} (${lowest.name}) to ${inUnit(highest.mean)} (${highest.name})`
    : `The mean is ${inUnit(lowest.mean)}, and 99% of the values are at most ${inUnit(lowest.p99)}`;
  /** @type {import("pages/dom.js").Tile[]} */
  const figures = PROFILE.map(([statistic, label]) => [label, number(lowest[statistic]), metric.unit]);
  return answer(
    highest ? report.title : `${report.title} · ${lowest.name}`,
    { verdict: [headline], notes: report.notes },
    !highest && tiles([["Values", whole(lowest.count)], ...figures]),
  );
}

/**
 * @param {{metrics: Metric[], report: import("pages/verdict.js").Report, reduction: string, leads: boolean,
 *   steps: import("pages/steps.js").Line[], warmup: number}} data
 */
export function distributionsView({ metrics, report, reduction, leads, steps, warmup }) {
  const metric = () => metrics[Number(metricMenu.value)];
  const chosen = () =>
    metric().datasets.filter((_, index) => datasetMenu.value === "" || datasetMenu.value === String(index));
  const refresh = () => figures.forEach((figure) => figure.refresh());
  const listDatasets = () => {
    /** @type {import("pages/dom.js").Choice[]} */
    const choices = metric().datasets.map(({ name }, index) => [String(index), name]);
    setChoices(datasetMenu, [["", "All"], ...choices], "");
    setChoices(profileMenu, choices, "0");
  };
  const metricMenu = select(
    "metric",
    metrics.map((each, index) => [String(index), metricTitle(each)]),
    "0",
    () => {
      listDatasets();
      refresh();
    },
  );
  const datasetMenu = select("dataset", [], "", (index) => {
    profileMenu.value = index || profileMenu.value;
    refresh();
  });
  const profileMenu = select("profile_of", [], "", refresh);
  const statisticMenu = select("statistic", STATISTICS, "mean", refresh);
  listDatasets();

  const barPlot = () => {
    const [statistic, label] = STATISTICS[statisticMenu.selectedIndex];
    const values = chosen().map((dataset) => dataset[statistic]);
    return bars(
      chosen().map(({ name }) => name),
      [{ label, values, color: BLUE }],
      { title: `${metricTitle(metric())}, ${label.toLowerCase()}` },
    );
  };
  const several = metrics[0].datasets.length > 1;
  const figures = [
    new Figure("Histogram", () => histogramPlot(metric(), chosen()), {
      caption: "Datasets are stacked. One alone gets bins over its own range.",
    }),
    new Figure("Density", () => densityPlot(metric(), chosen()), {
      caption: "A Gaussian kernel density estimate, with Scott's bandwidth.",
    }),
    new Figure("Box plots", () => boxes(chosen(), metricTitle(metric())), { caption: BOX_CAPTION }),
    new Figure("Mean and tail", () => profilePlot(metric(), metric().datasets[Number(profileMenu.value)]), {
      controls: several ? [field("Of", profileMenu)] : [],
    }),
  ];
  if (several)
    figures.push(new Figure("Datasets side by side", barPlot, { controls: [field("Statistic", statisticMenu)] }));
  const menus = box(
    "controls",
    metrics.length > 1 && field("Metric", metricMenu),
    several && field("Dataset", datasetMenu),
  );
  const charts = section(
    "Distributions",
    menus.hasChildNodes() && menus,
    reduction && muted(reduction),
    box("grid", ...figures.map(({ element }) => element)),
    reportCard(`Statistics: ${metricTitle(metrics[0])}`, report, !leads),
  );
  const inTime = steps.length > 0 ? [section("Over time", stepsFigure(steps, metricTitle(metrics[0]), warmup))] : [];
  return [...(leads ? [summaryOf(metrics[0], report)] : []), ...inTime, charts];
}
