// Jobs on one fabric: what each loses to the others, and when the busiest links are full.
import { card, muted, section } from "pages/dom.js";
import { still } from "pages/figure.js";
import { known, number, percent, percentTick, seconds, signedPercent, timeUnit } from "pages/format.js";
import { bars } from "pages/marks.js";
import { BLUE, ramp, SKY } from "pages/palette.js";
import { fixedTable } from "pages/table.js";
import { answer } from "pages/verdict.js";

/** @typedef {import("pages/format.js").Figure} Figure */

/**
 * @typedef {object} FabricData
 * @property {number} scenario
 * @property {number} scenarios
 * @property {number} duration_s
 * @property {import("pages/verdict.js").Report} report
 * @property {{name: string, shared: Figure, solo: Figure, slowdown: Figure}[]} jobs unknown figures when cut off
 * @property {{name: string, loads: number[]}[]} links runs of start, length and load
 */

const MOST_JOBS = 24;

/** @param {FabricData} data */
function slowdownPlot({ jobs: all }) {
  const jobs = [...all].sort((one, other) => (other.slowdown ?? 1e9) - (one.slowdown ?? 1e9)).slice(0, MOST_JOBS);
  const [unit, size] = timeUnit(Math.max(...jobs.map(({ shared }) => shared ?? 0)));
  /** @param {Figure} time */
  const scaled = (time) => (known(time) ? time / size : null);
  return bars(
    jobs.map(({ name }) => name),
    [
      { label: "Alone", color: SKY, values: jobs.map(({ solo }) => scaled(solo)) },
      { label: "Sharing", color: BLUE, values: jobs.map(({ shared }) => scaled(shared)) },
    ],
    { title: `Step time (${unit})` },
    {
      format: (value) => `${number(value)} ${unit}`,
      tags: jobs.map(({ shared, slowdown }) => (known(shared) ? signedPercent(slowdown) : "cut off")),
    },
  );
}

/** @param {FabricData} data @returns {import("pages/plot.js").Plot | string} */
function loadPlot({ links, duration_s: duration }) {
  if (links.length === 0) return "Nothing crosses the fabric.";
  const [unit, size] = timeUnit(duration);
  const intervals = links.map(({ loads }) =>
    Array.from({ length: loads.length / 3 }, (_, run) => loads.slice(3 * run, 3 * run + 3)),
  );
  return {
    x: { title: `Time (${unit})`, min: 0, max: duration / size },
    y: { labels: links.map(({ name }) => name) },
    height: 110 + 22 * links.length,
    legend: [0.25, 0.5, 0.75, 1].map((load) => ({ label: percentTick(load), color: ramp(load) })),
    paint({ ctx, scales, chartArea }) {
      const height = chartArea.height / links.length - 2;
      intervals.forEach((own, row) => {
        for (const [start, length, load] of own) {
          const [from, to] = [start, start + length].map((time) => Math.round(scales.x.getPixelForValue(time / size)));
          ctx.fillStyle = ramp(load);
          ctx.fillRect(from, scales.y.getPixelForValue(row) - height / 2, Math.max(1, to - from), height);
        }
      });
    },
    probe({ scales }, spot) {
      const [row, time] = [scales.y.getValueForPixel(spot.y), scales.x.getValueForPixel(spot.x) * size];
      const found = intervals[row]?.find(([start, length]) => time >= start && time <= start + length);
      if (!found) return undefined;
      const [start, length, load] = found;
      return { lines: [links[row].name, `${percent(load)} from ${seconds(start)} to ${seconds(start + length)}`] };
    },
  };
}

/** @param {FabricData} data */
export function fabricView(data) {
  const { report, scenario, scenarios, jobs } = data;
  const [jobTable, ...linkTables] = report.sections.map(({ title, table, remark }) =>
    card(title, null, fixedTable(title, table), remark && muted(remark)),
  );
  const which = scenarios > 1 ? `Scenario ${scenario}, of ${scenarios} in the file; --trace chooses another` : "";
  const cut = jobs.length > MOST_JOBS ? ` These are the ${MOST_JOBS} that lose most.` : "";
  return [
    answer(which, report),
    section(
      "Slowdowns",
      jobs.length > 1 &&
        still("Step time, alone and sharing", slowdownPlot(data), `Alone, a job has the same nodes and fabric.${cut}`),
      jobTable,
    ),
    section(
      "Links",
      still("Load of the busiest links", loadPlot(data), "As a share of the rate that a sound link gives collectives."),
      ...linkTables,
    ),
  ];
}
