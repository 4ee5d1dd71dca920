// A trace: where its time goes, who talks to whom, and who holds the others up.
import { box, card, section, tiles } from "pages/dom.js";
import { Figure, still } from "pages/figure.js";
import {
  bytes,
  compact,
  counted,
  extent,
  number,
  percent,
  percentTick,
  seconds,
  signedPercent,
  timeUnit,
  whole,
} from "pages/format.js";
import { bars } from "pages/marks.js";
import { BLUE, faded, GREY, INK, ORANGE, ramp, VERMILION } from "pages/palette.js";
import { paintText } from "pages/plot.js";
import { degreesOf } from "pages/results.js";
import { fixedTable } from "pages/table.js";
import { timeline } from "pages/timeline.js";
import { answer } from "pages/verdict.js";
import { Stretch, Zoom } from "pages/zoom.js";

/** @typedef {import("pages/plot.js").Plot} Plot */
// Seconds of compute, of exposed communication, and idle.
/** @typedef {[number, number, number]} Split */

/**
 * @typedef {object} TraceData
 * @property {number} trace
 * @property {number} traces
 * @property {import("pages/results.js").Result} point
 * @property {string[]} verdict
 * @property {number} ranks
 * @property {number} written
 * @property {number} steps
 * @property {number} duration_s
 * @property {number} events
 * @property {Split} mean
 * @property {{stage: number, time: Split}[]} stages
 * @property {number} straggling the slowness that makes a straggler
 * @property {number[]} slowness runs of rank, stage and compute time over its peers' median
 * @property {string[]} slow_links their names
 * @property {import("pages/table.js").FixedTable} slowest
 * @property {import("pages/table.js").FixedTable} groups
 * @property {{block: number, cells: number[]}} traffic runs of source, destination and bytes
 * @property {import("pages/timeline_lanes.js").TimelineData} timeline
 */

/** @param {number[]} numbers */
const triples = (numbers) =>
  Array.from({ length: numbers.length / 3 }, (_, run) => numbers.slice(3 * run, 3 * run + 3));

// Ranks come in powers of two, so the ticks do too.
/** @param {{from: number, to: number}} shown @param {string} title */
function rankAxis({ from, to }, title) {
  const step = 2 ** Math.max(0, Math.ceil(Math.log2((to - from) / 8)));
  const ticks = Array.from({ length: 9 }, (_, index) => (Math.ceil(from / step) + index) * step + 0);
  return { title, min: from, max: to, ticks: ticks.filter((tick) => tick <= to), format: String };
}

/** @param {TraceData} data @param {Zoom} zoom @returns {Plot | string} */
function trafficPlot({ traffic: { block, cells: runs } }, zoom) {
  const [across, down] = zoom.stretches;
  const cells = triples(runs)
    .filter((cell) => cell[2] > 0)
    .sort((one, other) => one[2] - other[2]);
  if (cells.length === 0) return "No rank sends anything.";
  // A few tiny messages would otherwise take most of the ramp.
  const most = cells[cells.length - 1][2];
  const least = Math.max(cells[0][2], most / 1000);
  /** @param {number} size */
  const shade = (size) => ramp(most > least ? Math.log(size / least) / Math.log(most / least) : 1);
  const steps = most > least ? [0, 1 / 3, 2 / 3, 1].map((share) => least * (most / least) ** share) : [most];
  /** @param {number} first */
  const named = (first) => (block > 1 ? `ranks ${first}–${first + block - 1}` : `rank ${first}`);
  /** @param {number} first @param {Stretch} stretch @param {ChartScale} scale */
  const pixelsOf = (first, { from, to }, scale) => {
    const [one, other] = [Math.max(from, first - 0.5), Math.min(to, first + block - 0.5)];
    const [start, end] = [scale.getPixelForValue(one), scale.getPixelForValue(other)];
    return [(start + end) / 2, one < other ? Math.max(2, end - start) : NaN];
  };
  // The cells in view.
  /** @param {Chart} chart */
  const squaresOf = ({ scales }) =>
    cells.flatMap((cell) => {
      const [[x, width], [y, height]] = [pixelsOf(cell[1], across, scales.x), pixelsOf(cell[0], down, scales.y)];
      return width > 0 && height > 0 ? [{ cell, x, y, width, height }] : [];
    });
  return {
    x: rankAxis(across, "To rank"),
    y: { ...rankAxis(down, "From rank"), reverse: true },
    height: 440,
    legend: steps.map((size) => ({
      label: bytes(size) + (size === least && least > cells[0][2] ? " or less" : ""),
      color: shade(size),
    })),
    paint(chart) {
      for (const { cell, x, y, width, height } of squaresOf(chart)) {
        chart.ctx.fillStyle = shade(cell[2]);
        chart.ctx.fillRect(x - width / 2, y - height / 2, width, height);
      }
      zoom.paintMark(chart);
    },
    probe(chart, spot) {
      const cell = squaresOf(chart)
        .filter(({ x, width }) => Math.abs(spot.x - x) <= Math.max(3, width / 2))
        .filter(({ y, height }) => Math.abs(spot.y - y) <= Math.max(3, height / 2))
        .pop()?.cell;
      return cell && { lines: [bytes(cell[2]), `from ${named(cell[0])} to ${named(cell[1])}`] };
    },
  };
}

