// Training runs side by side, for each GPU core: six panels, or four where no core count is known.
import { box, section } from "pages/dom.js";
import { still } from "pages/figure.js";
import { compact, known, number, seconds, whole } from "pages/format.js";
import { bars, ranges } from "pages/marks.js";
import { BLUE, seriesLook, SKY } from "pages/palette.js";
import { answer, reportCard } from "pages/verdict.js";

/**
 * @typedef {"cores" | "step_time_s" | "median_step_time_s" | "min_step_time_s" | "max_step_time_s" | "steps_per_s" |
 *   "tokens_per_s" | "steps_per_s_per_core" | "tokens_per_s_per_core" | "average_memory_gib" | "peak_memory_gib"} Key
 */
/** @typedef {Record<Key, number> & {name: string, device: string}} Run */

/** @param {{runs: Run[], report: import("pages/verdict.js").Report}} data */
export function perCoreView({ runs, report }) {
  const names = runs.map(({ name }) => name);
  const devices = [...new Set(runs.map(({ device }) => device))];
  const legend = devices.map((device, index) => ({
    label: device || "Unknown device",
    color: seriesLook(index).color,
  }));
  const colors = runs.map(({ device }) => legend[devices.indexOf(device)].color);
  /** @param {Key} key */
  const anyHas = (key) => runs.some((run) => known(run[key]));
  /** @param {Key} key @param {string} title */
  const byDevice = (key, title, format = number) =>
    bars(names, [{ label: title, color: colors, values: runs.map((run) => run[key]) }], { title }, { format, legend });

  const inTokens = runs.every((run) => known(run.tokens_per_s));
  const rate = inTokens ? "tokens/s" : "steps/s";
  const memory = bars(
    names,
    [
      { label: "Average", color: SKY, values: runs.map((run) => run.average_memory_gib) },
      { label: "Peak", color: BLUE, values: runs.map((run) => run.peak_memory_gib) },
    ].filter(({ values }) => values.some(known)),
    { title: "Memory of one GPU (GiB)" },
  );
  const steps = ranges(
    runs.map((run) => ({
      name: run.name,
      centre: run.median_step_time_s ?? run.step_time_s,
      low: run.min_step_time_s,
      high: run.max_step_time_s,
      note:
        `${seconds(run.median_step_time_s ?? run.step_time_s)}, ` +
        `from ${seconds(run.min_step_time_s)} to ${seconds(run.max_step_time_s)}`,
    })),
    "Step time (s)",
  );

  const panels = box(
    "grid",
    still("Step time", byDevice("step_time_s", "Mean step time (s)"), "Lower is better. The warm-up is left out."),
    still(
      "Throughput",
      byDevice(inTokens ? "tokens_per_s" : "steps_per_s", `Throughput (${rate})`, compact),
      "Of the whole job.",
    ),
    anyHas("cores") &&
      still(
        "Throughput per core",
        byDevice(inTokens ? "tokens_per_s_per_core" : "steps_per_s_per_core", `Throughput per core (${rate})`),
        "Cores of different vendors are not alike; --model adds the share of peak FLOP/s to the table.",
      ),
    still(
      "Memory",
      anyHas("peak_memory_gib") || anyHas("average_memory_gib") ? memory : "These runs recorded no memory.",
    ),
    still(
      "Time per step",
      steps,
      "The median step, and the line from the fastest to the slowest. A run without single steps has its mean.",
    ),
    anyHas("cores") && still("Cores", byDevice("cores", "Cores of one GPU", whole)),
  );
  return [answer(report.title, report), section("Per core", panels, reportCard("Figures", report, false))];
}
