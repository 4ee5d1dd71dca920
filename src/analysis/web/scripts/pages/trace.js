// A trace: where its time goes, who talks to whom, and who holds the others up.
import { box, card, section, tiles } from "pages/dom.js";
import { still } from "pages/figure.js";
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
 * @property {import("pages/table.js").FixedTable} slowest
 * @property {import("pages/table.js").FixedTable} groups
 * @property {{block: number, cells: number[]}} traffic runs of source, destination and bytes
 * @property {import("pages/timeline_lanes.js").TimelineData} timeline
 */

/** @param {number[]} numbers */
const triples = (numbers) =>
  Array.from({ length: numbers.length / 3 }, (_, run) => numbers.slice(3 * run, 3 * run + 3));

// Ranks come in powers of two, so the ticks do too.
/** @param {number} ranks @param {string} title */
function rankAxis(ranks, title) {
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(ranks / 8)));
  const ticks = Array.from({ length: Math.ceil(ranks / step) }, (_, index) => index * step);
  return { title, min: -0.5, max: ranks - 0.5, ticks };
}

/** @param {TraceData} data @returns {Plot | string} */
function trafficPlot({ ranks, traffic: { block, cells: runs } }) {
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
  /** @param {Chart} chart @param {number[]} cell */
  const squareOf = ({ scales, chartArea }, [source, destination]) => ({
    x: scales.x.getPixelForValue(destination + (block - 1) / 2),
    y: scales.y.getPixelForValue(source + (block - 1) / 2),
    width: Math.max(2, (chartArea.width * block) / ranks),
    height: Math.max(2, (chartArea.height * block) / ranks),
  });
  return {
    x: rankAxis(ranks, "To rank"),
    y: { ...rankAxis(ranks, "From rank"), reverse: true },
    height: 440,
    legend: steps.map((size) => ({
      label: bytes(size) + (size === least && least > cells[0][2] ? " or less" : ""),
      color: shade(size),
    })),
    paint(chart) {
      for (const cell of cells) {
        const { x, y, width, height } = squareOf(chart, cell);
        chart.ctx.fillStyle = shade(cell[2]);
        chart.ctx.fillRect(x - width / 2, y - height / 2, width, height);
      }
    },
    probe(chart, spot) {
      const cell = cells
        .filter((each) => {
          const { x, y, width, height } = squareOf(chart, each);
          return Math.abs(spot.x - x) <= Math.max(3, width / 2) && Math.abs(spot.y - y) <= Math.max(3, height / 2);
        })
        .pop();
      return cell && { lines: [bytes(cell[2]), `from ${named(cell[0])} to ${named(cell[1])}`] };
    },
  };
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
    x: rankAxis(ranks, "Rank"),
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
  const {
    point,
    mean,
    duration_s: duration,
    traffic: { block },
  } = data;
  const which = data.traces > 1 ? ` · trace ${data.trace}, of ${data.traces} in the file; --trace chooses another` : "";
  const stragglers = triples(data.slowness).filter((rank) => rank[2] >= data.straggling);
  const culprit =
    stragglers.length > 1 ? ", and several ranks straggle" : stragglers.map(([rank]) => `, and rank ${rank} straggles`);
  const headline = `A step takes ${seconds(duration / data.steps)} on ${counted(data.ranks, "rank")}${culprit}`;
  const summary = answer(
    `${point.model} on ${point.cluster} · ${degreesOf(point)}${which}`,
    [headline, ...data.verdict.slice(1)],
    tiles([
      ["Steps", whole(data.steps)],
      ["Compute", percent(mean[0] / duration)],
      ["Exposed communication", percent(mean[1] / duration)],
      ["Idle", percent(mean[2] / duration)],
      ["Ranks", whole(data.written), data.written < data.ranks ? `of ${whole(data.ranks)}` : ""],
      ["Events", compact(data.events)],
    ]),
  );
  const merged = block > 1 ? ` Ranks are merged in blocks of ${block}.` : "";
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
      box(
        "grid",
        still(
          "Traffic between ranks",
          trafficPlot(data),
          `Bytes on the wire, on a logarithmic scale. A collective sends to its next member, as in a ring.${merged}`,
        ),
        card("Traffic by group", null, fixedTable("Traffic by group", data.groups)),
      ),
    ),
  ];
}