/** @param {TraceData} data */
function trafficFigure(data) {
  const { block } = data.traffic;
  const zoom = new Zoom(
    [0, 1].map(() => new Stretch(-0.5, data.ranks - 0.5, 4 * block)),
    "traffic",
  );
  const caption =
    "Bytes on the wire, on a logarithmic scale. A collective sends to its next member, as in a ring. " +
    `Drag over a part to zoom into it.${block > 1 ? ` Ranks are merged in blocks of ${block}.` : ""}`;
  return zoom.drive(
    new Figure("Traffic between ranks", () => trafficPlot(data, zoom), { caption, controls: [zoom.buttons] }),
  );
}

/** @param {TraceData} data */
function stagePlot({ stages, duration_s: duration }) {
  const [unit, size] = timeUnit(duration);
  const parts = [
    ["Compute", BLUE],
    ["Exposed communication", ORANGE],
    ["Idle", GREY],
  ];
  const series = parts.map(([label, color], part) => ({
    label,
    color,
    values: stages.map(({ time }) => time[part] / size),
  }));
  return bars(
    stages.map(({ stage }) => `Stage ${stage}`),
    series,
    { title: `Time (${unit})`, stacked: true },
    {
      format: (value) => `${number(value)} ${unit}`,
      tags: stages.map(({ time }) => `${percent(time[2] / duration)} idle`),
    },
  );
}

/** @param {TraceData} data @returns {Plot} */
function stragglerPlot({ ranks, slowness, straggling }) {
  const all = triples(slowness).sort((one, other) => other[2] - one[2]);
  const groups = [all.filter((rank) => rank[2] >= straggling), all.filter((rank) => rank[2] < straggling)];
  const [least, most] = extent(all.map((rank) => rank[2] - 1));
  const looks = [
    { label: `At least ${percentTick(straggling - 1)} slower`, color: VERMILION, shape: "triangle", size: 6 },
    { label: "Others", color: faded(BLUE, 0.7), shape: "circle", size: ranks > 200 ? 2 : 3.5 },
  ];
  return {
    x: rankAxis({ from: -0.5, to: ranks - 0.5 }, "Rank"),
    y: {
      title: "Compute time against its peers",
      span: [Math.min(least, -0.01), Math.max(1.12 * most, 0.01)],
      format: (value) => `${value > 0 ? "+" : ""}${percentTick(value)}`,
    },
    legend: groups[0].length > 0 ? looks : [],
    datasets: looks.map(({ color, shape, size }, group) => ({
      backgroundColor: color,
      pointStyle: shape,
      pointRadius: size,
      borderWidth: 0,
      clip: 8,
      data: groups[group].map(([x, , ratio]) => ({ x, y: ratio - 1 })),
    })),
    paint({ ctx, scales }) {
      for (const [rank, , ratio] of groups[0].slice(0, 1)) {
        const side = rank > ranks / 2 ? -1 : 1;
        const [x, y] = [scales.x.getPixelForValue(rank), scales.y.getPixelForValue(ratio - 1)];
        paintText(ctx, `Rank ${rank}`, x + 10 * side, y, side > 0 ? "left" : "right", INK);
      }
    },
    describe(group, index) {
      const [rank, stage, ratio] = groups[group][index];
      return { lines: [`Rank ${rank}, stage ${stage}`, `${signedPercent(ratio - 1)} compute time`] };
    },
  };
}

/** @param {TraceData} data */
export function traceView(data) {
  const { point, mean, duration_s: duration, slow_links: links } = data;
  const which = data.traces > 1 ? ` · trace ${data.trace}, of ${data.traces} in the file; --trace chooses another` : "";
  const stragglers = triples(data.slowness).filter((rank) => rank[2] >= data.straggling);
  const findings = [
    `A step takes ${seconds(duration / data.steps)} on ${counted(data.ranks, "rank")}`,
    ...(stragglers.length > 1 ? ["several ranks straggle"] : stragglers.map(([rank]) => `rank ${rank} straggles`)),
    ...(links.length > 1 ? [`${links.length} links are slow`] : links.map((name) => `${name} is slow`)),
  ];
  const headline = findings.join(findings.length > 2 ? "; " : ", and ");
  const summary = answer(
    `${point.model} on ${point.cluster} · ${degreesOf(point)}${which}`,
    { verdict: [headline, ...data.verdict.slice(1)] },
    tiles([
      ["Steps", whole(data.steps)],
      ["Compute", percent(mean[0] / duration)],
      ["Exposed communication", percent(mean[1] / duration)],
      ["Idle", percent(mean[2] / duration)],
      ["Ranks", whole(data.written), data.written < data.ranks ? `of ${whole(data.ranks)}` : ""],
      ["Events", compact(data.events)],
    ]),
  );
  return [
    summary,
    section("Timeline", timeline(data.timeline)),
    section(
      "Stages and stragglers",
      box(
        "grid",
        still("Time per pipeline stage", stagePlot(data), "The mean over each stage's ranks, for the whole trace."),
        still(
          "Stragglers",
          stragglerPlot(data),
          "A rank's peers are the ranks of its stage and pool; 0% is their median.",
        ),
      ),
      card("Slowest ranks", null, fixedTable("Slowest ranks", data.slowest)),
    ),
    section(
      "Traffic",
      box("grid", trafficFigure(data), card("Traffic by group", null, fixedTable("Traffic by group", data.groups))),
    ),
  ];
}
